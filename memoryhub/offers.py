"""What a plugin is asked when an agent wants context, and what it offers. `context/` fits the offers to one budget."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from memoryhub.accounts.callers import Caller
from memoryhub.workspaces.models import Workspace

RECALL_SHARE = 0.3  # of the total budget is kept from `system`, which then never depends on what is recalled


class Moment(StrEnum):
    ANY = ""  # both blocks at once, for a client that asks before every turn
    START = "start"
    SUBAGENT = "subagent"
    PROMPT = "prompt"
    FAILURE = "failure"

    @property
    def has_system(self) -> bool:
        return self not in (Moment.PROMPT, Moment.FAILURE)


@dataclass(frozen=True)
class Withdrawn:
    """What was retracted, retired or corrected, and so should not be quoted from before that."""

    at: datetime
    text: str
    instead: str = ""  # the correction, which may keep some of its sentences


@dataclass(frozen=True)
class ContextRequest:
    """Answering it must write nothing, and wait for no lock."""

    caller: Caller
    workspace: Workspace  # its pk is 0 if this is the first that we hear of the folder
    query: str = ""  # redacted: the prompt, or a failed call's output
    session: str = ""  # the host's id, which the journal may not know yet
    moment: Moment = Moment.ANY
    command: str = ""  # redacted: the call that failed
    sent: frozenset[str] = frozenset()  # keys of what the session has been delivered since `compacted_at`
    compacted_at: datetime | None = None  # the agent no longer has the session's turns from before this
    notes: Mapping[str, Any] = field(default_factory=dict)  # from the session's earlier contributions
    used_chars: int = 0  # by those who were asked before, separators included
    system_chars: int = 0  # the part of that which is in the system block
    turns_covered: bool = False  # one of them has said `covers_turns`
    withdrawn: Callable[[], Sequence[Withdrawn]] = tuple  # from all plugins

    @property
    def prompt(self) -> str:
        return "" if self.moment is Moment.FAILURE else self.query


@dataclass(frozen=True)
class Passage:
    """Handed over whole or not at all. Make `why` and `left_out` with `phrase`."""

    key: str  # such as "excerpt:12:3". A session is recalled each key once; blank: every time
    text: str  # as the agent will read it
    title: str = ""  # for people. Without one, it is not listed in the receipt or the notice
    score: float = 0
    why: str = ""  # the evidence for it
    left_out: str = ""  # if given, it is not offered, and the receipt says this
    url: str = ""  # of its page
    sessions: Sequence[str] = ()  # keys of those that it quotes: forgetting one deletes the receipt
    parts: Sequence[str] = ()  # further keys that it delivers
    counted: bool = False  # each delivery is kept as a receipts.Delivery, which outlasts the receipt


@dataclass(frozen=True)
class Section:
    name: str  # such as "excerpts"
    title: str  # for people: a `phrase`
    heading: str  # for the agent: the lines above the passages, if any is handed over
    passages: Sequence[Passage]  # best first
    budget: int  # characters, without the heading
    setting: str = ""  # the key that sets `budget`
    block: Literal["system", "recall"] = "recall"  # "system" must stay the same through a session, for prompt caches
    separator: str = "\n"
    silence: str = ""  # a `phrase`: why nothing is offered
    wanted: int = 0  # characters, if the plugin has cut the passages itself


@dataclass(frozen=True)
class Contribution:
    sections: Sequence[Section] = ()
    problems: Sequence[str] = ()  # what was left out because it could not be read
    fields: Mapping[str, Any] = field(default_factory=dict)  # added to the answer
    notes: Mapping[str, Any] = field(default_factory=dict)  # for the session's later requests; no text of users'
    report: Mapping[str, Any] = field(default_factory=dict)  # added to the receipt, for the plugin's `explain`
    covers_turns: bool = False  # it has quoted whichever earlier turns are worth it, so others need not
