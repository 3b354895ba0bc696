"""The one vocabulary into which every host's format is read."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

TURN_SEQS = 100_000  # the seqs that each turn has, where a host numbers nothing itself


class Kind(StrEnum):
    TURN_START = "turn_start"  # `text`: the prompt as a hook reported it, if one did
    TURN_END = "turn_end"  # `name` is the Outcome, and the last end counts; `text`: the answer as a hook reported it
    USER = "user"  # typed by a person
    TASK = "task"  # what a parent agent asked of a subagent
    INJECTED = "injected"  # added by the host or a plugin: `name` is the source; only its `size` is kept
    ASSISTANT = "assistant"  # `meta`: "calls" (ids), "reasoning" (its size), "progress" (true if never the answer)
    TOOL_CALL = "tool_call"  # `name`, `call_id`; `text` is the arguments, as JSON where the host gives JSON
    TOOL_RESULT = "tool_result"  # `call_id`, `ok`
    REPLACEMENT = "replacement"  # stands in for the seqs in `meta["replaces"]`: `name` is the source


class Outcome(StrEnum):
    OPEN = "open"
    COMPLETED = "completed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    LEARNING = "learning"  # the agent answered our own tasks, so the turn stays empty and no plugin gets it


@dataclass(slots=True)
class NewEvent:
    """An event as a host reported it, not yet redacted. `seq` must be the same whenever it is sent again."""

    seq: int
    kind: Kind
    turn: int | None = None  # None: the journal finds it from the neighbouring events
    step: int | None = None
    time: datetime | None = None
    text: str = ""
    name: str = ""
    call_id: str = ""
    ok: bool | None = None
    size: int | None = None  # characters in the agent's context; None: the length of `text`
    # Numbers, flags and ids only: it is not redacted. "inherited": a fork's copy of its parent's event.
    # "learning": see learning.py. "mark": see placing.py.
    meta: dict[str, Any] = field(default_factory=dict)

    def moved(self, turns: int) -> "NewEvent":
        """Of a host that numbers nothing itself: the same event in a later turn."""
        return replace(self, turn=(self.turn or 0) + turns, seq=self.seq + turns * TURN_SEQS) if turns else self


@dataclass(slots=True)
class Conversation:
    """A session, or any piece of one."""

    id: str
    cwd: str
    host: str = "api"
    events: list[NewEvent] = field(default_factory=list)
    parent: str = ""  # the id of the session that started this one as a subagent
    is_subagent: bool = False
    git_root: str = ""
    git_remote: str = ""
    git_commit: str = ""
    workspace: str = ""  # a slug, which wins over the cwd
    whole_turns: bool = False  # keyed by turn number: the journal numbers the events itself
    secrets: set[str] = field(default_factory=set, repr=False)  # the values that redacting it found
    is_imported: bool = False  # read from a history, so it does not show that an agent is connected
    is_rewritten: bool = False  # its file is written anew at each save, so a turn's mark and time may change
    saved_at: datetime | None = None  # its file's time, for a reader to use where rows have none
    digest: str = ""  # on an import's last piece: of all that was read, so that the next import can pass it over
