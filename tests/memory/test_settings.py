"""Each setting that no other test turns has its effect."""

from datetime import timedelta

import pytest

from memoryhub.jobs.models import Job
from tests.support.api import ok
from tests.support.model import Reply, ScriptedModel

LONG = "The certificate was renewed but browsers still get the old one. " * 6
ANIMALS = {"19": "zebra", "18": "otter", "17": "heron"}


@pytest.fixture
def filled(shop):
    ok(shop.api.put("memory/profile", {"content": "Prefers tea.\nAnswers in Welsh.\n"}))
    shop.write("MEMORY.md", "## Kiln port\nIt is 7412.\n## Glaze recipe\nAsh and clay.\n")
    for day, animal in {"20": "lemur", **ANIMALS}.items():
        digest = f"- 10:00【自动】mend the {animal} feeder → the valve was stuck"
        shop.write(f"2026-03-{day}.md", f"# Log\n{digest}\n\n## A new {animal} house was planned\n")
    return shop


@pytest.mark.parametrize(
    ("change", "prompt", "block", "kept", "dropped"),
    [
        ({"profileMaxChars": 20}, "", "system", "Prefers tea.", "Welsh"),
        ({"summaryMaxChars": 18}, "", "system", "Kiln port", "Glaze recipe"),
        ({"weekWindowDays": 2}, "", "system", "otter", "heron"),
        ({"weekMaxChars": 90}, "", "system", "zebra", "heron"),
        ({"memorySearchTool": False}, "", "system", "Kiln port", "memory_search"),
        ({"logMaxChars": 5}, "lemur feeder, kiln port", "recall", "7412", "lemur"),
    ],
)
def test_what_a_context_call_gives(filled, change, prompt, block, kept, dropped):
    assert dropped in filled.context(prompt)[block]
    filled.set(**change)
    given = filled.context(prompt)[block]
    assert kept in given and dropped not in given


def test_which_logs_are_searched_and_how_many_hits_they_give(filled):
    def found():
        text = filled.tool("memory_search", q="feeder valve")["text"]
        return [animal for animal in ANIMALS.values() if animal in text]

    filled.set(searchLogTopK=4)
    assert found() == ["zebra", "otter", "heron"]
    filled.set(searchLogDays=2)
    assert "zebra" in found() and "heron" not in found()
    filled.set(searchLogDays=30, searchLogTopK=1)
    assert len(found()) <= 1
    filled.set(memorySearchTool=False)
    assert filled.api.post("tools/memory_search", {"cwd": filled.project, "args": {"q": "x"}}).status_code == 409


def test_the_length_of_a_summary_in_the_review(shop, scripted, clock):
    scripted.say("Nginx kept the old certificate. " * 4 + "A reload helped.")
    shop.say(LONG)
    clock.shift(timedelta(days=1))
    shop.run_jobs()
    before = shop.context()["system"].count("Nginx kept")
    shop.set(weekSummaryDailyChars=40)
    assert (before, shop.context()["system"].count("Nginx kept")) == (4, 1)


def test_recalls_can_go_uncounted_and_receipts_be_kept_longer(filled, clock):
    filled.set(memoryHeat=False, receiptRetentionDays=20)
    receipt = filled.context("kiln port")["receipt"]
    for days, status in [(19, 200), (2, 404)]:
        clock.shift(timedelta(days=days))
        filled.sweep_by_hand()
        assert filled.api.get(f"memory/receipts/{receipt}").status_code == status
    assert "heat.json" not in filled.files()


def test_the_length_of_a_request_in_a_digest(shop):
    shop.set(digestUserChars=12)
    shop.say("Rename the checkout button on every page")
    request = shop.read("2026-03-20.md").split("】")[1].split(" →")[0]
    assert request.startswith("Rename") and len(request) <= 12


@pytest.mark.parametrize(("hours", "calls"), [(1, 0), (3, 1)])
def test_how_old_a_session_may_be_to_get_a_summary(shop, scripted, clock, hours, calls):
    shop.set(summaryRecoverMaxAgeMs=hours * 3_600_000)
    shop.say(LONG)
    clock.shift(timedelta(hours=2))
    shop.run_jobs()
    assert len(scripted.requests) == calls


def test_a_slow_summary_is_given_up_and_tried_again_after_the_chosen_wait(shop, scripted, clock):
    shop.set(distillTimeoutMs=50, summaryRetryBackoffBaseMs=30 * 60_000)
    scripted.default = Reply("Late.", delay=5)
    shop.say(LONG)
    for minutes, attempts in [(11, 1), (25, 1), (6, 2)]:
        clock.shift(timedelta(minutes=minutes))
        shop.run_jobs()
        assert Job.objects.get(kind__contains="summar").attempts == attempts
    assert "Late." not in shop.read("2026-03-20.md")


def test_compaction_has_a_route_and_a_reply_limit_of_its_own(shop, scripted, site):
    def compact(**change):
        shop.set(**change)
        site.post("/memory/automation/shrink?workspace=shop-api", {"with_model": "1"})
        shop.run_jobs()

    shop.write("MEMORY.md", "# M\n## A\n" + "Wordy. " * 40)
    compact(compactModel="large", compactMaxTokens=777, compactRetryFeedback=False)
    assert (scripted.last.body["model"], scripted.last.body["max_tokens"]) == ("large", 777)
    with ScriptedModel() as other:
        ok(shop.api.put("providers/other", {"protocol": "openai", "base_url": other.url, "api_key": "not-a-key"}))
        compact(compactProvider="other", compactModel="")
        assert other.last.body["model"] == "scripted-1"


def test_distillation_can_be_switched_off_and_its_replies_limited(shop, scripted, clock):
    shop.write("2026-03-02.md", "The kiln listens on 7412.\n")
    for is_on in (False, True):
        shop.set(autoDistill=is_on, distillMaxTokens=555)
        for _ in range(2):
            clock.shift(timedelta(minutes=61))
            shop.run_jobs(periodic=True)
        assert [request.body["max_tokens"] for request in scripted.requests] == [555] * is_on
