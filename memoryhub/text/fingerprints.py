"""Keeping forgotten text out without keeping the text.

A rolling hash gives a short sketch of every stretch of the right length in one pass. Only where the sketch fits is the
salted digest worked out and compared. Each length costs a pass, so texts that come in numbers are sketched by their
lead alone.
"""

import functools
import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memoryhub.text.spellings import Span, is_whole, lowered, masked

# Stored sketches depend on these three.
LEAD_CHARS = 8
_BASE = 0x9E3779B97F4A7C15
_SKETCH_BITS = 16
_INVERSE = pow(_BASE, -1, 2**64)
_WINDOW_CHARS = 1 << 16


class Print(NamedTuple):
    length: int
    sketch: int
    salt: str
    digest: str
    whole_words: bool = False
    by_lead: bool = False

    @property
    def sketched(self) -> int:
        return LEAD_CHARS if self.by_lead else self.length


def print_of(spelling: str, *, whole_words: bool = False, by_lead: bool = False) -> Print:
    salt, sketch = secrets.token_hex(16), _sketches(_sums(spelling), LEAD_CHARS if by_lead else len(spelling))[0]
    return Print(len(spelling), int(sketch), salt, _digest(salt, spelling), whole_words, by_lead)


class ForgottenFilter:
    def __init__(self, prints: Iterable[Print], mask: str) -> None:
        self.mask = mask
        self.prints: dict[tuple[int, int], list[Print]] = defaultdict(list)
        self.wanted: dict[int, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(1 << _SKETCH_BITS, np.bool_))
        for each in prints:
            self.prints[each.sketched, each.sketch].append(each)
            self.wanted[each.sketched][each.sketch] = True
        self.shortest, self.longest = min(self.wanted), max(self.wanted)

    def __call__(self, text: str) -> str:
        lower = lowered(text)
        offsets = range(0, len(text) - self.shortest + 1, _WINDOW_CHARS)
        spans = [span for offset in offsets for span in self._find(lower, offset)]
        return masked(text, spans, self.mask) if spans else text

    def _find(self, text: str, offset: int) -> Iterator[Span]:
        window = text[offset : offset + _WINDOW_CHARS + self.longest - 1]
        sums = _sums(window)
        for length, wanted in self.wanted.items():
            if length > len(window):
                continue
            sketches, end = _sketches(sums, length), 0
            for place in np.flatnonzero(wanted[sketches]).tolist():
                start = offset + place
                for each in self.prints[length, int(sketches[place])] if start >= end else ():
                    span = (start, start + each.length)
                    if _digest(each.salt, text[start : span[1]]) == each.digest:
                        end = start + length
                        if not each.whole_words or is_whole(text, span):
                            yield span


def _digest(salt: str, spelling: str) -> str:
    return hashlib.sha256((salt + spelling).encode()).hexdigest()


def _sums(text: str) -> NDArray[np.uint64]:
    """Running totals of each character times the base to the power of its place, modulo 2**64."""
    sums = np.zeros(len(text) + 1, np.uint64)
    np.cumsum(np.frombuffer(text.encode("utf-32-le"), "<u4") * _powers(_BASE, len(text)), out=sums[1:])
    return sums


def _sketches(sums: NDArray[np.uint64], length: int) -> NDArray[np.int64]:
    """By starting place. Dividing by that place's power makes equal stretches equal."""
    totals = sums[length:] - sums[:-length]
    totals *= _powers(_INVERSE, len(totals))
    totals *= np.uint64(_BASE)  # or the first character would not reach the top bits
    totals >>= np.uint64(64 - _SKETCH_BITS)
    return totals.view(np.int64)


def _powers(base: int, count: int) -> NDArray[np.uint64]:
    return _power_table(base, max(count, _WINDOW_CHARS).bit_length())[:count]


@functools.cache
def _power_table(base: int, bits: int) -> NDArray[np.uint64]:
    return np.cumprod(np.full(1 << bits, base, np.uint64), dtype=np.uint64)
