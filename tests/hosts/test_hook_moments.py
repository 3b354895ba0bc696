"""What the hook asks and answers at each moment. test_programs.py shows that the hosts take it so."""

import json
import time
from email.utils import formatdate

import pytest

from memoryhub.hosts.known import HOSTS
from tests.support.agents.hooks import ScriptedHub, run_hook

GUARDS = [
    {"lesson": 1, "mode": "block", "command": "npm install", "path": "", "text": "Use pnpm.", "reason": "STOPPED"},
    {"lesson": 2, "mode": "remind", "command": "", "path": "docs/**", "text": "Few documents.", "reason": "REMINDED"},
]
INSTALL = {"tool_name": "Bash", "tool_input": {"command": "cd web && CI=1 npm install"}}
DENIED = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "STOPPED"}


@pytest.fixture
def scripted():
    with ScriptedHub() as hub:
        hub.context["guards"] = GUARDS
        yield hub


@pytest.fixture
def hooks(scripted, run, project):
    """Connects a host, and gives a function that runs its hooks and merges what they print."""
    (project / ".git").mkdir(exist_ok=True)

    def connected(host, **common):
        run("connect", host, "--url", scripted.url, "--token", "mh_unused")
        scripted.got.clear()

        def hook(name, **fields):
            return {key: value for line in run_hook(host, name, common | fields) for key, value in line.items()}

        return hook

    return connected


@pytest.fixture
def claude(hooks, project):
    return hooks("claude-code", session_id="s1", cwd=str(project))


@pytest.fixture
def cursor(hooks, project):
    return hooks("cursor", conversation_id="c1", session_id="c1", workspace_roots=[str(project)], transcript_path=None)


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_each_moment_asks_for_its_own_context(claude, scripted):
    assert context(claude("SessionStart", source="startup")) == "RULES\n\nRECALL"
    output = claude("UserPromptSubmit", prompt="Why?")
    assert (context(output), output["systemMessage"]) == ("RECALL", "QUIET")
    assert "RULES" in context(claude("SubagentStart", agent_id="a1"))
    assert context(claude("PostToolUseFailure", **INSTALL, error="Exit code 1\nE404")) == "RECALL"
    assert not claude("PostToolUseFailure", **INSTALL, error="Stopped", is_interrupt=True)
    assert "RULES" in context(claude("SessionStart", source="compact"))
    asked = scripted.sent("context")
    assert [body["event"] for body in asked] == ["start", "prompt", "subagent", "failure", "start"]
    assert [bool(body.get("compacted")) for body in asked] == [False, False, False, False, True]
    assert (asked[3]["q"], asked[3]["command"]) == ("Exit code 1\nE404", INSTALL["tool_input"]["command"])
    assert all(0 < body["deadline_ms"] < 2500 for body in asked)


def test_a_guard_costs_no_request_and_its_firing_is_reported_later(claude, scripted, project):
    claude("SessionStart")
    scripted.got.clear()
    assert claude("PreToolUse", **INSTALL) == {"hookSpecificOutput": DENIED}
    assert not claude("PreToolUse", tool_name="Bash", tool_input={"command": 'git commit -m "drop npm install"'})
    write = {"tool_name": "Write", "tool_input": {"file_path": str(project / "docs/a.md")}}
    assert context(claude("PreToolUse", **write, cwd=str(project / "docs"))) == "REMINDED"
    assert not scripted.got
    for _ in range(2):
        claude("Stop")
    firings = [firing for body in scripted.sent("firings") for firing in body["firings"]]
    assert sorted((each["lesson"], each["call"]) for each in firings) == [(1, "CI=1 npm install"), (2, "docs/a.md")]


def test_the_copy_of_the_guards_follows_the_server_and_a_damaged_one_lets_calls_through(claude, scripted):
    claude("SessionStart")
    del scripted.context["guards"]  # the server could not read them
    claude("UserPromptSubmit", prompt="One")
    assert claude("PreToolUse", **INSTALL)
    [copy] = (HOSTS["claude-code"].folder / "guards").iterdir()
    for damage in ('{"guards": [{"mo', '{"guards": [1]}', "\0"):
        copy.write_text(damage)
        assert not claude("PreToolUse", **INSTALL)
    for guards in (GUARDS, []):
        scripted.context["guards"] = guards
        claude("UserPromptSubmit", prompt="Two")
        assert bool(claude("PreToolUse", **INSTALL)) == bool(guards)


def test_an_outage_is_told_once_and_guards_hold_in_a_session_that_starts_in_it(claude, scripted):
    claude("SessionStart")
    scripted.status = 503
    assert "not answering" in claude("SessionStart", session_id="s2")["systemMessage"]
    assert not claude("UserPromptSubmit", session_id="s2", prompt="One")
    assert claude("PreToolUse", session_id="s2", **INSTALL) == {"hookSpecificOutput": DENIED}
    scripted.status = 200
    assert "RULES" in context(claude("UserPromptSubmit", session_id="s2", prompt="Two"))
    assert scripted.sent("firings")


@pytest.mark.parametrize("wait", ["600", formatdate(time.time() + 7200, usegmt=True), "soon"], ids=["s", "date", "bad"])
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(wait, claude, scripted, project):
    (transcript := project / "s1.jsonl").write_text("{}\n")
    scripted.status, scripted.retry_after = 429, wait
    for name in ("UserPromptSubmit", "Stop"):
        assert not claude(name, transcript_path=str(transcript))
    assert len(scripted.got) == 1
    trouble = HOSTS["claude-code"].folder / "trouble.json"
    trouble.write_text(json.dumps(json.loads(trouble.read_text()) | {"until": time.time() - 1}))
    scripted.status = 200
    claude("SessionStart", session_id="s2")
    assert [body["lines"] for body in scripted.sent("transcript")] == [["{}\n"]]


def test_nothing_is_sent_from_an_ignored_folder_not_even_later(claude, scripted, project):
    (transcript := project / "s1.jsonl").write_text("{}\n")
    claude("SessionStart", session_id="earlier")
    scripted.got.clear()
    (ignore := project.parent / ".memoryhub-ignore").touch()
    fields = {"transcript_path": str(transcript), "prompt": "Private", "error": "Private", **INSTALL}
    for name in ("SessionStart", "UserPromptSubmit", "SubagentStart", "PostToolUseFailure", "Stop"):
        assert not claude(name, **fields)
    assert claude("PreToolUse", **fields) == {"hookSpecificOutput": DENIED}
    ignore.unlink()
    claude("SessionEnd", **fields)
    assert not scripted.got
    claude("SessionStart", session_id="later")
    assert [route for route, _ in scripted.got] == ["/api/v1/context"]


def test_what_an_outage_left_stays_here_if_its_folder_is_ignored_meanwhile(claude, scripted, project, tmp_path_factory):
    (transcript := project / "s1.jsonl").write_text("{}\n")
    scripted.status = 503
    claude("Stop", transcript_path=str(transcript))
    scripted.status, scripted.got = 200, []
    (project / ".memoryhub-ignore").touch()
    claude("SessionStart", session_id="s2", cwd=str(tmp_path_factory.mktemp("other")))
    assert [route for route, _ in scripted.got] == ["/api/v1/context"]


@pytest.mark.parametrize(
    "foreign",
    [
        {"conversation_id": "s1", "cursor_version": "3.0", "transcript_path": "/a/agent-transcripts/s1.jsonl"},
        {"timestamp": "2026-01-01T00:00:00Z", "transcript_path": "/a/session-state/s1/events.jsonl"},
    ],
    ids=["cursor", "copilot"],
)
def test_claude_codes_hooks_do_nothing_when_another_host_runs_them(foreign, claude, scripted):
    for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
        assert not claude(name, prompt="Hello", **foreign)
    assert not scripted.got


def test_codex_asks_about_a_call_by_its_exit_code_or_else_by_its_words(hooks, project):
    transcript = project / "rollout.jsonl"
    codex = hooks("codex", session_id="s1", cwd=str(project), transcript_path=str(transcript), **INSTALL)
    transcript.write_text('{"item":{"id":"worked","exit_code":0}}\n{"item":{"id":"failed","exit_code":2}}\n')
    asked = [
        bool(codex("PostToolUse", tool_use_id=key, tool_response=output))
        for key, output in (("worked", "0 errors"), ("failed", "Oops"), ("late", "fatal: no"), ("late", "Fine"))
    ]
    assert asked == [False, True, True, False]


def test_cursor_gets_context_and_verdicts_in_its_own_form(cursor, scripted, project):
    assert cursor("sessionStart") == {"additional_context": "RULES\n\nRECALL"}
    assert cursor("beforeSubmitPrompt", prompt="Why?") == {"continue": True, "additional_context": "RECALL"}
    shell = {"tool_name": "Shell", "tool_input": {"command": "npm install", "cwd": ""}, "cwd": ""}
    assert cursor("preToolUse", **shell) == {
        "permission": "deny",
        "agent_message": "STOPPED",
        "user_message": "STOPPED",
    }
    write = {"tool_name": "Write", "tool_input": {"file_path": str(project / "docs/a.md")}}
    assert cursor("preToolUse", **write) == {"permission": "allow"}
    assert cursor("postToolUse", **write, tool_output="{}") == {"additional_context": "REMINDED"}
    assert not cursor("postToolUse", **shell, tool_output='{"exitCode": 0, "stdout": "Fine"}')
    assert not cursor("postToolUseFailure", **shell, error_message="STOPPED", failure_type="permission_denied")
    assert cursor("postToolUse", **shell, tool_output='{"exitCode": 1, "stderr": "E404"}')
    assert cursor("postToolUseFailure", **shell, error_message="E500", failure_type="error")
    assert [body["q"] for body in scripted.sent("context") if body["event"] == "failure"] == ["E404", "E500"]
    cursor("preCompact")
    assert "RULES" in cursor("beforeSubmitPrompt", prompt="And now?")["additional_context"]


def test_cursor_always_gets_a_verdict_and_names_windows_folders_oddly(cursor, scripted):
    cursor("sessionStart", workspace_roots=["/d:/work/shop"])
    assert scripted.sent("context")[0]["cwd"] == "d:/work/shop"
    scripted.status = 500
    assert cursor("beforeSubmitPrompt", prompt="Hello") == {"continue": True}
    assert cursor("preToolUse", workspace_roots=[], tool_name="Shell", tool_input=7) == {"permission": "allow"}


def test_cursors_turns_are_stored_once_with_or_without_a_transcript(hub, run, project):
    run("connect", "cursor", "--url", hub.url, "--token", hub.token)
    transcript = project.parent / "c1.jsonl"
    for session, path in (("c1", str(transcript)), ("c2", None)):
        common = {"conversation_id": session, "workspace_roots": [str(project)]}
        for number in (1, 2):
            prompt, answer = f"Question {number}", f"Answer {number}"
            known = path if transcript.exists() else None
            run_hook("cursor", "beforeSubmitPrompt", common | {"prompt": prompt, "transcript_path": known})
            with transcript.open("a") as file:
                for role, text in ("user", f"<user_query>\n{prompt}\n</user_query>"), ("assistant", answer):
                    print(
                        json.dumps({"role": role, "message": {"content": [{"type": "text", "text": text}]}}), file=file
                    )
            for name in ("afterAgentResponse", "stop"):
                run_hook("cursor", name, common | {"text": answer, "transcript_path": path})
        turns = [(turn["user"], turn["assistant"]) for turn in hub.items("turns", cwd=project, session=session)]
        assert turns == [("Question 1", "Answer 1"), ("Question 2", "Answer 2")]


def test_what_the_first_release_wrote_keeps_working_and_connect_adds_the_rest(claude, scripted, run):
    host = HOSTS["claude-code"]
    connection = {"host": host.name, "url": scripted.url, "token": "mh_unused", "token_file": ""}
    (host.folder / "connection.json").write_text(json.dumps(connection))
    settings = host.home / "settings.json"
    current = json.loads(settings.read_bytes())["hooks"]
    old = {name: current[name] for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")}
    assert "import sys;sys.path+=sys.argv[1:2];import memoryhub.hosts.client.hook as h;h.main()" in json.dumps(old)
    settings.write_text(json.dumps({"hooks": old}))
    assert "RULES" in context(claude("SessionStart"))
    scripted.status = 503
    assert "not answering" in claude("UserPromptSubmit", prompt="Hello")["systemMessage"]
    scripted.status = 200
    run("connect", host.name)
    assert json.loads(settings.read_bytes())["hooks"] == current
