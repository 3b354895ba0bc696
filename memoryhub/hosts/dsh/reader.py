"""dsh session logs, formats v0, v3 and v4. dsh numbers its own events, so any piece can be read alone."""

import re
from collections.abc import Iterable
from typing import Any

from memoryhub.errors import Invalid
from memoryhub.hosts.reader import Reader
from memoryhub.hosts.rows import LARGEST_NUMBER, Row
from memoryhub.journal.events import Conversation, Kind, NewEvent, Outcome
from memoryhub.phrases import phrase

REPLACED_SEQS = 100_000

MESSAGES = {"user/message", "system/message", "assistant/message", "tool/result"}
KEPT = MESSAGES | {"turn/start", "turn/end", "tool/call"}
OUTCOMES = {"completed": Outcome.COMPLETED, "error": Outcome.FAILED, "blocked": Outcome.FAILED}
# A failing shell command is no error to dsh: only its last line tells.
FAILED_COMMAND = re.compile(r"\[exit code: -?[1-9]\d*\]\s*\Z")


class DshReader(Reader):
    host = "dsh"
    is_renumbered = True  # when it migrates a log

    @staticmethod
    def recognises(row: Row) -> bool:
        kind = row.text("type")
        return "/" in kind or (kind == "session" and "version" in row.values)

    @staticmethod
    def edition(header: Row) -> tuple[tuple[str, str], int] | None:
        if header.get("type") != "session":
            return None
        return (header.text("id"), header.text("cwd")), header.number("version")

    def read(self, rows: Iterable[Row], skipped: list[str] | None = None) -> Conversation:
        return _read(self.session, rows)


def _read(session: Conversation, rows: Iterable[Row]) -> Conversation:
    open_turn, next_seq, room = None, None, REPLACED_SEQS * 10
    seed_end = 0  # a fork's events before this seq are copies of its parent's
    for row in rows:
        kind = row.text("type")
        if not kind:
            raise Invalid(phrase("%(field)s is missing.", field=f"{row.path}.type"))
        if kind == "session":
            _read_header(session, row)
        session.is_subagent |= kind == "subagent/descriptor"
        if kind == "session/end-seed" and row.child("data").get("inherited"):
            seed_end = max(seed_end, row.number("seq"))
        # Past a gap, another turn may have begun.
        if row.get("seq") != next_seq:
            open_turn = None
        next_seq = row.get("seq") + 1 if isinstance(row.get("seq"), int) else None
        if kind not in KEPT:
            continue
        event = _read_event(row, room)
        if row.get("inherited"):  # our plugin's mark
            seed_end = max(seed_end, event.seq + 1)
        room -= len(event.meta.get("replaces", ()))
        if event.turn is None:
            event.turn = open_turn
        open_turn = None if event.kind is Kind.TURN_END else event.turn
        session.events.append(event)
    for event in session.events:
        if session.is_subagent and event.kind is Kind.USER:
            event.kind = Kind.TASK
        if event.seq < seed_end:
            event.meta["inherited"] = True
    return session


def _read_header(session: Conversation, header: Row) -> None:
    session.id = session.id or header.text("id")
    session.cwd = session.cwd or header.text("cwd")
    if header.get("origin") == "subagent":
        session.is_subagent = True
        session.parent = session.parent or header.text("parentSession")


def _read_event(row: Row, room: int) -> NewEvent:
    kind, seq = row.text("type"), row.number("seq")
    data = Row(row.get("data"), f"{row.path}.data")
    turn = data.number("turn") if kind.startswith("turn/") else data.optional_number("turn")
    event = NewEvent(seq, Kind.TURN_START, turn, data.optional_number("step"), row.time("time"))
    message = data if kind == "user/message" else data.child("message")
    if kind == "turn/end":
        event.kind = Kind.TURN_END
        event.name = OUTCOMES.get(data.child("reason").text("kind") or "completed", Outcome.INTERRUPTED)
    elif kind == "tool/call":
        event.kind, event.text = Kind.TOOL_CALL, data.json_text("arguments")
        event.name, event.call_id = data.text("name"), data.text("callId")
    elif kind == "tool/result":
        _read_result(event, message)
    elif kind == "assistant/message":
        _read_reply(event, message)
    elif kind in MESSAGES:
        _read_input(event, message, may_be_human=kind == "user/message")
    if kind in MESSAGES and kind != "system/message" and isinstance(row.get("surfaceOp"), dict):
        event.kind, event.name = Kind.REPLACEMENT, _source(message)
        event.text = event.text or "\n".join(message.texts())
        event.meta = {"replaces": _replaced_seqs(row, min(room, REPLACED_SEQS))}
    return event


def _source(message: Row) -> str:
    source = message.child("source")
    kind = source.text("kind")
    return f"plugin:{source.text('plugin')}" if kind == "plugin" else kind


def _read_input(event: NewEvent, message: Row, *, may_be_human: bool) -> None:
    text, source = "\n".join(message.texts()), _source(message)
    if may_be_human and source == "user":
        event.kind, event.text = Kind.USER, text
    else:
        # Our plugin sends the size of injected text in place of the text.
        event.kind, event.name, event.size = Kind.INJECTED, source, message.optional_number("size") or len(text)


def _read_reply(event: NewEvent, message: Row) -> None:
    blocks = message.blocks()
    reasoning = [block for block in blocks if block.get("type") == "reasoning"]
    event.kind, event.text = Kind.ASSISTANT, "\n".join(message.texts())
    event.meta = {
        "calls": [block.text("id") for block in blocks if block.get("type") == "tool-call"],
        "reasoning": sum(block.optional_number("size") or len(block.text("text")) for block in reasoning),
    }


def _read_result(event: NewEvent, message: Row) -> None:
    # Before v4 the result is a block inside the message.
    result = next((block for block in message.blocks() if block.get("type") == "tool-result"), message)
    event.kind, event.text = Kind.TOOL_RESULT, "\n".join(result.texts())
    event.call_id = result.text("toolCallId") or message.child("source").text("callId")
    event.ok = not result.get("isError") and not FAILED_COMMAND.search(event.text[-40:])
    event.size = message.optional_number("size")


def _replaced_seqs(row: Row, most: int) -> list[int]:
    """On disk a run of seqs may be packed as [first, last]."""
    field, listed = f"{row.path}.sourceEventSeqs", row.get("sourceEventSeqs") or []
    seqs: list[int] = []
    for item in listed if isinstance(listed, list) else [None]:
        run: list[Any] = item if isinstance(item, list) else [item, item]
        if len(run) != 2 or not all(type(end) is int and 0 <= end <= LARGEST_NUMBER for end in run):
            raise Invalid(phrase("%(field)s must list seqs or [first, last] pairs.", field=field))
        if len(seqs) + run[1] - run[0] >= most:
            raise Invalid(phrase("%(field)s names too many events. Send the log in smaller pieces.", field=field))
        seqs.extend(range(run[0], run[1] + 1))
    return seqs
