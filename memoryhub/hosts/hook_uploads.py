"""Reads a piece of transcript sent by the hook client, together with what the hook itself reported."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from django.utils import timezone
from pydantic import BaseModel, Field

from memoryhub import limits
from memoryhub.errors import Refusal
from memoryhub.hosts.rows import parse_row
from memoryhub.hosts.transcript import COMPLETED_PLACE, Position, TranscriptReader, last_line_mark
from memoryhub.journal.events import TURN_SEQS, Conversation, Kind, NewEvent, Outcome
from memoryhub.workspaces import locations


class Piece(BaseModel):
    position: Position = Field(default_factory=Position)
    lines: Annotated[list[str], Field(max_length=limits.REQUEST_EVENTS)] = []
    event: Literal["start", "prompt", "stop", "end"] | None = None  # None: more of the file follows
    prompt: str = ""
    answer: str = ""
    can_wait: bool = False  # the hook will ask again if the transcript lags


@dataclass
class Reading:
    conversation: Conversation
    lines: int  # how many need not be sent again
    position: Position  # after those
    complete: bool  # the transcript has the end of its last turn


def read_piece(
    kind: type[TranscriptReader], session: Conversation, piece: Piece, journal_turn: Callable[[], int]
) -> Reading:
    """`journal_turn` gives the session's last turn in the journal, which numbers turns while there is no transcript."""
    is_start = not piece.position.turn
    reader = kind(replace(session, cwd=""), piece.position)
    lines, position = _read_lines(reader, piece.lines)
    # A hook's cwd follows the agent's shell. Import goes by the folder where the transcript starts.
    if not (is_start and locations.parse(reader.session.cwd) in locations.containing(locations.parse(session.cwd))):
        reader.session.cwd = session.cwd
    at = reader.at
    complete = at.outcome is not Outcome.OPEN and not reader.undecided
    if piece.event == "stop" and piece.answer.strip() and at.outcome is Outcome.COMPLETED:
        complete = complete and at.last_line == last_line_mark(piece.answer)
    elif piece.event == "stop" and at.turn == at.stopped_turn:  # so the turn that stops now is not written yet
        complete = False
    if piece.event == "stop" and piece.can_wait and not complete:
        return Reading(reader.session, lines, position, complete)
    if not at.turn:
        reader.session.events += _reported_events(reader, piece, journal_turn())
    elif piece.event == "stop" and not reader.undecided and _may_complete(at, piece.answer):
        position.stopped_turn = at.turn
        # Another answer than the one marked final belongs to a turn that the transcript does not have yet.
        has_answer = complete or (at.outcome is Outcome.COMPLETED and at.is_final)
        reader.end_turn(Outcome.COMPLETED, "" if has_answer else piece.answer)
    elif piece.event:
        reader.finish()
    return Reading(reader.session, lines, position, complete)


def _may_complete(at: Position, answer: str) -> bool:
    return at.outcome is Outcome.COMPLETED or (at.outcome is Outcome.OPEN and bool(answer.strip()))


def _read_lines(reader: TranscriptReader, lines: list[str]) -> tuple[int, Position]:
    """How far the next piece may start: not past a line still being written, nor one that waits on later lines."""
    resume: tuple[int, Position] | None = None
    count = 0
    for count, line in enumerate(lines, 1):
        before = reader.at.model_copy(update={"recent": [*reader.at.recent]})
        try:
            reader.read_row(parse_row(line.removeprefix("\ufeff"), "line"))
        except (ValueError, RecursionError, Refusal):  # import skips the same lines, and says so
            if not line.endswith("\n"):
                return resume or (count - 1, before)
        resume = (resume or (count - 1, before)) if reader.undecided else None
    return resume or (count, reader.at)


def _reported_events(reader: TranscriptReader, piece: Piece, journal_turn: int) -> list[NewEvent]:
    """These take only the seqs of a turn's start and end, so a transcript that turns up later fills in the rest."""
    if piece.event == "prompt" and (prompt := reader.typed_text(piece.prompt)):
        turn = journal_turn + 1
        return [NewEvent(turn * TURN_SEQS, Kind.TURN_START, turn, time=timezone.now(), text=prompt)]
    if piece.event == "stop" and journal_turn and piece.answer.strip():
        seq = journal_turn * TURN_SEQS + COMPLETED_PLACE
        return [NewEvent(seq, Kind.TURN_END, journal_turn, None, timezone.now(), piece.answer, Outcome.COMPLETED)]
    return []
