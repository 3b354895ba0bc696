"""“That is no longer true”: an agent proposes the retraction, and a person decides."""

import pytest

from tests.support.api import CWD, ok, turn


@pytest.mark.parametrize("named", ["staging HOST", "the staging server is kiln-7"])
def test_an_entry_is_retracted_once_approved(api, named):
    api.tool("memory_save", title="Staging host", text="The staging server is kiln-7.")
    api.tool("memory_save", title="Payments", text="Refunds go through the ledger service.")
    asked = api.tool("memory_retract", entry=named, reason="We shut it down -->\n## Heading")
    assert "Staging host" in asked["text"] and api.tool("memory_retract", entry=named)["id"] == asked["id"]
    assert "kiln-7" in api.context("which staging server?")["recall"]
    ok(api.post(f"proposals/{asked['id']}/approve"))
    assert "kiln-7" not in api.context("which staging server?")["recall"]
    assert "ledger" in api.context("how do refunds work?")["recall"]
    ok(api.post(f"proposals/{asked['id']}/undo"))
    assert "kiln-7" in api.context("which staging server?")["recall"]


def test_a_rejected_or_unknown_retraction_is_not_proposed(api, site):
    api.tool("memory_save", title="Staging host", text="The staging server is kiln-7.")
    assert api.tool("memory_retract", entry="the colour of the logo")["id"] is None
    asked = api.tool("memory_retract", entry="Staging host")
    assert "kiln-7" in site.get("/proposals/").text
    ok(api.post(f"proposals/{asked['id']}/reject"))
    assert "rejected" in api.tool("memory_retract", entry="Staging host")["text"]
    assert api.items("proposals", state="pending") == []


def test_a_lesson_is_retired_only_by_a_person(api):
    api.configure("distill", {"autoApply": True})
    rule = ok(api.post("lessons", {"cwd": CWD, "text": "Always squash commits when merging."}))
    assert api.tool("lesson_retract", text="Use tabs.")["id"] is None
    asked = api.tool("lesson_retract", text="squash commits", quote="that is no longer true")
    assert [each["id"] for each in api.items("lessons", state="approved")] == [rule["id"]]
    ok(api.post(f"lessons/{asked['id']}/approve"))
    assert rule["id"] in [each["id"] for each in api.items("lessons", state="retired")]


@pytest.mark.parametrize(
    ("fact", "answer", "prompt"),
    [
        (
            "The staging server is kiln-7.",
            "Our staging server is `kiln-7`. Deploys to the staging server go through `make ship`.",
            "Which staging server do deploys go to?",
        ),
        (
            "预发布服务器是 kiln-7。",
            "我们的预发布服务器是 `kiln-7`。部署到预发布服务器要用 `make ship`。",
            "部署到哪台预发布服务器？",
        ),
    ],
)
def test_a_retracted_entry_is_not_quoted_from_an_earlier_turn(fact, answer, prompt, api, run_jobs):
    api.configure("knowledge", {"salience": {"minScore": 0}})
    api.ingest(turn(1, prompt, answer))
    run_jobs()
    api.tool("memory_save", title="Host", text=fact)
    asked = api.tool("memory_retract", entry="Host")
    ok(api.post(f"proposals/{asked['id']}/approve"))
    recall = api.context(prompt)["recall"]
    assert "make ship" in recall and "kiln-7" not in recall

    api.ingest(turn(1, prompt, answer), session="said-again")
    run_jobs()
    assert "kiln-7" in api.context(prompt)["recall"]


def test_the_turn_that_says_it_is_no_longer_true_is_still_quoted(api, run_jobs):
    answer = "The staging server kiln-7 was shut down last week, so send deploys through `make ship` to kiln-9."
    api.ingest(turn(1, "Is the staging server kiln-7?", answer))
    run_jobs()
    api.tool("memory_save", title="Host", text="The staging server is kiln-7.")
    ok(api.post(f"proposals/{api.tool('memory_retract', entry='Host')['id']}/approve"))
    assert "kiln-9" in api.context("Which staging server do deploys go to?")["recall"]


def test_a_retired_lesson_is_not_quoted_until_it_is_brought_back(api, run_jobs):
    api.configure("knowledge", {"salience": {"minScore": 0}})
    rule, prompt = "Always squash feature branches before merging.", "How do we merge feature branches?"
    api.ingest(turn(1, rule, "Noted: I will squash feature branches before merging, with `git merge --squash`."))
    api.ingest(turn(1, prompt, "Feature branches merge into `develop` first."), session="s2")
    run_jobs()
    lesson = ok(api.post("lessons", {"cwd": CWD, "text": rule}))
    ok(api.post(f"lessons/{lesson['id']}/retire"))
    recall = api.context(prompt)["recall"]
    assert "develop" in recall and "squash" not in recall
    ok(api.post(f"lessons/{lesson['id']}/undo"))
    assert "--squash" in api.context(prompt)["recall"]


def test_a_correction_withdraws_only_the_sentence_that_it_changes(api, run_jobs):
    api.configure("knowledge", {"salience": {"minScore": 0}})
    prompt, kept = "How do I reach the ledger database?", "The ledger database needs `sslmode=require`."
    api.ingest(turn(1, prompt, f"The ledger database listens on port 5432. {kept}"))
    run_jobs()
    api.tool("memory_save", title="Ledger", text=f"The ledger database listens on port 5432. {kept}")
    api.tool("memory_save", title="Ledger", text=f"The ledger database listens on port 5433. {kept}")
    [correction] = api.items("proposals", state="pending")
    ok(api.post(f"proposals/{correction['id']}/approve"))
    [excerpt] = [line for line in api.context(prompt)["recall"].splitlines() if "[s1-t1]" in line]
    assert "sslmode" in excerpt and "5432" not in excerpt
