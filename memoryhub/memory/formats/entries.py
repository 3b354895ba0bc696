"""MEMORY.md: one entry for each `## ` heading. Daily logs are read the same way."""

import hashlib
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from memoryhub.memory.formats import markers
from memoryhub.memory.formats.lines import classify, heading, join_visible
from memoryhub.memory.formats.markers import Marker, Metadata
from memoryhub.text.blocks import RULE, Kind
from memoryhub.text.caching import cached_by_size

DEFAULT_HEADING = "# 项目长期记忆"
PREAMBLE = "（前言）"


class State(StrEnum):
    CURRENT = "current"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"
    INVALID = "invalid"  # its marker is damaged, so it may have been retracted


@dataclass(frozen=True)
class Entry:
    key: str  # its id or, without one, a name that holds for as long as its text does
    title: str
    body: str  # without comments
    metadata: Metadata
    state: State
    marker: Marker | None
    start: int  # its lines in the file, from the metadata above the heading
    end: int
    heading_line: int | None  # None unless it has an H2 of its own
    marker_line: int | None

    @property
    def id(self) -> str | None:
        return self.marker.id if self.marker else None

    @property
    def is_current(self) -> bool:
        return self.state is State.CURRENT

    @property
    def title_for_agents(self) -> str:
        return "Opening notes" if self.title == PREAMBLE else self.title

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"

    @property
    def text_key(self) -> str:
        """The key that it has, or had, without an id."""
        return _text_key(self.text)

    @property
    def revision(self) -> str:
        """Changes with its own text or state, and with nothing else in the file."""
        return fingerprint(f"{self.state}\n{self.text}")


@dataclass(frozen=True, eq=False)
class Document:
    lines: tuple[str, ...]
    entries: tuple[Entry, ...]

    @cached_property
    def current(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.is_current)

    def find(self, key: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.key == key), None)

    def follow(self, key: str) -> Entry | None:
        """As `find`, also by the key that the entry had before it was given an id."""
        return self.find(key) or next((entry for entry in self.entries if entry.text_key == key), None)

    def source(self, entry: Entry) -> str:
        """The entry as it is written, comments included."""
        return "\n".join(self.lines[entry.start : entry.end]).strip("\n") + "\n"

    def chain(self, entry: Entry) -> list[Entry]:
        """The entry and its corrections that are still in the file, oldest first."""
        return next((chain for chain in _chains(self.entries) if entry in chain), [entry])


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def title_key(title: str) -> str:
    """What heat.json files an entry under."""
    return fingerprint(title.strip().lower())


@cached_by_size(1_000_000)
def parse(text: str) -> Document:
    lines = text.split("\n")
    kinds = classify(lines)
    headings = {n: found for n, line in enumerate(lines) if kinds[n] is Kind.PARAGRAPH and (found := heading(line))}
    numbers = list(headings)
    if numbers and headings[numbers[0]][0] == 1 and not (numbers[1:] and headings[numbers[1]][0] == 1):
        kinds[numbers.pop(0)] = Kind.COMMENT  # the file's own title
    starts = [_start_of(lines, kinds, number) for number in numbers]
    entries = []
    for at, start, end in zip([None, *numbers], [0, *starts], [*starts, len(lines)], strict=True):
        level, title = (0, PREAMBLE) if at is None else headings[at]
        if at is not None:
            kinds[at] = Kind.COMMENT
        entry = _entry(title, lines, kinds, range(start, end), at if level == 2 else None)
        if level == 2 or entry.body:
            entries.append(entry)
    return Document(tuple(lines), _without_clashes(entries))


def render(title: str, body: str, metadata: Metadata, marker: Marker | None = None) -> str:
    parts = (metadata.line(), f"## {title}", marker.line() if marker else "", body)
    return "\n".join(filter(None, parts)) + "\n"


def append(text: str, block: str) -> str:
    """`block` after everything that the file has, which stays as it is."""
    text = text if text.strip() else DEFAULT_HEADING
    return text + "\n" * max(2 - (len(text) - len(text.rstrip("\n"))), 0) + block


def _text_key(text: str) -> str:
    return fingerprint(text.removesuffix("\n"))[:16]


def _start_of(lines: list[str], kinds: list[Kind], at: int) -> int:
    """Metadata above a heading is its own, unless a blank line parts them and the comment follows other text."""
    above = at - 1
    while above > 0 and not lines[above].strip():
        above -= 1
    if above < 0 or kinds[above] is not Kind.COMMENT or not markers.is_metadata(lines[above]):
        return at
    return above if above == at - 1 or above == 0 or not lines[above - 1].strip() else at


def _entry(title: str, lines: list[str], kinds: list[Kind], span: range, heading_line: int | None) -> Entry:
    comments = [n for n in span if kinds[n] is Kind.COMMENT]
    marked = [n for n in span if kinds[n] is not Kind.CODE and markers.MARKER_START.match(lines[n].lstrip())]
    marker = markers.read_marker(lines[marked[0]]) if len(marked) == 1 else None
    described = next((lines[n] for n in comments if markers.is_metadata(lines[n])), "")
    body = join_visible(lines[span.start : span.stop], kinds[span.start : span.stop]).split("\n")
    while body and (not body[-1] or RULE.fullmatch(body[-1])):
        body.pop()
    return Entry(
        key=marker.id if marker else _text_key("\n".join((title, *body))),
        title=title,
        body="\n".join(body),
        metadata=markers.read_metadata(described),
        state=State(marker.state) if marker else State.INVALID if marked else State.CURRENT,
        marker=marker,
        start=span.start,
        end=span.stop,
        heading_line=heading_line,
        marker_line=marked[0] if marked else None,
    )


def _without_clashes(entries: list[Entry]) -> tuple[Entry, ...]:
    """A repeated id, or a second current entry in one chain, costs that entry and no other."""
    first_with = {entry.id: entry for entry in reversed(entries)}
    clashing = {entry.start for entry in entries if entry.id and first_with[entry.id] is not entry}
    for chain in _chains(tuple(entry for entry in entries if entry.start not in clashing)):
        clashing.update([entry.start for entry in chain if entry.is_current][:-1])
    return tuple(
        replace(entry, key=f"line-{entry.start}", state=State.INVALID, marker=None)
        if entry.start in clashing
        else entry
        for entry in entries
    )


def _chains(entries: tuple[Entry, ...]) -> list[list[Entry]]:
    marked = {entry.marker.id: (entry, entry.marker) for entry in entries if entry.marker}
    successors = {marker.by for _, marker in marked.values()}
    chains = []
    for first in sorted(marked, key=lambda entry_id: entry_id in successors):
        chain = []
        following: str | None = first
        while following in marked:
            entry, marker = marked.pop(following)
            chain.append(entry)
            following = marker.by
        chains.append(chain)
    return chains
