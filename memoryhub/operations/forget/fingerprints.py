"""Keeping forgotten text out without keeping the text.

A rolling hash gives a short sketch of every stretch of the right length in one pass. Only where the sketch fits is the
salted digest worked out and compared.
"""

import functools
import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import Q
from numpy.typing import NDArray

from memoryhub.config.redaction import Filter
from memoryhub.operations.forget.spellings import Span, lowered, masked, spellings_of
from memoryhub.operations.models import Erasure, Fingerprint
from memoryhub.workspaces.models import Workspace

# Stored sketches depend on these two.
_BASE = 0x9E3779B97F4A7C15
_SKETCH_BITS = 16
_INVERSE = pow(_BASE, -1, 2**64)
_WINDOW_CHARS = 1 << 16


class Print(NamedTuple):
    length: int
    sketch: int
    salt: str
    digest: str


def keep_out(text: str, erasure: Erasure, workspaces: Sequence[Workspace | None]) -> None:
    """From now on, mask `text` on its way into `workspaces`. None stands for the whole site."""
    prints = list(map(print_of, spellings_of(text)))
    Fingerprint.objects.bulk_create(
        Fingerprint(erasure=erasure, workspace=workspace, **each._asdict())
        for workspace in workspaces
        for each in prints
    )


def print_of(spelling: str) -> Print:
    salt = secrets.token_hex(16)
    return Print(len(spelling), int(_sketches(_sums(spelling), len(spelling))[0]), salt, _digest(salt, spelling))


def filter_for(workspace: Workspace | None, mask: str) -> Filter | None:
    prints = Fingerprint.objects.filter(Q(workspace=None) | Q(workspace=workspace))
    rows = frozenset(prints.values_list("length", "sketch", "salt", "digest"))
    return _door(rows, mask) if rows else None


class ForgottenFilter:
    def __init__(self, prints: Iterable[Print], mask: str) -> None:
        self.mask = mask
        self.prints: dict[tuple[int, int], list[Print]] = defaultdict(list)
        self.wanted: dict[int, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(1 << _SKETCH_BITS, np.bool_))
        for each in prints:
            self.prints[each.length, each.sketch].append(each)
            self.wanted[each.length][each.sketch] = True
        self.shortest, self.longest = min(self.wanted), max(self.wanted)

    def __call__(self, text: str) -> str:
        lower = lowered(text)
        spans = [
            (offset + start, offset + end)
            for offset in range(0, len(text) - self.shortest + 1, _WINDOW_CHARS)
            for start, end in self._find(lower[offset : offset + _WINDOW_CHARS + self.longest - 1])
        ]
        return masked(text, spans, self.mask) if spans else text

    def _find(self, text: str) -> Iterator[Span]:
        sums = _sums(text)
        for length, wanted in self.wanted.items():
            if length > len(text):
                continue
            sketches, end = _sketches(sums, length), 0
            for start in np.flatnonzero(wanted[sketches]).tolist():
                if start >= end and self._is_forgotten(text[start : start + length], int(sketches[start])):
                    end = start + length
                    yield start, end

    def _is_forgotten(self, stretch: str, sketch: int) -> bool:
        return any(_digest(each.salt, stretch) == each.digest for each in self.prints[len(stretch), sketch])


@functools.lru_cache(maxsize=64)
def _door(rows: frozenset[tuple[int, int, str, str]], mask: str) -> ForgottenFilter:
    return ForgottenFilter(map(Print._make, rows), mask)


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
