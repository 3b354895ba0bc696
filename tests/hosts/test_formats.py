import copy
import json
import random
from pathlib import Path

import pytest

from memoryhub.errors import Invalid
from memoryhub.hosts.formats import read_events
from memoryhub.journal.events import Conversation, Kind

DATA = Path(__file__).parent / "data"


def rows_of(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


def read(rows):
    return read_events(Conversation("", ""), rows)


def of_kind(session, kind):
    return [event for event in session.events if event.kind is kind]


def prompts(session):
    return [event.text for event in of_kind(session, Kind.USER)]


def outcomes(session):
    return list({event.turn: event.name for event in of_kind(session, Kind.TURN_END)}.values())


def test_the_three_dsh_formats_tell_the_same_conversation():
    sessions = [read(rows_of(f"dsh/en-conventions.v{version}.jsonl")) for version in (0, 3, 4)]
    assert prompts(sessions[0]) == prompts(sessions[1]) == prompts(sessions[2])
    for session in sessions:
        assert (session.host, session.id, session.cwd) == ("dsh", "session-en-conventions", "/tmp/demo/shop-api")
        assert outcomes(session) == ["completed"] * 5
        calls, results = of_kind(session, Kind.TOOL_CALL), of_kind(session, Kind.TOOL_RESULT)
        assert [call.call_id for call in calls] == [result.call_id for result in results]
        assert [result.ok for result in results] == [False, True, True, True, True, True]
        assert not any("Run the tests and read the code." in event.text for event in session.events)


def test_dsh_outcomes():
    assert outcomes(read(rows_of("dsh/failed-aborted.v4.jsonl"))) == ["completed", "failed", "interrupted", "completed"]


def test_a_subagents_task_is_not_human_text():
    rows = rows_of("dsh/subagent-compaction-child.v4.jsonl")
    assert read(rows).parent == "session-subagent-compaction"
    for piece in rows, rows[1:]:
        assert not prompts(read(piece))
        assert len(of_kind(read(piece), Kind.TASK)) == 1


def test_a_replacement_lists_what_it_hides_even_when_packed():
    row = next(row for row in rows_of("dsh/stepwise.v4.jsonl") if isinstance(row.get("surfaceOp"), dict))
    [event] = read([row | {"sourceEventSeqs": [3, [14, 16]]}]).events
    assert (event.kind, event.name, event.meta) == (Kind.REPLACEMENT, "plugin:memoryhub", {"replaces": [3, 14, 15, 16]})
    with pytest.raises(Invalid, match="too many"):
        read([row | {"sourceEventSeqs": [[0, 2_000_000_000]]}])


def test_a_dsh_piece_never_guesses_a_wrong_turn():
    rows = rows_of("dsh/en-conventions.v4.jsonl")
    turns = {event.seq: event.turn for event in read(rows).events}
    chance = random.Random(1)
    for _ in range(50):
        for event in read(chance.sample(rows, 40)).events:
            assert event.turn in (None, turns[event.seq])


@pytest.mark.parametrize(
    ("row", "field"),
    [
        ({"type": "turn/start", "data": {"turn": 1}}, "events[0].seq"),
        ({"type": "turn/start", "seq": True, "data": {"turn": 1}}, "events[0].seq"),
        ({"type": "turn/start", "seq": 1, "data": {}}, "events[0].data.turn"),
        ({"type": "turn/start", "seq": 1, "time": "noon", "data": {"turn": 1}}, "events[0].time"),
        ({"type": "user/message", "seq": 1, "data": {"content": [7]}}, "events[0].data.content[0]"),
        ({"seq": 1}, "events[0].type"),
        ("text", "events[0]"),
    ],
)
def test_a_malformed_event_is_named(row, field):
    with pytest.raises(Invalid) as refusal:
        read([row])
    assert str(refusal.value).startswith(f"{field} ")


@pytest.mark.parametrize("name", ["dsh/stepwise.v4.jsonl", "transcripts/claude-code.jsonl", "transcripts/codex.jsonl"])
def test_any_wrong_value_is_read_or_refused(name):
    chance, rows, refused = random.Random(2), rows_of(name), 0
    for _ in range(400):
        index = chance.randrange(len(rows))
        node = changed = copy.deepcopy(rows[index])
        while True:
            key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (node[key] and isinstance(node[key], dict | list)) or chance.random() < 0.3:
                break
            node = node[key]
        node[key] = chance.choice([None, -1, 1e300, "\ud800", [], [[1]], {}, {"type": []}, True])
        try:
            read([*rows[:index], changed, *rows[index + 1 :]])
        except Invalid:
            refused += 1
    assert 0 < refused < 400


def test_the_claude_code_sample():
    session = read(rows_of("transcripts/claude-code.jsonl"))
    assert (session.host, session.cwd) == ("claude-code", "/srv/shop")
    assert prompts(session)[1:3] == [
        "The badge in this screenshot covers the price. Rebuild the styles.",
        "/audit list unused shipping functions",
    ]
    assert outcomes(session) == ["completed", "interrupted", "completed", "completed"]
    assert [call.name for call in of_kind(session, Kind.TOOL_CALL)] == ["Grep", "Read", "Bash", "Task"]
    assert not any("DECOY" in event.text or "iVBOR" in event.text for event in session.events)


def test_the_codex_sample():
    session = read(rows_of("transcripts/codex.jsonl"))
    assert (session.host, session.cwd) == ("codex", "D:\\work\\shop")
    assert prompts(session)[1:3] == [
        "The warehouse chart in this picture has no legend. Add one.",
        "盘点任务为什么每晚跑两次？",
    ]
    assert outcomes(session) == ["completed", "interrupted", "completed", "failed"]
    assert {r.call_id: r.ok for r in of_kind(session, Kind.TOOL_RESULT)} == {
        "c1": True,
        "c2": True,
        "c4": False,
        "c5": True,
    }
    assert not any("DECOY" in event.text or "iVBOR" in event.text for event in session.events)


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_transcript_must_be_sent_from_its_start(name):
    with pytest.raises(Invalid, match="from its first line"):
        read(rows_of(f"transcripts/{name}.jsonl")[6:])


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_compaction_is_marked(name):
    assert [event.name for event in read(rows_of(f"transcripts/{name}.jsonl")).events].count("compaction") == 1


def claude(role, content, **extra):
    return {"type": role, "message": {"role": role, "content": content}, **extra}


def test_claude_code_keeps_only_what_a_person_typed():
    first = claude("user", "<ide_opened_file>a.py</ide_opened_file>What does <system-reminder> mean?", uuid="u1")
    session = read(
        [
            first,
            {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Be brief."}},
            claude("assistant", "A tag."),
            claude("user", "<bash-input>ls</bash-input>"),
            claude("user", "<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>"),
            claude("user", "<task-notification>done</task-notification>"),
            claude("user", "The task finished.", origin={"kind": "task-notification"}),
            first,
            claude("user", "Again"),
            claude("assistant", "API Error: 529", isApiErrorMessage=True),
        ]
    )
    assert prompts(session) == ["What does <system-reminder> mean?", "Be brief.", "Again"]
    assert outcomes(session) == ["completed", "failed"]


def test_a_reply_to_the_users_own_shell_command_is_a_turn_of_its_own():
    shell = [claude("user", "<bash-input>make</bash-input>"), claude("user", "<bash-stdout>Error 2</bash-stdout>")]
    first = [claude("user", "Why slow?"), claude("assistant", "No index.")]
    session = read([*first, *shell, claude("assistant", "A header is missing."), *shell])
    assert prompts(session) == ["Why slow?", "!make"]
    assert [event.turn for event in of_kind(session, Kind.ASSISTANT)] == [1, 2]


def test_pasted_text_loses_its_wrapper():
    pasted = '\n\n<pasted_content id="4a7a">\nKeyError: sku\n</pasted_content id="4a7a">\nWhy?'
    assert prompts(read([claude("user", pasted)])) == ["KeyError: sku\n\nWhy?"]


def test_a_branch_does_not_repeat_the_turns_of_its_origin():
    copied = {"sessionId": "branch", "cwd": "/a", "forkedFrom": {"sessionId": "origin"}}
    own = [claude("user", "New", cwd="/a/src"), claude("assistant", "New answer")]
    session = read([claude("user", "Old", **copied), claude("assistant", "Old answer", **copied), *own])
    assert (session.id, session.cwd, prompts(session), outcomes(session)) == ("branch", "/a", ["New"], ["completed"])


def codex(kind, **payload):
    return {"type": "event_msg", "payload": {"type": kind, **payload}}


def said(role, text, kinds=None):
    content = [{"type": "input_text", "text": text}]
    marks = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": kinds}}
    return {"type": "response_item", "payload": {"type": "message", "role": role, "content": content, **marks}}


def test_codex_counts_each_prompt_once_whichever_copy_comes_first():
    session = read(
        [
            {"type": "session_meta", "payload": {"id": "s", "cwd": "/a"}},
            *(codex("user_message", message="go on"), said("user", "go on"), said("assistant", "One.")),
            *(said("user", "go on"), codex("user_message", message="go on"), said("assistant", "Two.")),
            said("user", "<skill>\n<name>x</name>\n</skill>"),
            said("user", "A plain notice.", kinds=["environments.environment_context"]),
            *(said("user", "<div>why</div>"), codex("user_message", message="<div>why</div>")),
            said("assistant", "Three."),
        ]
    )
    assert prompts(session) == ["go on", "go on", "<div>why</div>"]
    assert outcomes(session) == ["completed"] * 3


@pytest.mark.parametrize("mid_turn", [False, True])
def test_a_codex_compaction_summary_is_no_answer(mid_turn):
    compacted = {"type": "compacted", "payload": {"message": "Another model wrote this summary:\nSo far: DECOY"}}
    compaction = [said("assistant", "So far: DECOY\n"), codex("token_count"), compacted]
    answer = [said("assistant", "No index."), codex("task_complete")]
    rest = [*compaction, *answer] if mid_turn else [*answer, codex("task_started"), *compaction, codex("task_complete")]
    header = {"type": "session_meta", "payload": {"id": "s", "cwd": "/a"}}
    session = read([header, codex("task_started"), said("user", "Why slow?"), *rest])
    assert [event.text for event in of_kind(session, Kind.ASSISTANT)] == ["No index."]
    assert outcomes(session) == ["completed"]


def test_an_answer_stays_if_the_compaction_after_it_has_no_summary():
    rows = [said("user", "Why slow?"), said("assistant", "No index."), {"type": "compacted", "payload": {}}]
    session = read([{"type": "session_meta", "payload": {"id": "s", "cwd": "/a"}}, *rows])
    assert [event.text for event in of_kind(session, Kind.ASSISTANT)] == ["No index."]


def test_events_of_an_unknown_format_are_refused(api):
    body = {"session": {"id": "s", "cwd": "/a", "host": "mine"}, "events": [{"type": "message", "text": "Hello"}]}
    answer = api.post("ingest", body)
    assert answer.status_code == 422
    assert "no known format" in answer.json()["error"]
    assert not api.items("workspaces")
