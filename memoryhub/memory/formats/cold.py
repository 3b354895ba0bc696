"""MEMORY-archive.md: entries moved out of MEMORY.md word for word. They are searched, never injected."""

import re
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

from memoryhub.memory.formats import entries, markers
from memoryhub.memory.formats.entries import Document, Entry, fingerprint
from memoryhub.memory.formats.lines import classify
from memoryhub.text.blocks import Kind
from memoryhub.text.caching import cached_by_size

HEADING = "# 冷存记忆\n"
KEEP_ENTRIES = 5
TARGET_SHARE = 0.8
_RECORD = re.compile(r"<!-- wb-sunk: (\d{4}-\d\d-\d\d)(?: length=\d+)?(?: id=([\w-]+))?(?: sha=\w+)? -->")


@dataclass(frozen=True)
class Record:
    id: str
    sunk_day: str
    source: str
    entry: Entry
    lines: range


@cached_by_size(1_000_000)
def parse(text: str) -> tuple[Record, ...]:
    """Records are bounded by their comments and not by the stated length, so that a hand edit loses none."""
    lines = text.split("\n")
    kinds = classify(lines)
    heads = {
        number: match
        for number, line in enumerate(lines)
        if (match := _RECORD.fullmatch(line.strip())) and (match[2] or kinds[number] is Kind.COMMENT)
    }
    records = []
    for start, end in zip(heads, [*list(heads)[1:], len(lines)], strict=False):
        source = "\n".join(lines[start + 1 : end]).strip("\n") + "\n"
        if found := entries.parse(source).entries:
            day, record_id = heads[start].groups()
            records.append(Record(record_id or key_of(source)[:32], day, source, found[0], range(start, end)))
    return tuple(records)


def key_of(source: str) -> str:
    """How memory-sink-retained.json names an entry that was brought back."""
    return fingerprint(source.rstrip())


def add(text: str, sources: list[str], day: date) -> str:
    """A source that is there already, from an interrupted move, is not added again."""
    present = {record.source for record in parse(text)}
    text = text.removesuffix("\n") + "\n" if text.strip() else HEADING
    for source in sources:
        if source not in present:
            length, sha = utf16_length(source), fingerprint(source)[:16]
            text += f"<!-- wb-sunk: {day} length={length} id={uuid.uuid4()} sha={sha} -->\n{source}"
    return text


def remove(text: str, record: Record) -> str:
    lines = text.split("\n")
    return "\n".join(lines[: record.lines.start] + lines[record.lines.stop :]).removesuffix("\n") + "\n"


def coldest(document: Document, threshold: int, exposures: Mapping[str, int], retained: Collection[str]) -> list[Entry]:
    """What to move for the file to shrink to its target: the least important, oldest and least seen first."""
    size, remaining = markers.size("\n".join(document.lines)), len(document.current)

    def warmth(entry: Entry) -> tuple[int, date, int]:
        importance = markers.IMPORTANCE.index(entry.metadata.importance or "medium")
        seen = exposures.get(entries.title_key(entry.title), 0)
        return importance, entry.metadata.day or date.max, seen  # one without a date was written by hand

    moved = []
    for entry in sorted(filter(_may_move, document.entries), key=warmth):
        if size <= threshold * TARGET_SHARE or remaining <= KEEP_ENTRIES:
            break
        if key_of(document.source(entry)) not in retained:
            moved.append(entry)
            size -= markers.size(document.source(entry))
            remaining -= 1
    return moved


def without(document: Document, moved: list[Entry]) -> str:
    gone = {number for entry in moved for number in range(entry.start, entry.end)}
    return "\n".join(line for number, line in enumerate(document.lines) if number not in gone).rstrip("\n") + "\n"


def utf16_length(text: str) -> int:
    """The length that wb-memory, in JavaScript, would count."""
    return len(text.encode("utf-16-le")) // 2


def _may_move(entry: Entry) -> bool:
    """A chain of corrections stays whole, and retracted text stays where it can be restored."""
    linked = entry.marker is not None and bool(entry.marker.by or entry.marker.predecessor)
    return entry.heading_line is not None and entry.is_current and not linked
