import pytest

from memoryhub.journal.models import Turn, TurnNote
from memoryhub.stepwise.models import StepRecord
from memoryhub.stepwise.plugin import plugin
from memoryhub.stepwise.prompts import STEP_SYSTEM, TURN_SYSTEM
from tests.support.api import ok, turn

TOOLS = [
    {"name": "bash", "arguments": {"command": "make check"}, "result": "12 passed"},
    {"name": "memory_search", "arguments": {"q": "style"}, "result": "Remembered: tabs."},
]


@pytest.fixture
def ours(api, model, recording):
    """Gives the requests with a system prompt."""
    api.configure("stepwise", {"turnSummary": True})
    model.default = lambda request: "Taught: ask Zorblat first." if request.system == TURN_SYSTEM else "Ran Zorblat."
    return lambda system: [request for request in model.requests if request.system == system]


def test_a_finished_turn_gets_its_records_once(api, ours, run_jobs, workspace):
    for _ in range(2):
        api.ingest(turn(1, "Always run make check.", "Done.", tools=TOOLS))
        run_jobs()

    assert TurnNote.objects.get().text == "Taught: ask Zorblat first."
    assert [item["kind"] for item in api.items("stepwise/records", session="s1")] == ["step", "step", "turn"]
    [asked] = ours(TURN_SYSTEM)
    assert "Always run make check." in asked.prompt
    assert "Remembered" not in asked.prompt
    assert plugin.estimate_calls(workspace, list(Turn.objects.all())) == len(ours(STEP_SYSTEM)) + 1 == 3


@pytest.mark.parametrize("nothing", ["NONE", "None.", "无。", "**無**"])
def test_a_turn_that_taught_nothing_writes_nothing(api, model, ours, run_jobs, nothing):
    model.default = nothing
    api.ingest("Hello")
    run_jobs()
    assert len(ours(TURN_SYSTEM)) == 1
    assert not TurnNote.objects.exists()


def test_hosts_that_cannot_use_step_records_are_not_charged_for_them(api, ours, run_jobs):
    api.ingest(turn(1, tools=TOOLS), host="claude-code")
    run_jobs()
    assert (len(ours(STEP_SYSTEM)), len(ours(TURN_SYSTEM))) == (0, 1)


def test_an_import_that_declined_model_calls_causes_none(api, ours, run_jobs):
    api.ingest(turn(1, tools=TOOLS))
    Turn.objects.update(may_spend=False)
    run_jobs()
    assert ours(STEP_SYSTEM) == ours(TURN_SYSTEM) == []


def test_forgetting_reaches_both_kinds_of_record(api, ours, run_jobs, workspace):
    for session in ("s1", "s2"):
        api.ingest(turn(1, tools=TOOLS[:1]), session=session)
    run_jobs()

    def stored():
        return sorted(text for rows in (StepRecord, TurnNote) for text in rows.objects.values_list("text", flat=True))

    before, preview = stored(), ok(api.post("forget", {"text": "Zorblat", "dry_run": True}))
    assert (preview["changed"]["step records"], preview["changed"]["turn records"], stored()) == (2, 2, before)
    ok(api.post("forget", {"session": "s1"}))
    ok(api.post("forget", {"text": "Zorblat"}))
    assert stored() == ["Ran [REDACTED].", "Taught: ask [REDACTED] first."]


def test_the_seeds_route_lists_records_newest_first(api, ours, run_jobs, member):
    api.ingest(turn(2, "Always run make check.", "Done.", tools=TOOLS))
    run_jobs()
    route = "/api/stepwise-distill/records"
    answer = ok(api.post(route, {"sessionId": "s1"}))
    assert [record["id"] for record in answer["value"]] == ["turn-2-?", "step-2-2", "step-2-1"]
    assert answer["value"][1] == {
        "id": "step-2-2",
        "kind": "step",
        "text": "Ran Zorblat.",
        "turn": 2,
        "step": 2,
        "size": 12,
    }
    assert answer["ok"] and answer["context"] > 0
    nothing = {"ok": True, "value": [], "context": 0}
    assert ok(api.post(route, {"sessionId": "other"})) == ok(member("x").post(route, {"sessionId": "s1"})) == nothing
    assert [api.post(route, body).status_code for body in (None, {}, {"sessionId": 3})] == [400] * 3


def test_records_are_asked_for_within_a_small_context(api, model, ours, run_jobs):
    [provider] = api.items("providers")
    ok(api.put(f"providers/{provider['name']}", {"protocol": "openai", "base_url": model.url, "context_tokens": 4096}))
    api.ingest(turn(1, "请检查。" * 3000, "Done.", tools=[TOOLS[0] | {"result": "通过了。" * 9000}]))
    run_jobs()
    assert "make check" in ours(STEP_SYSTEM)[0].prompt
    assert [(call["outcome"], call["shortened"]) for call in api.items("usage/calls")] == [("ok", False)] * 2
