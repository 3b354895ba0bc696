"""Knowing the turns in which an agent answers our own tasks, so that nothing is learned from them. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memoryhub.journal.events import Kind, NewEvent

TASK_MARK = "[memoryhub task "  # then its number and "]"
GUARD_MARK = "[memoryhub guard]"  # opens what a guard tells an agent, which hosts put into the call's result

_TASK = re.compile(re.escape(TASK_MARK) + r"\d+\]")
_TOOL = re.compile(r"(?:^|[\W_])learn_(?:next|submit)$")
_HANDS_OVER = re.compile(r"skill|task|agent", re.IGNORECASE)
_NAMES_THE_WORK = re.compile(r"learn-from-my-sessions|\blearn_next\b.*\blearn_submit\b", re.DOTALL)
_REQUEST = re.compile(
    r"\s*(?:[/$](?:\w+:)?learn-from-my-sessions\b.*|learn from my sessions\W*|从我的会话中学习\W*)",
    re.IGNORECASE | re.DOTALL,
)
_HEAD_CHARS = 2000


def marked(events: Sequence[NewEvent]) -> Iterator[NewEvent]:
    """Tasks and replies also lose their text: it is that of other sessions, and would outlive forgetting them."""
    calls = {each.call_id for each in events if each.kind == Kind.TOOL_CALL and _TOOL.search(each.name)}
    for event in events:
        meta = event.meta | {"learning": True}
        if _carries_a_task(event, calls):
            yield replace(event, text="", size=event.size or len(event.text), meta=meta)
        else:
            yield replace(event, meta=meta) if _starts_the_work(event) else event


def _carries_a_task(event: NewEvent, calls: set[str]) -> bool:
    """A result may come apart from its call, or through a shell."""
    if event.kind == Kind.TOOL_RESULT:
        return event.call_id in calls or bool(_TASK.search(event.text[:_HEAD_CHARS]))
    return event.kind == Kind.TOOL_CALL and bool(_TOOL.search(event.name))


def _starts_the_work(event: NewEvent) -> bool:
    """The user asks for it, or the agent opens the skill or hands it to a subagent."""
    if event.kind == Kind.TOOL_CALL:
        return bool(_HANDS_OVER.search(event.name) and _NAMES_THE_WORK.search(event.text[:_HEAD_CHARS]))
    return event.kind in (Kind.USER, Kind.TURN_START) and bool(_REQUEST.fullmatch(event.text))
