"""One file out of two. The text that is kept stays as it is, and what only the other has follows it."""

import re
from datetime import date

from memoryhub.memory.formats import cold, entries
from memoryhub.memory.formats.entries import Entry

_NOTE_START = re.compile(r"^(?=[-*+] |#{1,6} )", re.MULTILINE)


def memories(kept: str, brought: str) -> str:
    ours, theirs = entries.parse(kept), entries.parse(brought)
    ids, texts = {entry.id for entry in ours.entries}, {entry.text for entry in ours.entries}
    for entry in (entry for entry in theirs.entries if entry.text not in texts):
        is_repeat = entry.id is not None and entry.id in ids  # an id must stand only once
        if entry.title == entries.PREAMBLE or (is_repeat and entry.is_current):
            kept = entries.append(kept, entries.render(entry.title, entry.body, entry.metadata))
        elif not is_repeat:
            kept = entries.append(kept, theirs.source(entry))
    return kept


def beyond(own: str, *shared: str) -> list[Entry]:
    """The current entries of a checkout's `own` file that are in none of the `shared` ones, in whatever state."""
    known = [entry for text in shared for entry in entries.parse(text).entries]
    ids, texts = {entry.id for entry in known if not entry.is_current}, {entry.text for entry in known}
    return [each for each in entries.parse(own).current if each.text not in texts and not (each.id and each.id in ids)]


def cold_archives(kept: str, brought: str) -> str:
    for record in cold.parse(brought):
        kept = cold.add(kept, [record.source], date.fromisoformat(record.sunk_day))
    return kept


def notes(kept: str, brought: str, unless: str = "") -> str:
    """For pins and logs. A note is a list item or a heading, with the lines that follow it."""
    known = {note.strip() for text in (kept, unless) for note in (*_NOTE_START.split(text), *text.split("\n"))}
    new = [note for note in _NOTE_START.split(brought) if note.strip() and note.strip() not in known]
    # Appended before, it may have run into the note above it.
    new = [note for note in new if "\n" not in note.strip() or note.strip() not in kept]
    return kept.removesuffix("\n") + "\n" + "".join(new).removesuffix("\n") + "\n" if new else kept
