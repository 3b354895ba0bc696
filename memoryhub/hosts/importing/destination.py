"""Where an import goes: the journal on this machine, or a server's."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from memoryhub.errors import Refusal
from memoryhub.journal.events import Conversation
from memoryhub.journal.placing import Placement
from memoryhub.notes import Note


class Interrupted(Refusal):
    """The destination takes nothing for now, which is no fault of the file at hand."""


@dataclass
class Stored:
    """What the journal has of a session."""

    digest: str = ""  # of the last import that finished
    is_declined: bool = False  # some of its turns may cause no model call
    starts: dict[int, int] = field(default_factory=dict)  # each turn's first seq, if its host renumbers events
    next_seq: int = 0


@dataclass
class Taken:
    """What came of a piece of a session, of notes, or of consenting."""

    workspaces: list[str] = field(default_factory=list)  # their names
    accepted: int = 0  # events, or notes that became proposals
    turns: int = 0
    model_calls: int = 0  # an estimate
    forgotten: bool = False
    last_turn: Placement = field(default_factory=Placement)


class Destination(ABC):
    @abstractmethod
    def has_provider(self) -> bool:
        """Without one, no model call is possible."""

    @abstractmethod
    def look_up(self, session: Conversation) -> Stored: ...

    @abstractmethod
    def prepare(self, session: Conversation) -> Conversation:
        """The slow part of storing it. This and `look_up` change nothing, and may run in another process."""

    @abstractmethod
    def store(self, piece: Conversation, *, dry_run: bool, may_spend: bool) -> Taken:
        """`piece` is of a prepared session."""

    @abstractmethod
    def propose(self, place: Conversation, notes: list[Note], *, dry_run: bool) -> Taken: ...

    @abstractmethod
    def consent(self, *, dry_run: bool) -> Taken:
        """Allow model calls for every turn that this user imported without them."""
