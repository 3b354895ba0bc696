"""From a turn's events to its question, answer and tool calls. Pure."""

from collections.abc import Sequence
from typing import Any

from memoryhub.journal.events import Kind, Outcome
from memoryhub.journal.inserting import AnyEvent
from memoryhub.text.cleaning import cut_middle

ARGUMENT_CHARS = 4000


def assemble(events: Sequence[AnyEvent], *, superseded: bool) -> dict[str, Any]:
    """Turn's fields, from its events in order. `superseded`: the next turn has begun, so this one is over."""
    start = {"time": events[0].time, "mark": next((each.meta["mark"] for each in events if "mark" in each.meta), "")}
    if any(event.meta.get("learning") for event in events):
        return {"user_messages": [], "answer": "", "tools": [], "outcome": Outcome.LEARNING, **start}
    outcome = Outcome.INTERRUPTED.value if superseded else Outcome.OPEN.value
    messages: list[str] = []
    answer: list[str] = []
    tools: list[dict[str, Any]] = []
    reported = {Kind.TURN_START.value: "", Kind.TURN_END.value: ""}  # by a hook, whose transcript may lag
    results = {event.call_id: event for event in events if event.kind == Kind.TOOL_RESULT}
    for event in events:
        if event.kind in reported and event.text.strip():
            reported[event.kind] = event.text.strip()
        if event.kind == Kind.USER and event.text.strip():
            messages.append(event.text)
        elif event.kind == Kind.ASSISTANT and event.meta.get("calls"):
            answer.clear()
        elif event.kind == Kind.ASSISTANT and event.text.strip() and not event.meta.get("progress"):
            answer.append(event.text)
        elif event.kind == Kind.TOOL_CALL:
            answer.clear()
            tools.append(_tool(event, results.get(event.call_id)))
        elif event.kind == Kind.TURN_END:
            outcome = event.name or Outcome.COMPLETED.value
    last_line = reported[Kind.TURN_END].rpartition("\n")[2]
    if last_line and not any(event.kind == Kind.ASSISTANT and last_line in event.text for event in events):
        answer = [reported[Kind.TURN_END]]
    return {
        "user_messages": messages or list(filter(None, [reported[Kind.TURN_START]])),
        "answer": "\n\n".join(answer),
        "tools": tools,
        "outcome": outcome,
        **start,
    }


def infer_turn(before: tuple[str, int] | None, after: tuple[str, int] | None) -> int | None:
    """The turn of an event that names none, from the kind and turn of the nearest events that do."""
    if after is None:
        return None
    kind, turn = after
    if before is None:
        return turn if kind != Kind.TURN_START and turn <= 1 else None
    if before[1] == turn:
        return turn
    ended, begins = before[0] == Kind.TURN_END, kind == Kind.TURN_START
    if turn == before[1] + 1 and ended != begins:
        return turn if ended else before[1]
    return None  # a piece in between is still missing


def _tool(call: AnyEvent, result: AnyEvent | None) -> dict[str, Any]:
    return {
        "seq": call.seq,
        "name": call.name,
        "arguments": cut_middle(call.text, ARGUMENT_CHARS),
        "ok": result.ok if result else None,
        "result_seq": result.seq if result else None,
    }
