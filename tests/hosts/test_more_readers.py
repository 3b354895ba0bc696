"""Gemini CLI's, Copilot CLI's and OpenCode's histories, with what test_programs.py does not make them write."""

import io
import json
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest
from django.core.management import CommandError

from memoryhub.hosts.known import HOSTS
from memoryhub.journal.models import Event
from tests.support.agents.hooks import run_hook
from tests.support.api import ok
from tests.support.server import eventually

TIME = "2026-05-04T10:00:00Z"
FAILED = "<untrusted_context>\nOutput: No rule\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>"
TURNS = [
    ("构建", "Built.", "completed"),
    ("Deploy", "", "interrupted"),
    ("Test", "", "failed"),
    ("Bye", "Bye.", "completed"),
]


def gemini_rows():
    def said(key, kind, content, **more):
        return {"id": key, "timestamp": TIME, "type": kind, "content": content, **more}

    call = {"id": "c1", "name": "run_shell_command", "args": {"command": "make"}, "status": "scheduled"}
    result = [{"functionResponse": {"response": {"output": f"{FAILED}\n\n<hook_context>Ours</hook_context>"}}}]
    return [
        {"sessionId": "s1", "projectHash": "0", "kind": "main"},
        said("0", "user", [{"text": "<session_context>\nToday\n</session_context>"}]),
        said("1", "user", [{"text": "构建"}, {"text": "<hook_context>Ours</hook_context>"}]),
        {"$set": {"lastUpdated": TIME}},
        said("2", "gemini", "Looking.", thoughts=[{"description": "Hidden"}]),
        said("2", "gemini", "Looking.", toolCalls=[call]),
        said("2", "gemini", "Looking.", toolCalls=[call | {"status": "success", "result": result}]),
        said("3", "user", result),
        said("4", "user", [{"text": "Please continue."}]),
        said("5", "gemini", "Built."),
        said("6", "user", [{"text": "Deploy"}, {"text": "\n--- Content from referenced files ---"}, {"text": "File"}]),
        said("7", "info", "Request cancelled."),
        {"$rewindTo": "6"},
        said("8", "user", [{"text": "<state_snapshot>Summary</state_snapshot>"}]),
        said("9", "gemini", [{"text": "Got it."}]),
        said("10", "user", [{"text": "构建"}]),
        said("11", "gemini", [{"text": "Built."}]),
        said("12", "user", "Test"),
        said("13", "error", "Quota"),
        said("14", "user", "Bye"),
        said("15", "gemini", "Bye."),
    ]


def copilot_rows(project):
    call = {"toolCallId": "c1", "name": "bash", "arguments": {"command": "make"}}
    output = 'No rule\n<shellId: 0 completed with exit code 2>\n\nTool "bash" succeeded. Additional guidance from '
    rows = [
        ("session.start", {"sessionId": "s1", "context": {"cwd": str(project)}}),
        ("user.message", {"content": "构建", "transformedContent": "构建 Ours"}),
        ("assistant.message", {"content": "Looking.", "reasoningText": "Hidden", "toolRequests": [call]}),
        ("user.message", {"content": "Ours", "source": "skill-build"}),
        ("assistant.message", {"content": "A subagent's", "parentToolCallId": "c0"}),
        (
            "tool.execution_complete",
            {"toolCallId": "c1", "success": True, "result": {"content": f"{output}postToolUse"}},
        ),
        ("assistant.message", {"content": "Built."}),
        ("user.message", {"content": "Deploy"}),
        ("abort", {}),
        ("session.compaction_complete", {"success": True, "summaryContent": "Summary"}),
        ("user.message", {"content": "Test"}),
        ("session.error", {"message": "Quota"}),
        ("user.message", {"content": "Bye"}),
        ("assistant.message", {"content": "Bye."}),
    ]
    return [{"type": kind, "data": data, "id": str(at), "timestamp": TIME} for at, (kind, data) in enumerate(rows)]


def opencode_rows():
    def text(words, **more):
        return {"type": "text", "text": words, **more}

    user, reply = {"role": "user"}, {"role": "assistant", "time": {"created": 1, "completed": 2}}
    state = {"status": "completed", "input": {"command": "make"}, "metadata": {"exit": 2}}
    call = {
        "type": "tool",
        "tool": "bash",
        "callID": "c1",
        "state": state | {"output": "No rule\n<memoryhub>Ours</memoryhub>"},
    }
    return [
        (user, [text("构建"), text("Ours", synthetic=True)]),
        (reply | {"finish": "tool-calls"}, [{"type": "reasoning", "text": "Hidden"}, text("Looking."), call]),
        (reply | {"finish": "stop"}, [text("Built.")]),
        (user, [text("Deploy")]),
        (reply | {"error": {"name": "MessageAbortedError"}}, []),
        (user, [{"type": "compaction"}]),
        (reply | {"summary": True, "finish": "stop"}, [text("Summary")]),
        (user, [text("Test")]),
        (reply | {"error": {"name": "APIError"}}, []),
        (user, [text("Bye")]),
        (reply | {"finish": "stop"}, [text("Bye.")]),
    ]


class History:
    """A session in the host's own place, written row by row."""

    def __init__(self, host, project):
        self.host, self.project, self.written = host, project, 0
        self.root = HOSTS[host].history(HOSTS[host])
        self.rows = {"gemini": gemini_rows(), "copilot": copilot_rows(project), "opencode": opencode_rows()}[host]
        self.path = self.root / {"gemini": "shop/chats/session-1.jsonl", "copilot": "s1/events.jsonl"}.get(host, "")
        self.path.parent.mkdir(parents=True)
        if host == "gemini":
            (self.root / "shop/.project_root").write_text(str(project), "utf-8")
        if host == "opencode":
            self.sql("CREATE TABLE session (id, directory, parent_id, time_created)")
            self.sql("CREATE TABLE message (id, session_id, time_created, data)")
            self.sql("CREATE TABLE part (id, message_id, data)")
            self.sql("INSERT INTO session VALUES ('s1', ?, NULL, 0)", str(project))

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(statement, values)

    def write(self, count=99):
        for row in self.rows[self.written : self.written + count]:
            self.written += 1
            if self.host != "opencode":
                with self.path.open("a", encoding="utf-8") as file:
                    print(json.dumps(row, ensure_ascii=False), file=file)
                continue
            key = f"msg_{99 - self.written}"  # as when the clock in the ids has wrapped round
            self.sql("INSERT INTO message VALUES (?, 's1', ?, ?)", key, self.written, json.dumps(row[0]))
            for number, part in enumerate(row[1]):
                self.sql("INSERT INTO part VALUES (?, ?, ?)", number, key, json.dumps(part))

    def hook(self, moment):
        name = {"gemini": ("BeforeAgent", "AfterAgent"), "copilot": ("userPromptSubmitted", "agentStop")}
        fields = {"session_id": "s1", "sessionId": "s1", "cwd": str(self.project), "transcript_path": str(self.path)}
        return run_hook(self.host, name.get(self.host, ("prompt", "stop"))[moment == "stop"], fields)


EACH = pytest.mark.parametrize("host", ["gemini", "copilot", "opencode"])


def check(server, project):
    turns = server.items("turns", cwd=project, session="s1")
    assert [(turn["user"], turn["assistant"], turn["outcome"]) for turn in turns] == TURNS
    assert [tool["ok"] for tool in turns[0]["tools"]] == [False]


@EACH
def test_a_history_is_imported(host, project, run, api):
    history = History(host, project)
    history.write()
    run("import", history.root)
    check(api, project)
    assert Event.objects.get(kind="tool_result").text == "No rule"
    assert not Event.objects.filter(text__regex="Ours|Hidden|Summary|subagent").exists()


@EACH
def test_a_history_that_hooks_send_in_pieces_gives_the_same_turns(host, project, run, hub):
    run("connect", host, "--url", hub.url, "--token", hub.token)
    history = History(host, project)
    while history.written < len(history.rows):
        history.write(2)
        history.hook("prompt")
    history.hook("stop")
    check(hub, project)
    [cursor] = (HOSTS[host].folder / "cursors").iterdir()
    assert json.loads(cursor.read_bytes())["position"]["compactions"] == 1


def test_opencodes_reply_is_not_read_while_it_is_being_written(project, run, api):
    history = History("opencode", project)
    history.write()
    history.sql("UPDATE message SET data = json_remove(data, '$.time.completed') WHERE time_created IN (2, 11)")
    history.sql("UPDATE part SET data = replace(data, 'Bye.', 'By') WHERE message_id = 'msg_88'")
    run("import", history.root)
    history.sql("UPDATE message SET data = json_set(data, '$.time.completed', 3) WHERE time_created = 11")
    history.sql("UPDATE part SET data = replace(data, 'By', 'Bye.') WHERE message_id = 'msg_88'")
    run("import", history.root)
    check(api, project)


def test_geminis_older_chats_are_found_by_the_hash_of_their_folder(project, run, api):
    home = HOSTS["gemini"].home
    chat = home / "tmp" / sha256(str(project).encode()).hexdigest() / "chats/session-1.json"
    chat.parent.mkdir(parents=True)
    header, *rows = gemini_rows()
    messages = [*{row["id"]: row for row in rows if "id" in row}.values()]
    chat.write_text("\ufeff" + json.dumps(header | {"messages": messages}, indent=2), "utf-8", newline="\r\n")
    with pytest.raises(CommandError):  # nothing names its folder yet
        run("import", home / "tmp")
    (home / "projects.json").write_text(json.dumps({"projects": {str(project): "shop"}}))
    run("import", home / "tmp")
    check(api, project)


@pytest.mark.parametrize("name", ["chats/session-1.json", "opencode.db"])
@pytest.mark.parametrize("content", ["", "[]", "{ torn"])
def test_a_damaged_store_is_named(name, content, tmp_path, run, api):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(content)
    with pytest.raises(CommandError):
        run("import", path, stderr=(errors := io.StringIO()))
    assert path.name in errors.getvalue()


@pytest.mark.parametrize("host", ["gemini", "copilot"])
def test_the_rules_come_again_after_a_compaction_that_only_the_transcript_tells_of(host, project, run, hub):
    ok(hub.post("lessons", {"cwd": str(project), "text": "Never log card numbers."}))
    run("connect", host, "--url", hub.url, "--token", hub.token)
    history = History(host, project)
    eventually(lambda: "card numbers" in str(history.hook("prompt")))
    assert "card numbers" not in str(history.hook("prompt"))
    history.write()
    history.hook("stop")
    eventually(lambda: "card numbers" in str(history.hook("prompt")), 30)
