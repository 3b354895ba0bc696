from datetime import timedelta

import pytest

from memoryhub.journal.models import Turn
from memoryhub.memory import jobs
from memoryhub.memory.models import Reading, Trace
from tests.support.api import ok, turn

FILLER = "I went through the deployment once more. " * 20
NGINX = "## Reload nginx after renewal\nRun `nginx -s reload` for a new certificate."


@pytest.fixture
def prompts(shop, scripted):
    shop.set(sessionSummary=False)
    scripted.default = "NOTHING"
    return lambda: [request.prompt for request in scripted.requests]


def at(day, minute=0):
    return f"2026-03-{day:02}T10:{minute:02}:00Z"


@pytest.mark.parametrize("values", [{"digestMaxPerDay": 1}, {"autoDigest": False}])
def test_whole_turns_are_read_once_whether_or_not_they_got_a_digest(shop, prompts, values):
    shop.set(**values)
    asked = ["Why is the old certificate served?", "yes", "And the staging server?"]
    said = [
        turn(n, text, f"{FILLER}Cause {n} is in the middle. {FILLER}", time=at(2, n)) for n, text in enumerate(asked)
    ]
    shop.api.ingest(*said, turn(3, "thanks", "Welcome.", time=at(2, 9)), cwd=shop.project)
    shop.run_jobs()
    assert shop.status()["distill"]["dates"] == ["2026-03-02"]
    for _ in range(2):
        shop.sweep_by_hand()
    [prompt] = prompts()
    assert all(f"Cause {n} is in the middle" in prompt for n in range(3))
    assert "【自动】" not in prompt and "Welcome" not in prompt
    assert shop.status()["distill"]["dates"] == []


def test_the_oldest_go_first_however_they_arrived(shop, prompts, clock):
    shop.set(distillMaxInputChars=1000, distillMaxBlocksPerSweep=3)
    for day, minute in [(3, 5), (2, 7), (4, 0), (2, 1), (3, 2)]:
        shop.say(f"What of step {day}.{minute}?", FILLER, session=f"s{day}{minute}", time=at(day, minute))
    assert jobs.estimate_calls(shop.workspace, list(Turn.objects.all())) == 5
    for _ in range(2):
        clock.shift(timedelta(minutes=61))
        shop.run_jobs(periodic=True)
    assert [prompt.partition("step ")[2][:3] for prompt in prompts()] == ["2.1", "2.7", "3.2", "3.5", "4.0"]


def test_notes_in_the_log_are_read_but_no_turn_that_may_not_spend(shop, prompts):
    shop.write("2026-03-02.md", "# Mine\nThe proxy is on port 8177.\n")
    shop.api.ingest(turn(1, "Imported question about zanzibar", time=at(2)), cwd=shop.project, session="old")
    Turn.objects.update(may_spend=False)
    shop.run_jobs()
    shop.say("Why is the old certificate served?", time=at(2, 5))
    shop.sweep_by_hand()
    [prompt] = prompts()
    assert ["8177" in prompt, "certificate" in prompt, "zanzibar" in prompt] == [True, True, False]
    shop.write("2026-03-02.md", shop.read("2026-03-02.md").replace("8177", "8178"))
    shop.sweep_by_hand()
    assert ["8178" in prompts()[1], "certificate" in prompts()[1], "zanzibar" in prompts()[1]] == [True, False, False]


def test_the_model_sees_the_text_of_related_entries(shop, prompts):
    shop.write("MEMORY.md", f"## Gift cards\nThey expire in spring.\n\n{NGINX}\n")
    shop.say("Why is the old certificate served?", "nginx was not reloaded.", time=at(2))
    shop.sweep_by_hand()
    assert [text in prompts()[0] for text in ("nginx -s reload", "Gift cards", "in spring")] == [True, True, False]


def test_turns_that_the_first_release_left_undistilled_are_read_whole(shop, prompts):
    shop.say("What was distilled before?", time=at(2))
    shop.sweep_by_hand()
    shop.say("Why is the old certificate served?", f"{FILLER}No reload. {FILLER}", number=2, time=at(2, 5))
    Reading.objects.all().delete()
    shop.sweep_by_hand()
    assert ("No reload" in prompts()[1], "distilled before" in prompts()[1]) == (True, False)


def test_an_entry_is_put_down_to_its_turn_and_goes_when_that_is_forgotten(shop, prompts, scripted):
    shop.say("What colour is the logo?", "Green.", session="logo", time=at(2))
    shop.say("Why is it stale?", f"{FILLER}Reload nginx after a certificate renewal. {FILLER}", time=at(2, 5))
    scripted.say(NGINX)
    shop.sweep_by_hand()
    assert list(Trace.objects.filter(kind="entry").values_list("session", flat=True)) == ["s1"]
    ok(shop.api.post("forget", {"session": "s1"}))
    assert "nginx" not in shop.read()


def test_a_waiting_agent_is_asked_about_the_same_turns_though_more_arrive(shop):
    shop.set(sessionSummary=False)
    ok(shop.api.put("providers/agent", {"protocol": "agent"}))
    shop.set(distillProvider="agent", distillModel="agent")
    shop.say("Why is the old certificate served?", "nginx needed a reload.", time=at(2))
    shop.sweep_by_hand()
    task = shop.tool("learn_next")
    assert "nginx needed a reload" in task["text"]
    shop.say("What colour is the logo?", number=2, time=at(2, 5))
    shop.write("MEMORY.md", "## Logo\nIt is green.\n")
    shop.tool("learn_submit", task=task["task"], reply=NGINX)
    shop.run_jobs()
    assert "nginx -s reload" in shop.read()
    assert shop.status()["distill"]["dates"] == ["2026-03-02"]


def test_a_small_context_takes_more_calls_and_loses_no_turn(shop, scripted, prompts):
    ok(shop.api.put("providers/scripted", {"protocol": "openai", "base_url": scripted.url, "context_tokens": 4096}))
    shop.write("MEMORY.md", "".join(f"## 第{n}条关于部署的长标题\n{'部署要先备份。' * 30}\n" for n in range(80)))
    said = [
        turn(n, f"Why does step {n} fail?", "部署前没有备份。" * 90 + f"Cause {n}.", time=at(2, n)) for n in range(8)
    ]
    shop.api.ingest(*said, cwd=shop.project)
    shop.run_jobs()
    shop.sweep_by_hand()
    assert [sum(each["assistant"] in prompt for prompt in prompts()) for each in said] == [1] * 8
    assert not any(call["shortened"] for call in shop.api.items("usage/calls"))
