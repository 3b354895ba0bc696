"""What most readers share: numbering a transcript that has no numbers of its own.

An event's seq is its turn's number times TURN_SEQS plus its place in the turn. Reading can stop after any row and go
on later from a `Position`, so a hook that sends pieces and an import of the whole file give the same seqs.
"""

import hashlib
from abc import abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any
from zlib import crc32

from pydantic import BaseModel, Field

from memoryhub.errors import Invalid
from memoryhub.hosts.reader import Reader
from memoryhub.hosts.rows import Row
from memoryhub.journal.events import TURN_SEQS, Conversation, Kind, NewEvent, Outcome
from memoryhub.journal.placing import Placement

# The last two seqs of a turn are its ends: one that looked complete can still turn out interrupted or failed.
COMPLETED_PLACE = TURN_SEQS - 2
CUT_SHORT_PLACE = TURN_SEQS - 1
RECENT_ROWS = 200


class Position(BaseModel):
    """All that a reader remembers between rows. Hooks keep it on disk, so it holds no text."""

    turn: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    place: Annotated[int, Field(ge=0, le=COMPLETED_PLACE)] = 0
    step: Annotated[int, Field(ge=0, le=TURN_SEQS)] = 0
    outcome: Outcome = Outcome.OPEN  # if nothing more comes
    reply: int = 0  # tells the model reply being read from the next one
    recent: Annotated[list[int], Field(max_length=RECENT_ROWS)] = []  # checksums of the last rows' ids
    prompt_copies: Annotated[list[str], Field(max_length=3)] = []  # the kinds of row that told the newest prompt
    last_line: int = 0  # a checksum of the last line that the agent wrote
    is_final: bool = False  # the host marked that line as the end of the answer
    stopped_turn: int = 0  # the last turn that a Stop hook called finished
    in_task: bool = False
    task_has_prompt: bool = False
    is_subagent: bool = False
    compactions: Annotated[int, Field(ge=0)] = 0
    dropped_turn: int = 0  # the journal has this turn from elsewhere, so the rest of it is left out

    def follow(self, placement: Placement) -> None:
        """Go on numbering as the journal does."""
        self.stopped_turn += placement.shift * (self.stopped_turn == self.turn)
        self.turn += placement.shift
        if placement.is_dropped:
            self.dropped_turn = self.turn
        elif placement.shift:
            self.dropped_turn = 0


class TranscriptReader(Reader):
    def __init__(self, session: Conversation, position: Position | None = None) -> None:
        super().__init__(session)
        self.given_id = session.id
        self.at = position or Position()
        self.at.is_subagent = self.session.is_subagent = self.at.is_subagent or session.is_subagent
        self.time: datetime | None = None
        self.undecided = False  # the last rows mean nothing until more are read

    @staticmethod
    @abstractmethod
    def typed_text(prompt: str) -> str:
        """A prompt less what the host wrapped it in."""

    @abstractmethod
    def read_row(self, row: Row) -> None: ...

    def read(self, rows: Iterable[Row], skipped: list[str] | None = None) -> Conversation:
        for row in rows:
            try:
                self.read_row(row)
            except Invalid as refusal:
                if skipped is None:
                    raise
                skipped.append(str(refusal))  # as for a hook's piece, or their seqs would differ
        self.finish()
        return self.session

    def finish(self) -> None:
        """At the end of the file, end the last turn unless it is plainly still going."""
        if self.at.outcome is not Outcome.OPEN and not self.at.in_task:
            self.end_turn(self.at.outcome)

    def start_turn(self) -> None:
        unended = Outcome.COMPLETED if self.at.stopped_turn == self.at.turn else Outcome.INTERRUPTED
        self.end_turn(unended if self.at.outcome is Outcome.OPEN else self.at.outcome)
        self.at.turn += 1
        self.at.place = self.at.step = self.at.reply = self.at.last_line = 0
        self.at.outcome = Outcome.OPEN
        self.add(Kind.TURN_START)

    def end_turn(self, outcome: Outcome, reported_answer: str = "") -> None:
        """`reported_answer` stands in until the transcript has the answer."""
        if self.at.turn in (0, self.at.dropped_turn):
            return
        seq = self.at.turn * TURN_SEQS + (COMPLETED_PLACE if outcome is Outcome.COMPLETED else CUT_SHORT_PLACE)
        events = self.session.events
        if not any(event.seq == seq for event in events[-8:]):
            events.append(NewEvent(seq, Kind.TURN_END, self.at.turn, None, self.time, reported_answer, outcome))

    def is_repeat(self, key: str) -> bool:
        """Whether a recent row had this id. A blank one never has."""
        if not key:
            return False
        if (mark := checksum(key)) in self.at.recent:
            return True
        self.at.recent.append(mark)
        del self.at.recent[:-RECENT_ROWS]
        return False

    def add_prompt(self, text: str, *, key: str = "", source: str = "") -> None:
        """`key` is the row's own id, if a fork keeps it. `source` tells apart the forms that one host has."""
        meta = {}
        if self.at.place == 1:  # it opens the turn: see journal/placing.py
            meta["mark"] = f"{source or self.host}:{digest(key, self.time.isoformat()) if key and self.time else ''}"
        self.add(Kind.TASK if self.at.is_subagent else Kind.USER, text=text, meta=meta)

    def add_injected(self, source: str, size: int) -> None:
        if size and self.at.outcome is Outcome.OPEN:
            self.add(Kind.INJECTED, name=source, size=size)

    def add_compaction(self, size: int) -> None:
        """Kept between turns too: after it, memory that was recalled before may be recalled again."""
        self.at.compactions += 1
        self.add(Kind.INJECTED, name="compaction", size=size)

    def add(self, kind: Kind, **fields: Any) -> None:
        if not self.at.turn:
            return
        if self.at.place == COMPLETED_PLACE:
            self.start_turn()
        seq = self.at.turn * TURN_SEQS + self.at.place
        step = self.at.step if kind in (Kind.ASSISTANT, Kind.TOOL_CALL, Kind.TOOL_RESULT) else None
        if self.at.turn != self.at.dropped_turn:
            self.session.events.append(NewEvent(seq, kind, self.at.turn, step, self.time, **fields))
        self.at.place += 1
        if kind is Kind.ASSISTANT and fields.get("text"):
            self.at.last_line = last_line_mark(fields["text"])


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:32]


def checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def last_line_mark(text: str) -> int:
    return checksum(text.strip().rpartition("\n")[2].strip())


def without_elements(text: str, tags: Iterable[str]) -> str:
    """`text` less every <tag>…</tag>. A tag that is never closed is only being talked about, and stays."""
    for tag in tags:
        kept, start = [], 0
        while (end := text.find(f"</{tag}>", start)) >= 0:
            after = end + len(tag) + 3
            openings = [at for mark in "> " if (at := text.find(f"<{tag}{mark}", start, end)) >= 0]
            kept.append(text[start : min(openings, default=after)])
            start = after
        text = "".join(kept) + text[start:]
    return text.strip()
