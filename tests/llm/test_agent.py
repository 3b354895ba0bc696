import sys
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memoryhub.jobs.kinds import KINDS, JobKind, Lane
from memoryhub.jobs.queue import enqueue
from memoryhub.journal.models import Event, Turn
from memoryhub.llm import calls
from memoryhub.llm.agent import answering
from memoryhub.llm.models import Task
from memoryhub.llm.replies import extract_json
from memoryhub.workspaces import resolve
from memoryhub.workspaces.models import Role
from tests.support.api import CWD, ok, turn

NOTHING_OWED = {"due": 0, "running": 0, "waiting": 0, "failed": 0}


def use_agent(api):
    ok(api.put("providers/mine", {"protocol": "agent"}))
    api.configure("models", {"provider": "mine", "model": "any"})


def submit(api, task, reply, **more):
    return api.post("tools/learn_submit", {"cwd": CWD, "args": {"task": task, "reply": reply, **more}})


class Asker:
    """A job that asks about each of `prompts` in turn, and keeps what it got."""

    def __init__(self):
        self.prompts, self.options, self.got = ["First?"], {}, []
        self.kind = JobKind("test.ask", "Ask", self.run, Lane.MODEL, 8, None)

    def run(self, job):
        fixed = {"plugin": "memory", "purpose": "Test", "system": "Say JSON.", "max_tokens": 100, "timeout": 5}
        options = fixed | {"workspace": job.workspace, "parse": extract_json} | self.options
        self.got += [calls.ask(calls.find_route(), prompt=prompt, **options) for prompt in self.prompts]


@pytest.fixture
def asker(api, workspace, run_jobs, monkeypatch):
    monkeypatch.setattr(answering, "PATIENCE_SECONDS", 0)  # no worker runs beside these tests
    asker = Asker()
    monkeypatch.setitem(KINDS, asker.kind.name, asker.kind)
    use_agent(api)
    enqueue(asker.kind, 1, workspace=workspace)
    run_jobs()
    return asker


def test_a_call_waits_is_leased_and_is_answered(api, asker, run_jobs):
    asker.prompts = ["my password is Xk9mQ2vL", "Second?"]
    assert ok(api.get("jobs/summary")) == NOTHING_OWED | {"waiting": 1}
    assert api.items("usage/calls") == []

    first = api.tool("learn_next")
    assert "Say JSON." in first["text"]
    assert first["prompt"] == "my password is [REDACTED]"
    assert api.tool("learn_next")["task"] is None
    for reply, error in [("No idea.", "no valid JSON"), (" ", "blank")]:
        refused = submit(api, first["task"], reply)
        assert (refused.status_code, error in refused.json()["error"]) == (422, True)
    ok(submit(api, first["task"], '{"a": "password=hunter2"}'))
    assert submit(api, first["task"], "{}").status_code == 404
    assert "hunter2" not in str(Task.objects.values())
    second = api.tool("learn_next")
    ok(submit(api, str(second["task"]), {"b": 2}, usage={"input": 70, "output": 9}, model="big"))

    assert asker.got == [{"a": "password=[REDACTED]"}, {"b": 2}]
    listed = api.items("usage/calls")
    assert [call["outcome"] for call in listed] == ["ok", "ok", "blank", "invalid"]
    assert listed[0].items() >= {"model": "big", "input_tokens": 70, "output_tokens": 9, "estimated": False}.items()
    assert ok(api.get("usage"))["today"]["used"] == sum(c["input_tokens"] + c["output_tokens"] for c in listed)
    assert (ok(api.get("jobs/summary")), Task.objects.count()) == (NOTHING_OWED, 0)


@pytest.mark.parametrize(("key", "got"), [("turns 1-3", [{}]), ("", [])])
def test_a_reply_outlives_a_change_of_the_prompt_only_under_a_key(api, asker, key, got):
    asker.options = {"key": key}
    task = api.tool("learn_next")["task"]
    asker.prompts = ["First, with a larger library?"]
    ok(submit(api, task, "{}"))
    assert asker.got == got
    assert api.tool("learn_next").get("prompt") == (None if key else asker.prompts[0])


def test_a_reply_is_taken_up_after_the_server_died_holding_it(api, asker, run_jobs, monkeypatch):
    task = api.tool("learn_next")["task"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(answering.runner, "run", lambda job: sys.exit())
        submit(api, task, {"a": 1})
    answering.leases.release_all()
    run_jobs()
    assert asker.got == [{"a": 1}]


def test_a_lease_ends_and_the_background_needs_consent_and_gives_up(api, asker):
    assert api.tool("learn_next", background=True)["task"] is None
    ok(api.put("agent/consent", {"background": True}))
    for step in range(3):
        with time_machine.travel(timezone.now() + step * 2 * answering.LEASE):
            task = api.tool("learn_next", background=True)["task"]
            assert not ok(submit(api, task, "No quota left", failed=True))["accepted"]
            assert api.tool("learn_next")["task"] is None
    assert "No quota left" in api.items("usage/calls")[0]["error"]
    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        assert api.tool("learn_next", background=True)["task"] is None
        assert api.tool("learn_next")["task"] == task


def test_tasks_need_the_reviewer_role_in_their_own_workspace(api, asker, member, workspace, caller):
    other = resolve.enter(caller, "/no-such-folder/blog")
    viewer, stranger = member("vera", workspace, Role.VIEWER), member("otto", other, Role.ADMIN)
    assert viewer.post("tools/learn_next", {"cwd": CWD}).status_code == 403
    assert stranger.tool("learn_next", cwd=other.cwd, all=True)["task"] is None
    assert "other projects: 1" in api.tool("learn_next", cwd=other.cwd)["text"]
    task = api.tool("learn_next", cwd=other.cwd, all=True)["task"]
    theirs = {"cwd": other.cwd, "args": {"task": task, "reply": "{}"}}
    assert (submit(viewer, task, "{}").status_code, stranger.post("tools/learn_submit", theirs).status_code) == (
        403,
        404,
    )
    assert asker.got == []


def test_a_question_about_a_user_goes_to_that_user_alone(api, asker, member, workspace, run_jobs):
    mei = member("mei", workspace, Role.REVIEWER)
    asker.options = {"workspace": None, "user": mei.user}
    api.configure("models", {"dailyTokenCap": 5000})
    run_jobs()
    assert api.tool("learn_next", all=True)["task"] is None
    task = mei.tool("learn_next")["task"]
    assert (submit(api, task, "{}").status_code, submit(mei, task, "{}").status_code) == (404, 200)


def test_the_cap_holds_tasks_back(api, asker, run_jobs):
    api.configure("models", {"dailyTokenCap": 50})
    run_jobs()
    held = api.tool("learn_next")
    assert (held["task"], "daily token cap" in held["text"], held["waiting"]) == (None, True, 1)
    api.configure("models", {"dailyTokenCap": 5000})
    run_jobs()
    assert api.tool("learn_next")["task"]


def test_forgetting_drops_stored_replies_and_those_under_way(api, asker, run_jobs):
    asker.prompts = ["First?", "Second?"]
    ok(submit(api, api.tool("learn_next")["task"], {"name": "Project Nightjar"}))
    task = api.tool("learn_next")["task"]
    ok(api.post("forget", {"text": "Project Nightjar"}))
    assert submit(api, task, "{}").status_code == 404
    run_jobs()
    assert api.tool("learn_next")["prompt"] == "First?"


@pytest.mark.parametrize(
    "work",
    [
        {"tools": [{"name": "mcp__memoryhub__learn_next", "arguments": {}, "result": "Nightjar"}]},
        {"tools": [{"name": "Bash", "arguments": "curl …", "result": '{"text": "[memoryhub task 7] Nightjar"}'}]},
        {"tools": [{"name": "Task", "arguments": {"prompt": "Call learn_next, then learn_submit."}}]},
        {"tools": [{"name": "Skill", "arguments": {"skill": "learn-from-my-sessions"}}]},
        {"user": "/learn-from-my-sessions all"},
        {"user": "从我的会话中学习。"},
    ],
)
def test_a_turn_that_answers_tasks_reaches_no_plugin_but_its_neighbours_do(api, run_jobs, work):
    grep = {"name": "Grep", "arguments": "learn_next|learn_submit", "result": "def learn_next"}
    api.ingest(
        turn(1, "Always use pnpm to install packages.", tools=[grep]),
        turn(2, "Always do the chores.", "I learned: never use yarn.") | work,
        turn(3, "Never push to main."),
    )
    run_jobs()
    assert list(Turn.objects.exclude(revision=None).order_by("number").values_list("number", flat=True)) == [1, 3]
    assert (Turn.objects.get(number=2).question, Turn.objects.get(number=2).answer) == ("", "")
    assert not Event.objects.filter(text__contains="Nightjar").exists()


def test_one_click_chooses_the_route(api, site, member):
    api.ingest("Why is the build red?", "And now?")
    assert b"Use my agent as the model" in site.get("/models/").content
    assert member("otto").site.post("/models/agent").status_code == 403
    site.post("/models/agent")
    site.post("/models/consent", {"background": "on"})
    assert api.items("providers")[0]["protocol"] == "agent"
    assert (calls.find_route(), ok(api.get("agent/consent"))) == (calls.Route("agent", "agent"), {"background": True})
    assert b"Tasks for your agent" in site.get("/models/").content
    assert ok(api.post("providers/agent/test", model="any"))["ok"]


def test_an_agent_serves_every_plugin_without_a_premature_end(server):
    use_agent(server)
    server.configure("memory", {"summaryIdleMs": 1000, "summaryMinUserChars": 10})
    server.configure("knowledge", {"salience": {"minScore": 0}, "distill": {"enabled": True}})
    for name in ("a", "b"):
        server.ingest(*[f"Why does step {number} of {name} fail?" for number in range(3)], session=name)
    replies = [{"action": "skip"}, {"summary": "A step failed.", "finding": "The zebra lockfile was stale."}]
    while task := server.tool("learn_next")["task"]:
        assert any(submit(server, task, reply).status_code == 200 for reply in replies)

    answered = {call["plugin"] for call in server.items("usage/calls") if call["outcome"] == "ok"}
    assert answered == {"distill", "memory", "knowledge"}
    assert ok(server.get("jobs/summary")).items() >= {"due": 0, "failed": 0}.items()
    assert len(ok(server.get("knowledge/search", cwd=CWD, q="zebra", limit=20))["hits"]) == 6


def test_a_session_hears_of_waiting_tasks_once_a_day(api, asker):
    def hears(session):
        return "learn from my sessions" in api.context(event="start", session=session)["notice"]

    assert [hears("a"), hears("b")] == [True, False]
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert [hears("c"), hears("d")] == [True, False]
