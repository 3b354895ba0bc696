"""Giving ids, correcting, retracting and restoring. Each action changes marker lines and appends; no text is lost."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from memoryhub.errors import Conflict, NotFound, Refusal
from memoryhub.memory.formats import entries, markers
from memoryhub.memory.formats.entries import Document, Entry, State
from memoryhub.memory.formats.lines import classify, heading
from memoryhub.memory.formats.markers import Event, Marker, Metadata
from memoryhub.phrases import phrase
from memoryhub.text.blocks import FENCE, Kind

MAX_TITLE_CHARS = 160
MAX_BODY_CHARS = 16_000


@dataclass(frozen=True)
class Change:
    text: str
    changed: int  # entries
    id: str | None = None


@dataclass(frozen=True)
class Draft:
    """An entry that is not in the file yet."""

    title: str
    body: str
    metadata: Metadata = Metadata()  # noqa: RUF009 (frozen)

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"


def draft(title: str, body: str, metadata: Metadata | None = None) -> Draft:
    """Refuses text that would not read back as this one entry."""
    title, lines = title.strip(), body.strip("\r\n").rstrip().splitlines()
    body = "\n".join(lines)
    if not 0 < len(title) <= MAX_TITLE_CHARS or len(title.splitlines()) > 1 or "<!--" in title:
        raise Refusal(phrase("Give a title on one line, of at most %(limit)s characters.", limit=MAX_TITLE_CHARS))
    if not 0 < len(body) <= MAX_BODY_CHARS:
        raise Refusal(phrase("Give a body of at most %(limit)s characters.", limit=MAX_BODY_CHARS))
    prose = [line for line, kind in zip(lines, classify(["", *lines])[1:], strict=True) if kind is not Kind.CODE]
    if any(map(heading, prose)):
        raise Refusal(phrase("The body cannot hold a # or ## heading. Use ### instead."))
    if any(map(FENCE.match, prose)):
        raise Refusal(phrase("The body opens a code fence that it never closes."))
    if markers.MARKER_START.search(body) or any(line.lstrip().startswith("<!--") for line in prose):
        raise Refusal(phrase("The body cannot hold comments such as <!-- … -->, which are kept for bookkeeping."))
    return Draft(title, body, metadata or Metadata())


def without_ids(document: Document) -> list[Entry]:
    """The entries that `migrate` would mark."""
    if document.entries and all(entry.heading_line is None for entry in document.entries):
        raise Refusal(phrase("MEMORY.md has no ## headings. Put each entry under one, then give ids."))
    return [entry for entry in document.entries if entry.heading_line is not None and entry.marker_line is None]


def migrate(text: str, now: datetime) -> Change:
    document = entries.parse(text)
    marks = {entry: _first_marker(now) for entry in without_ids(document)}
    return Change(_with_markers(document, marks), len(marks))


def add(text: str, new: Draft, reason: str, now: datetime) -> Change:
    """It gets an id if the file uses ids, or if a fence left open above would reach into it: an id stops that."""
    before, block = entries.parse(text).entries, entries.render(new.title, new.body, new.metadata)
    if not any(entry.marker for entry in before):
        result, wanted = entries.append(text, block), (*before, *entries.parse(block).entries)
        if [entry.key for entry in entries.parse(result).entries] == [entry.key for entry in wanted]:
            return Change(result, 1)
    marker = markers.new_marker(markers.event("created", reason, now))
    return Change(entries.append(text, entries.render(new.title, new.body, new.metadata, marker)), 1, marker.id)


def correct(text: str, key: str, new: Draft, reason: str, now: datetime) -> Change:
    """The new text keeps the entry's tags and importance, unless it names its own."""
    document, reason = entries.parse(text), _reason(reason)
    old, marker = _target(document, key, now)
    if not old.is_current:
        raise Conflict(phrase("Only a current entry can be corrected."))
    tail = document.chain(old)[-1]
    tail_marker = tail.marker or marker
    created = markers.new_marker(markers.event("created", reason, now, marker.id), predecessor=tail_marker.id)
    corrected = markers.event("correct", reason, now, created.id)
    marks = {tail: _after(tail_marker, corrected, by=created.id)}
    marks[old] = _after(marker, corrected, state="superseded", by=created.id if old is tail else marker.by)
    tags, importance = new.metadata.tags or old.metadata.tags, new.metadata.importance or old.metadata.importance
    block = entries.render(new.title, new.body, replace(new.metadata, tags=tags, importance=importance), created)
    return Change(entries.append(_with_markers(document, marks), block), len(marks) + 1, created.id)


def retract(text: str, key: str, reason: str, now: datetime) -> Change:
    document, reason = entries.parse(text), _reason(reason)
    entry, marker = _target(document, key, now)
    if not entry.is_current:
        raise Conflict(phrase("Only a current entry can be retracted."))
    marker = _after(marker, markers.event("retract", reason, now), state="retracted")
    return Change(_with_markers(document, {entry: marker}), 1, marker.id)


def restore(text: str, key: str, reason: str, now: datetime) -> Change:
    document, reason = entries.parse(text), _reason(reason)
    entry, marker = _target(document, key, now)
    if any(other.is_current for other in document.chain(entry)):
        raise Conflict(phrase("A version of this entry is current already. Retract that one first."))
    marker = _after(marker, markers.event("restore", reason, now), state="current")
    return Change(_with_markers(document, {entry: marker}), 1, marker.id)


def _reason(text: str) -> str:
    if not 0 < len(text.strip()) <= markers.MAX_REASON_CHARS:
        raise Refusal(phrase("Give a reason of at most %(limit)s characters.", limit=markers.MAX_REASON_CHARS))
    return text.strip()


def _target(document: Document, key: str, now: datetime) -> tuple[Entry, Marker]:
    """The entry and its marker. One that has no id gets it now."""
    entry = document.find(key)
    if entry is None:
        raise NotFound(phrase("MEMORY.md has no such entry. It may have been edited meanwhile."))
    if entry.state is State.INVALID:
        raise Conflict(phrase("The id marker on line %(line)s is damaged. Delete that line.", line=marker_line(entry)))
    if entry.heading_line is None:
        raise Conflict(phrase("This text has no ## heading of its own. Edit the file instead."))
    return entry, entry.marker or _first_marker(now)


def marker_line(entry: Entry) -> int:
    """Counted from 1, as an editor shows it."""
    return (entry.marker_line or 0) + 1


def _first_marker(now: datetime) -> Marker:
    return markers.new_marker(markers.event("migrate", "Given an id", now))


def _after(marker: Marker, event: Event, **changes: Any) -> Marker:
    if len(marker.events) >= markers.MAX_EVENTS:
        raise Conflict(phrase("This entry's history is full. Add a new entry instead."))
    return marker.model_copy(update={**changes, "events": (*marker.events, event)})


def _with_markers(document: Document, marks: dict[Entry, Marker]) -> str:
    lines = list(document.lines)
    for entry, marker in marks.items():
        if entry.marker_line is not None:
            lines[entry.marker_line] = marker.line()
        elif entry.heading_line is not None:
            lines[entry.heading_line] += "\n" + marker.line()
    return "\n".join(lines)
