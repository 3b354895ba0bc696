"""What the model is shown, and what its small changes do to the lessons."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from memoryhub.journal.models import Turn
from memoryhub.text.cleaning import estimate_tokens
from tests.skills.helpers import draft, shell
from tests.skills.test_cue_reviewer import WRAPPER, approve_all, lessons, texts
from tests.skills.test_model_reviewer import sent, typed
from tests.support.api import ok, turn

SIGN = "Sign every commit."


def add(text, skill="git-workflow", turns=(1,), **more):
    return {"op": "add", "skill": skill, "text": text, "turns": turns, **more}


def changes(*each, **skills):
    return {"changes": each, "skills": {name.replace("_", "-"): about for name, about in skills.items()}}


def learned(team, reviewer, approved):
    reviewer.say(changes(add(SIGN, heading="Commits"), git_workflow="Use before committing."))
    team.say("sign it, like always", session="first")
    [lesson] = lessons(team)
    if approved:
        approve_all(team)
    return lesson["id"]


def backlog(team, sessions):
    """The last to be sent is the oldest."""
    batch = [
        {
            "session": {"id": f"old-{number}", "cwd": team.project},
            "turns": [turn(1, message, time=timezone.now() - timedelta(days=len(sessions) - number))],
        }
        for number, message in enumerate(sessions)
    ]
    ok(team.api.post("ingest/batch", {"sessions": batch[::-1]}))
    team.run_jobs()


def test_a_backlog_is_one_call_oldest_first_and_each_change_cites_its_own_turns(team, reviewer):
    steps = "To reset the database:\n1. Stop the worker.\n2. Load the fixtures."
    reviewer.say(
        changes(
            add(SIGN, turns=[1, 3], heading="Commits"),
            add(steps, "database", [2]),
            git_workflow="Use before committing.",
        )
    )
    backlog(team, ["sign it", "reset the database", "you forgot to sign"])
    assert [typed(request) for request in reviewer.requests] == [
        ["sign it", "reset the database", "you forgot to sign"]
    ]
    assert [(each["kind"], each["skill"], [s["session"] for s in each["sources"]]) for each in lessons(team)] == [
        ("rule", "git-workflow", ["old-0", "old-2"]),
        ("procedure", "database", ["old-1"]),
    ]
    approve_all(team)
    assert "description: Use before committing.\n" in team.text("git-workflow")
    assert team.text("git-workflow").endswith(f"## Commits\n\n- {SIGN}\n")


def test_a_backlog_costs_under_300_tokens_a_message_however_much_the_agent_did(team, reviewer):
    calls = [shell(f"make step-{n}", n % 3 > 0, "A line of the log.\n" * 200 + "Error: no rule") for n in range(12)]
    turns = [turn(n, f"Mend part {n} of the cart page, please.", "I did this. " * 400, tools=calls) for n in range(40)]
    team.api.ingest(*turns, cwd=team.project)
    team.run_jobs()
    assert sum(len(typed(request)) for request in reviewer.requests) == 40
    assert sum(estimate_tokens(request.text) for request in reviewer.requests) < 40 * 300


def test_it_sees_lessons_instructions_and_how_a_failure_was_mended(team, reviewer):
    id = learned(team, reviewer, approved=True)
    (team.project / "AGENTS.md").write_text("# Rules\n\n- Indent with tabs.\n")
    trace = "Starting\nError: port 5432 is taken\n    at onError (db.js:7)\n"
    calls = [shell("ls"), shell("make db", False, trace), shell("make db PORT=5433", result="PRIVATE")]
    reviewer.say(changes(add("Indent with tabs.", "style")))
    team.say("Start the database.", tools=calls)
    shown = sent(reviewer)
    assert shown["skills"] == {
        "git-workflow": {"about": "Use before committing.", "headings": {"Commits": {str(id): SIGN}}}
    }
    assert shown["instructions"] == {"AGENTS.md": ["Indent with tabs."]}
    assert shown["sessions"][0][0]["calls"] == [
        {"failed": "make db", "error": "Error: port 5432 is taken"},
        {"ok": "make db PORT=5433"},
    ]
    assert lessons(team) == []


def test_a_long_message_loses_its_pasted_log_before_the_users_words(team, reviewer):
    log = "```\n" + "worker exited with a status of 137\n" * 400 + "```"
    team.say(f"Look:\n{log}\nKeep the worker out of Docker.\n{log}")
    assert typed(reviewer.last) == ["Look:\nKeep the worker out of Docker."]


def test_a_recurring_opening_is_not_sent(team, reviewer):
    backlog(team, [WRAPPER + words for words in ("One.", "Two.", "Three.")])
    assert typed(reviewer.last) == ["One.", "Two.", "Three."]


@pytest.mark.parametrize("approved", [True, False])
def test_again_adds_a_source(team, reviewer, approved):
    reviewer.say(changes({"op": "again", "id": (id := learned(team, reviewer, approved)), "turns": [1]}))
    team.say("this one is unverified on GitHub", session="second")
    lesson = ok(team.api.get(f"lessons/{id}"))
    assert (lesson["told"], lesson["told_again"], len(lessons(team))) == (2, int(approved), int(not approved))


@pytest.mark.parametrize("approved", [True, False])
def test_revise_takes_the_place_of_the_old_text(team, reviewer, approved):
    id = learned(team, reviewer, approved)
    reviewer.say(changes({"op": "revise", "id": id, "text": "Sign commits and tags with SSH.", "turns": [1]}))
    team.say("tags too, with the ssh key", session="second")
    assert [(each["replaces"], each["told"]) for each in lessons(team)] == [(id, 1 if approved else 2)]
    approve_all(team)
    assert "description: Use before committing.\n" in team.text("git-workflow")
    assert team.text("git-workflow").endswith("# Git workflow\n\n## Commits\n\n- Sign commits and tags with SSH.\n")


@pytest.mark.parametrize("approved", [True, False])
def test_retire_takes_a_lesson_out(team, reviewer, approved):
    reviewer.say(changes({"op": "retire", "id": learned(team, reviewer, approved), "turns": [1]}))
    team.say("no need to sign any more", session="second")
    assert texts(team, "approved") == ([SIGN] if approved else [])
    approve_all(team)
    assert (texts(team, "approved"), team.file("git-workflow").exists()) == ([], False)


def test_a_change_that_cites_nobody_is_never_applied_unasked(team, reviewer):
    reviewer.say(changes({"op": "retire", "id": learned(team, reviewer, approved=True)}))
    team.api.configure("distill", {"autoApply": True})
    team.say("Go on.")
    assert SIGN in team.text("git-workflow")
    assert [lesson["retires"] for lesson in lessons(team)] == [True]


def test_a_skill_gets_its_latest_description_whichever_lesson_is_approved_first(team, reviewer):
    learned(team, reviewer, approved=False)
    reviewer.say(changes(add("Rebase before a push."), git_workflow="Use before committing or pushing."))
    team.say("rebase first")
    assert "description: Use before committing or pushing.\n" in team.pending()[0]["content"]
    approve_all(team)
    assert "description: Use before committing or pushing.\n" in team.text("git-workflow")


def test_a_skill_in_force_can_be_described_anew(team, reviewer):
    learned(team, reviewer, approved=True)
    before = team.text("git-workflow")
    reviewer.say(changes(add("Rebase before a push."), git_workflow="Use before pushing too."))
    team.say("rebase first")
    assert team.text("git-workflow") == before
    approve_all(team)
    ok(team.decide("approve"))
    assert "description: Use before pushing too.\n" in team.text("git-workflow")
    assert sorted(texts(team, "approved")) == ["Rebase before a push.", SIGN]


def test_one_click_hands_the_backlog_to_agents(team):
    team.say("sign it")
    assert "Use my agent as the model" in team.html("/inbox/")
    team.site.post("/models/agent")
    team.run_jobs()
    assert "Tasks for your agent" in team.html("/inbox/")
    assert "sign it" in team.api.tool("learn_next", cwd=team.project)["prompt"]


def test_an_agents_update_leaves_a_lesson_that_was_written_while_it_worked(team):
    team.write("deps", "- Pin every version.")
    team.say("sign it")
    team.site.post("/models/agent")
    team.run_jobs()
    task = team.api.tool("learn_next", cwd=team.project)["task"]
    team.teach("Never vendor packages.", skill="deps")
    team.api.tool("learn_submit", cwd=team.project, task=task, reply=draft("deps", "- Use pnpm.", "update"))
    team.run_jobs()
    assert [each["text"] for each in team.lessons("pending") if each["retires"]] == ["Pin every version."]


def test_the_inbox_offers_the_backlog_to_a_model_chosen_later(team, reviewer, member):
    assert "Read them with the model" in team.html("/inbox/")
    member("otto").site.post("/skills/backlog")
    team.run_jobs()
    assert reviewer.requests == []
    team.site.post("/skills/backlog")
    team.run_jobs()
    assert typed(reviewer.last) == ["Hello."]
    assert "Read them with the model" not in team.html("/inbox/")


def test_a_drafted_guard_is_only_a_suggestion(team, reviewer):
    reviewer.say(changes(add("Never edit vendor/.", guard={"path": "vendor/**"})))
    team.say("hands off vendor")
    assert Turn.objects.latest("pk").tellings.get().lesson.suggested_guard == {"path": "vendor/**"}


def test_what_rests_on_failures_alone_is_not_applied(team, reviewer):
    team.api.configure("distill", {"autoApply": True})
    reviewer.say(changes(add("The browser does not work, never use it.", "tools")))
    failed = {"name": "browser", "arguments": {"url": "/cart"}, "result": "Error: timed out", "ok": False}
    team.say("Check the cart page.", assistant="The browser does not work.", tools=[failed])
    assert (len(lessons(team)), team.skills.exists()) == (1, False)


@pytest.mark.parametrize("approved", [True, False])
def test_an_update_replaces_the_text_that_was_shown(team, reviewer, approved):
    reviewer.say(draft(content="- Tag from main.\n- Mail the team.\n- Bump the version."))
    team.say("Release it.")
    if approved:
        ok(team.decide("approve"))
    reviewer.say(draft(content="- Tag from trunk.\n- Bump the version.", action="update", description="Shipping."))
    team.say("Tag from trunk, and no more mail.")
    ok(team.decide("approve"))
    assert "description: Shipping.\n" in team.text("releasing")
    assert team.text("releasing").endswith("\n\n- Tag from trunk.\n- Bump the version.\n")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (add(SIGN, turns=[2]), "not between 1 and 1"),
        (add(SIGN, turns=[]), "needs “turns”"),
        ({"op": "again", "id": 987654, "turns": [1]}, "no lesson with the id 987654"),
        ({"op": "revise", "id": 1, "turns": [1]}, "needs “text”"),
    ],
)
def test_a_bad_change_fails_the_review_by_name(team, reviewer, change, error):
    reviewer.default = changes(add("Rebase before a push."), change)
    team.say("sign it")
    assert lessons(team) == []
    assert error in json.dumps(team.api.items("jobs", state="failed"), ensure_ascii=False)


@pytest.mark.parametrize("declined", [True, False])
def test_a_model_reads_again_what_only_the_cues_read(team, model, declined):
    """Either no model was chosen at the time, or an import declined its calls."""

    def choose():
        ok(team.api.put("providers/scripted", {"protocol": "openai", "base_url": model.url, "api_key": "none"}))
        team.api.configure("distill", {"provider": "scripted", "model": "scripted-1"})

    if declined:
        choose()
    team.api.ingest("Always sign them, ok.", "The button must never be blue.", cwd=team.project)
    Turn.objects.update(may_spend=not declined)
    team.run_jobs()
    sign, button = (lesson["id"] for lesson in lessons(team))
    choose()
    team.run_jobs()
    assert model.requests == []
    assert ok(team.api.get("skills/backlog", cwd=team.project))["sessions"] == 2

    revise = {"op": "revise", "id": sign, "text": SIGN, "skill": "git-workflow", "heading": "Commits"}
    model.say(changes(revise, {"op": "retire", "id": button}))
    ok(team.api.post("skills/backlog", {"cwd": team.project}))
    team.run_jobs()
    assert typed(model.last) == ["Hello.", "Always sign them, ok.", "The button must never be blue."]
    assert {"quoted": "Always sign them, ok."} in sent(model)["skills"]["project-conventions"]["headings"][""].values()
    [lesson] = lessons(team)
    assert (lesson["text"], lesson["skill"], lesson["heading"]) == (SIGN, "git-workflow", "Commits")
    assert lesson["sources"] == [{"session": "s1", "turn": 1}]
    assert [proposal["name"] for proposal in team.pending()] == ["git-workflow"]
    assert ok(team.api.get("skills/backlog", cwd=team.project))["sessions"] == 0


def test_bringing_an_update_up_to_date_keeps_keys_that_were_edited_by_hand(team, reviewer):
    team.write("deps", "- Pin versions.")
    reviewer.say(draft("deps", "- Pin versions.\n- Audit weekly.", "update", "About deps."))
    team.say("Audit weekly.")
    edited = team.text("deps").replace("description: About deps.", "description: My own words.")
    team.write("deps", text=edited)
    assert team.site.post(f"/skills/proposals/{team.pending()[0]['id']}/renew").status_code < 400
    ok(team.decide("approve"))
    assert team.text("deps") == f"{edited}- Audit weekly.\n"
