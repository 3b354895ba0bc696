"""Which of a day's turns and which part of its log are distilled next."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain

from memoryhub.memory.formats.cold import utf16_length
from memoryhub.memory.formats.entries import fingerprint

RECEIPT = re.compile(r"<!-- wb-distill-batch:(\d{4}-\d\d-\d\d):(\w+) -->")


@dataclass(frozen=True)
class Told:
    """A turn as the model reads it."""

    pk: int
    name: str  # the same on any machine
    text: str


@dataclass(frozen=True)
class Chunk:
    text: str  # of the log
    end: int
    prefix_hash: str  # of the log up to `end`
    id: str  # without turns, as wb-memory computes it
    turns: tuple[Told, ...] = ()

    def with_turns(self, turns: list[Told]) -> "Chunk":
        return replace(self, turns=tuple(turns), id=fingerprint("\n".join([self.id, *(turn.name for turn in turns)])))

    def receipt(self, day: date) -> str:
        """Stands in MEMORY.md after the entries that came of this chunk."""
        return f"<!-- wb-distill-batch:{day}:{self.id} -->"


def consumed(log: str, offset: int, prefix_hash: str) -> int:
    """Where a cursor stands: at the start again if what it had passed was edited."""
    return offset if offset <= len(log) and fingerprint(log[:offset]) == prefix_hash else 0


def next_chunk(log: str, start: int, *, max_chars: int, is_growing: bool = False) -> Chunk | None:
    """Of a log that still grows, only whole lines count."""
    limit = log.rfind("\n") + 1 if is_growing else len(log)
    if not log[start:limit].strip():
        return None
    end = min(limit, start + max_chars)
    if end < limit:
        end = log.rfind("\n", start, end) + 1 or end
    prefix_hash = fingerprint(log[:end])
    chunk_id = fingerprint(f"{utf16_length(log[:start])}:{utf16_length(log[:end])}:{prefix_hash}")
    return Chunk(log[start:end], end, prefix_hash, chunk_id)


def packs(turns: Iterable[Told], max_chars: int) -> list[list[Told]]:
    packed: list[list[Told]] = []
    room = 0
    for turn in turns:
        if len(turn.text) > room:
            packed.append([])
            room = max_chars
        packed[-1].append(turn)
        room -= len(turn.text)
    return packed


def with_turns(passed: str, parts: Iterator[Chunk], turns: Iterable[Told], max_chars: int) -> Iterator[Chunk]:
    """The turns first, then the `parts` of the log after `passed`. The last turns share a call with the first part."""
    if packed := packs(turns, max_chars):
        *full, last = packed
        reached = Chunk("", len(passed), fingerprint(passed), "")
        yield from map(reached.with_turns, full)
        room = max_chars - sum(len(turn.text) for turn in last)
        for part in parts:
            if len(part.text) > room:
                parts = chain([part], parts)
                break
            reached = part
            if part.text:
                break
        yield reached.with_turns(last)
    yield from (part for part in parts if part.text)
