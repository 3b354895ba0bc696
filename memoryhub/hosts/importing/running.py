"""Importing files, one session at a time, so that memory use follows the largest session."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm import tqdm

from memoryhub import limits
from memoryhub.errors import Refusal
from memoryhub.hosts.importing import workers
from memoryhub.hosts.importing.destination import Destination, Interrupted, Taken
from memoryhub.hosts.importing.finding import size_of
from memoryhub.hosts.importing.reading import Found, Reading
from memoryhub.journal.events import Conversation, Kind, NewEvent
from memoryhub.notes import Note
from memoryhub.phrases import message_of, phrase

# A running server gets its turn at the database between pieces, and each fits a request.
PIECE_EVENTS = 2000
PIECE_CHARS = limits.MEGABYTE


@dataclass
class Summary:
    sessions: int = 0  # that had something new
    turns: int = 0
    known: int = 0  # sessions and notes that were all there already
    ignored: int = 0
    proposals: int = 0
    model_calls: int = 0  # an estimate
    workspaces: set[str] = field(default_factory=set)
    notes: dict[Path, str] = field(default_factory=dict)
    failures: dict[Path, str] = field(default_factory=dict)


def import_files(
    destination: Destination,
    files: Sequence[Path],
    *,
    dry_run: bool = False,
    may_spend: bool = False,
    project: str = "",
    progress: Callable[[int], object] = lambda size: None,
) -> Summary:
    """A file that cannot be imported is named in the summary, and the rest go on. `progress` gets each one's size."""
    summary, sizes = Summary(), {file: size_of(file) for file in files}
    for file, contents in workers.read(Reading(destination, may_spend or dry_run, project), sizes):
        for found in contents:
            try:
                _take(destination, found, summary, dry_run=dry_run, may_spend=may_spend)
            except Interrupted:
                raise
            except Refusal as refusal:
                found.failure = message_of(refusal)
            summary.ignored += found.is_ignored
            if found.remark:
                summary.notes[file] = found.remark
            if found.failure:
                summary.failures[file] = found.failure
        progress(sizes[file])
    return summary


def import_with_bar(destination: Destination, files: list[Path], project: str, title: str, **options: bool) -> Summary:
    size = sum(map(size_of, files))
    try:
        with tqdm(total=size, desc=title, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            return import_files(destination, files, project=project, progress=bar.update, **options)
    except Interrupted as error:
        raise Interrupted(phrase("%(cause)s Run the same command again to go on.", cause=error)) from None


def _take(destination: Destination, found: Found, summary: Summary, *, dry_run: bool, may_spend: bool) -> None:
    if found.session is None:
        return
    if found.notes:
        batches = (found.notes[at : at + Note.AT_ONCE] for at in range(0, len(found.notes), Note.AT_ONCE))
        results = [destination.propose(found.session, batch, dry_run=dry_run) for batch in batches]
        summary.proposals += sum(result.accepted for result in results)
    else:
        results = list(_stored(destination, found.session, dry_run=dry_run, may_spend=may_spend))
    if any(result.forgotten for result in results):
        found.remark = phrase("This session was forgotten, so it stays out.")
    elif any(result.accepted or result.turns for result in results):
        summary.sessions += not found.notes
        summary.turns += sum(result.turns for result in results)
        summary.model_calls += sum(result.model_calls for result in results)
        summary.workspaces.update(results[0].workspaces)
    else:
        summary.known += 1


def _stored(destination: Destination, whole: Conversation, *, dry_run: bool, may_spend: bool) -> Iterator[Taken]:
    shift, dropped = 0, None
    pieces = _pieces(whole.events)
    for events in pieces:
        kept = [event.moved(shift) for event in events if dropped is None or event.turn != dropped]
        piece = replace(whole, events=kept, digest=whole.digest if events is pieces[-1] else "")
        yield (taken := destination.store(piece, dry_run=dry_run, may_spend=may_spend))
        shift += taken.last_turn.shift
        dropped = events[-1].turn if taken.last_turn.is_dropped else dropped


def _pieces(events: list[NewEvent]) -> list[list[NewEvent]]:
    """Never between a turn's start and its prompt, which places it, nor before its end, which may come twice."""
    pieces: list[list[NewEvent]] = []
    room = 0
    for event in events:
        is_bound = bool(pieces) and (event.kind is Kind.TURN_END or "mark" in event.meta)
        if not pieces or (not is_bound and (room < len(event.text) or len(pieces[-1]) >= PIECE_EVENTS)):
            pieces.append([])
            room = PIECE_CHARS
        pieces[-1].append(event)
        room -= len(event.text)
    return pieces
