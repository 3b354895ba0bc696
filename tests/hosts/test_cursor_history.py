"""Cursor's stores, invented after what others have written of them. Cursor itself was not run."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError

from memoryhub.hosts import editors
from memoryhub.hosts.importing import finding
from memoryhub.journal.models import Event, Session, Turn
from tests.support.histories import prompts, save

pytestmark = pytest.mark.django_db
START = 1_784_278_800_000
FAILED = {
    "name": "run_terminal_cmd",
    "status": "completed",
    "rawArgs": '{"command": "make"}',
    "result": json.dumps({"output": "no rule to make", "exitCodeV2": 2}),
}
BUBBLES = [
    {"bubbleId": "z", "type": 1, "text": "Build it."},
    {"bubbleId": "y", "type": 2, "text": "", "thinking": {"text": "DECOY"}},
    {"bubbleId": "x", "type": 2, "toolFormerData": FAILED},
    {"bubbleId": "w", "type": 2, "text": "There is no Makefile."},
]


def database(path, **tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, values in tables.items():
            connection.execute(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
            rows = [(key, json.dumps(value) if isinstance(value, dict) else value) for key, value in values.items()]
            connection.executemany(f"INSERT INTO {name} VALUES (?, ?)", rows)
    return path


def composer(id, bubbles, start=START, **more):
    headers = [{"bubbleId": bubble["bubbleId"]} for bubble in bubbles]
    values = {f"bubbleId:{id}:{each['bubbleId']}": each | {"timestamp": START} for each in reversed(bubbles)}
    return values | {f"composerData:{id}": {"createdAt": start, "fullConversationHeadersOnly": headers, **more}}


def transcript(*said):
    rows = []
    for prompt in said:
        asked = f"<timestamp>Sunday, Jul 26, 2026, 1:06 PM (UTC+3)</timestamp>\n<user_query>\n{prompt}\n</user_query>"
        call = {"type": "tool_use", "name": "Shell", "input": {"command": "make"}}
        rows += [
            {"role": "user", "message": {"content": [{"type": "text", "text": f"<rules>DECOY</rules>{asked}"}]}},
            {"role": "assistant", "message": {"content": [{"type": "text", "text": "[REDACTED]"}, call]}},
            {"role": "assistant", "message": {"content": [{"type": "text", "text": "Built.\n\n[REDACTED]"}]}},
            {"type": "turn_ended", "status": "success"},
        ]
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def user(user_home, monkeypatch):
    monkeypatch.setattr(editors, "user_folder", lambda editor: user_home / editor / "User")
    monkeypatch.delenv("CURSOR_CONFIG_DIR", raising=False)
    return editors.user_folder("Cursor")


@pytest.fixture
def store(user):
    return lambda values, **more: database(user / "globalStorage/state.vscdb", cursorDiskKV=values, **more)


def cli_path(user_home, project):
    name = re.sub("[^A-Za-z0-9]+", "-", str(project)).strip("-")
    return user_home / f".cursor/projects/{name}/agent-transcripts/chat/chat.jsonl"


@pytest.mark.parametrize("named_by", ["window", "header", "bubble", "inline"])
def test_an_editors_chat_reaches_its_project(named_by, store, user, run):
    values, more, folder = composer("chat", BUBBLES), {}, "d:/工作/shop"
    if named_by == "window":
        save(user / "workspaceStorage/1/workspace.json", '{"folder": "file:///d%3A/%E5%B7%A5%E4%BD%9C/shop"}')
        listed = {"composer.composerData": {"allComposers": [{"composerId": "chat"}]}}
        database(user / "workspaceStorage/1/state.vscdb", ItemTable=listed)
    elif named_by == "header":
        header = {"composerId": "chat", "workspaceIdentifier": {"uri": {"fsPath": folder}}}
        more = {"ItemTable": {"composer.composerHeaders": {"allComposers": [header]}}}
    elif named_by == "bubble":
        values["bubbleId:chat:z"]["workspaceProjectDir"] = folder
    else:
        values = {"composerData:chat": {"createdAt": START, "conversation": BUBBLES, "workspaceProjectDir": folder}}
    taken_back = {"bubbleId:chat:old": {"type": 1, "text": "DECOY"}}
    path = store(values | taken_back | {"composerData:null": None, "composerData:torn": b'{"a'}, **more)
    before = path.read_bytes()
    assert "sessions 1, turns 1." in run("import", user)
    turn = Turn.objects.get()
    assert (turn.question, turn.answer, turn.session.cwd) == ("Build it.", "There is no Makefile.", folder)
    assert [(tool["arguments"], tool["ok"]) for tool in turn.tools] == [('{"command": "make"}', False)]
    assert turn.time.timestamp() * 1000 == START
    assert not Event.objects.filter(text__contains="DECOY").exists()
    assert path.read_bytes() == before


def test_a_duplicated_chat_adds_its_own_turns_and_one_with_no_folder_is_named(store, run):
    more = [{"bubbleId": "v", "type": 1, "text": "Write one."}, {"bubbleId": "u", "type": 2, "text": "Done."}]
    place = {"workspaceProjectDir": "/no-such-folder/shop"}
    copy = composer("a-copy", BUBBLES + more, START + 9, **place)
    path = store(composer("first", BUBBLES, **place) | copy | composer("loose", more))
    assert "name no folder: 1." in run("import", path)
    assert prompts() == {"first": ["Build it."], "a-copy": ["Write one."]}


@pytest.mark.parametrize("noted", [True, False])
def test_a_cli_transcript_reaches_its_project(noted, user, user_home, project, run):
    (folder := project / "my app.v2").mkdir()
    save(cli_path(user_home, "gone" if noted else folder), transcript("Build it."))
    if noted:
        save(user_home / ".cursor/chats/0a1b/chat/meta.json", json.dumps({"cwd": str(folder)}))
    run("import", user_home / ".cursor")
    turn = Turn.objects.get()
    assert (turn.question, turn.answer, turn.outcome, len(turn.tools)) == ("Build it.", "Built.", "completed", 1)
    assert (turn.session.key, turn.session.cwd, f"{turn.time:%F %R}") == ("chat", str(folder), "2026-07-26 10:06")


def test_a_chat_in_both_stores_is_found_and_stored_once(store, user_home, project, run):
    log = save(cli_path(user_home, project), transcript("Build it.", "Again."))
    path = store(composer("chat", BUBBLES, workspaceProjectDir=str(project)))
    [history] = [each for each in finding.histories() if each.host]
    assert (history.title, history.files) == ("Cursor", [path, log])
    run("import", *history.files)
    assert [turn.answer for turn in Turn.objects.order_by("number")] == ["There is no Makefile.", "Built."]
    assert Session.objects.get().host == "cursor"


def test_a_damaged_database_is_named(run, tmp_path):
    with pytest.raises(CommandError, match="could not be imported: 1"):
        run("import", save(tmp_path / "state.vscdb", "not a database " * 100))
