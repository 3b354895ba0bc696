"""Approved lessons reach the agent: rules at the start, the rest when a prompt calls for them."""

import pytest

from memoryhub.receipts.models import Delivery
from tests.support.api import CWD, ok

PNPM, SQUASH = "Always use pnpm to install packages.", "Never squash commits when merging."
RELEASE = "To publish a release:\n1. Run `make dist`.\n2. Sign the archive with the hardware key."


def teach(api, text, cwd=CWD):
    return ok(api.post("lessons", {"cwd": str(cwd), "text": text}))


def say(api, run_jobs, text, *sessions):
    for session in sessions:
        api.ingest(text, "Now add a footer.", "And a header.", session=session)
    run_jobs()


@pytest.mark.parametrize("event", [None, "start", "subagent"])
def test_approved_rules_stand_in_the_system_block(api, run_jobs, event):
    teach(api, PNPM)
    say(api, run_jobs, SQUASH, "s1")
    assert [each["text"] for each in api.items("lessons", cwd=CWD, state="pending")] == [SQUASH]
    answer = api.context("yes", session="s2", event=event)
    assert f"- {PNPM}" in answer["system"] and SQUASH not in answer["system"] and answer["recall"] == ""
    assert PNPM not in api.context(cwd="/no-such-folder/other")["system"]


def test_a_retired_rule_and_a_plugin_that_is_off_give_nothing(api):
    first, _ = teach(api, PNPM), teach(api, SQUASH)
    ok(api.post(f"lessons/{first['id']}/retire"))
    assert PNPM not in (system := api.context()["system"]) and SQUASH in system
    api.configure("distill", {"enabled": False})
    assert SQUASH not in api.context()["system"]


def test_the_most_told_come_first_but_a_session_keeps_its_order(api, run_jobs):
    api.configure("knowledge", {"capture": {"enabled": False}})  # which announces its first document
    teach(api, PNPM), teach(api, SQUASH)
    before = api.context(session="long")["system"]
    say(api, run_jobs, SQUASH, "s1", "s2")
    assert before.index(PNPM) < before.index(SQUASH)
    assert api.context(session="long")["system"] == before
    after = api.context(session="next")["system"]
    assert after.index(SQUASH) < after.index(PNPM)


@pytest.mark.parametrize(
    ("rule", "about", "unrelated"),
    [
        (SQUASH, "merge the branch and squash it", "make the footer blue"),
        ("数据库迁移之前必须先备份。", "帮我写一个数据库迁移", "把页脚改成蓝色"),
    ],
)
def test_a_rule_that_does_not_fit_comes_when_a_prompt_calls_for_it(api, rule, about, unrelated):
    teach(api, PNPM), teach(api, rule)
    api.configure("distill", {"rulesMaxChars": len(PNPM) + 2})
    answer = api.context(unrelated, session="s")
    assert PNPM in answer["system"] and rule not in answer["system"] + answer["recall"]
    assert rule in api.context(about, session="s")["recall"]
    assert api.context(about, session="s")["recall"] == ""


def test_a_procedure_comes_whole_or_by_name(api):
    lesson = teach(api, RELEASE)
    assert "make dist" not in "".join(api.context("fix the login form")[block] for block in ("system", "recall"))
    assert "  2. Sign the archive" in api.context("time to publish the release")["recall"]
    api.configure("distill", {"promptMaxChars": len(RELEASE)})
    recall = api.context("time to publish the release")["recall"]
    assert lesson["skill"] in recall and "make dist" not in recall


def test_a_rule_approved_during_a_session_comes_with_its_next_prompt_once(api):
    first = teach(api, PNPM)
    api.context(session="s", event="start")
    assert api.context("go on", session="s", event="prompt")["recall"] == ""
    second = teach(api, SQUASH)
    recall = api.context("go on", session="s", event="prompt")["recall"]
    assert SQUASH in recall and PNPM not in recall
    assert api.context("go on", session="s", event="prompt")["recall"] == ""
    assert sorted(Delivery.objects.values_list("key", flat=True)) == [f"lesson:{it['id']}" for it in (first, second)]


def test_an_item_added_by_hand_is_handed_over_at_once(api, project):
    teach(api, PNPM, project)
    (file,) = project.glob(".agents/skills/*/SKILL.md")
    file.write_bytes(b"\xef\xbb\xbf" + (file.read_text() + f"- {SQUASH}\n").replace("\n", "\r\n").encode())
    assert f"- {PNPM}\n- {SQUASH}" in api.context(cwd=project)["system"]


def test_the_system_block_is_the_same_whatever_is_recalled(api, project):
    (folder := project / ".workbuddy" / "memory").mkdir(parents=True)
    (folder / "MEMORY.md").write_text("".join(f"## Service {n} of the shop\nPort {8000 + n}.\n" for n in range(400)))
    (folder / "PINNED.md").write_text("".join(f"- Pin number {n} is about the kiln.\n" for n in range(200)))
    api.configure("memory", {"injectionMaxChars": 4000})
    teach(api, PNPM, project), teach(api, RELEASE + "\n3. " + "Check the mirror. " * 40, project)
    answers = [api.context(q, project, session="s") for q in ("", "publish a release", "Service 7 port 8007")]
    assert "make dist" in answers[1]["recall"] and len({each["system"] for each in answers}) == 1
    assert all(len(each["system"] + each["recall"]) <= 4000 for each in answers)
