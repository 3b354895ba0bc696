"""From a file to the sessions and notes in it, made ready to store. Nothing here writes."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from memoryhub.errors import Invalid, Refusal
from memoryhub.files import kept_out
from memoryhub.hosts import formats, logs
from memoryhub.hosts.client import checkout
from memoryhub.hosts.importing import notes
from memoryhub.hosts.importing.destination import Destination, Interrupted, Stored
from memoryhub.journal.events import Conversation, Kind
from memoryhub.notes import Note
from memoryhub.phrases import message_of, phrase
from memoryhub.text.cleaning import storable

_ID_CHARS = 200


@dataclass
class Found:
    """A session, some notes or a remark. A session without events is one that the destination has."""

    session: Conversation | None = None
    notes: list[Note] = field(default_factory=list)  # `session` then says only where they belong
    remark: str = ""
    failure: str = ""
    is_ignored: bool = False


@dataclass(frozen=True)
class Reading:
    destination: Destination
    may_spend: bool
    project: str = ""  # the folder of a history that names none
    _places: dict[str, dict[str, str]] = field(default_factory=dict)

    def of(self, path: Path) -> Iterator[Found]:
        try:
            if checkout.is_ignored(str(path.parent.resolve())):
                yield _ignored()
            elif reader := formats.store_reader(path):
                yield from self._of_store(logs.read_store(reader, path))
            elif path.suffix.lower() == ".md":
                yield self._of_notes(path)
            else:
                yield self._of_log(logs.read_log(path))
        except logs.NotALog as reason:
            yield Found(remark=message_of(reason))
        except Interrupted:
            raise
        except Refusal as refusal:
            yield Found(failure=message_of(refusal))
        except MemoryError:
            yield Found(failure=phrase("There is not enough memory to read it."))

    def _of_store(self, sessions: Iterator[logs.Log]) -> Iterator[Found]:
        unplaced = 0
        for log in sessions:
            if log.conversation.cwd or self.project:
                yield self._of_log(log)
            else:
                unplaced += 1
        if unplaced:
            yield Found(
                remark=phrase("Chats left out that name no folder: %(count)s. Give one with --project.", count=unplaced)
            )

    def _of_log(self, log: logs.Log) -> Found:
        session = log.conversation
        if not self._place(session) or any(map(checkout.is_ignored, log.folders - {session.cwd})):
            return _ignored()
        session.id, session.is_imported, session.digest = storable(session.id)[:_ID_CHARS], True, _digest(session)
        stored = self.destination.look_up(session)
        if stored.digest == session.digest and not (self.may_spend and stored.is_declined):
            session.events = []
        else:
            _drop_renumbered_turns(session, stored)
        found = Found(self.destination.prepare(session) if session.events else session)
        if skipped := log.skipped_lines:
            found.remark = phrase(
                "Lines left out: %(count)s. The first: %(cause)s", count=len(skipped), cause=skipped[0]
            )
        return found

    def _of_notes(self, path: Path) -> Found:
        if not notes.holds_notes(path) and path.is_file():
            raise logs.NotALog(phrase("It is neither a SpecStory history nor a memory file."))
        found, place = notes.read(path), Conversation("notes", notes.project_of(path))
        if not found:
            return Found()
        return Found(place, found) if self._place(place) else _ignored()

    def _place(self, session: Conversation) -> bool:
        """As the hooks do, so that both reach the same workspace. False if its folder is kept out."""
        session.cwd = storable(session.cwd or self.project)
        if not session.cwd:
            raise Invalid(phrase("It does not name its project's folder. Give that with --project."))
        if (place := self._places.get(session.cwd)) is None:
            place = self._places[session.cwd] = checkout.describe(session.cwd)
            place["git_commit"] = checkout.first_commit(place)
        session.git_commit = place["git_commit"]
        session.git_root = place.get("git_root", "")
        session.git_remote = place.get("git_remote") or session.git_remote
        return not checkout.is_ignored(session.cwd)


def _ignored() -> Found:
    return Found(remark=phrase("Left out because of a %(name)s file.", name=kept_out.MARKER), is_ignored=True)


def _digest(session: Conversation) -> str:
    digest = hashlib.sha256()
    for event in session.events:
        digest.update(f"{event.seq} {event.kind} {len(event.text)} {event.text}".encode(errors="replace"))
    return digest.hexdigest()


def _drop_renumbered_turns(new: Conversation, stored: Stored) -> None:
    """Of a log whose events have new numbers, the journal keeps its own turns and takes the later ones."""
    starts = {event.turn or 0: event.seq for event in new.events if event.kind is Kind.TURN_START}
    if all(stored.starts.get(turn, seq) == seq for turn, seq in starts.items()):
        return
    first = min((seq for turn, seq in starts.items() if turn not in stored.starts), default=None)
    later = [each for each in new.events if first is not None and each.seq >= first and each.turn not in stored.starts]
    shift = max(0, stored.next_seq - (first or 0))
    new.events = [replace(event, seq=event.seq + shift) for event in later]
