"""Which lines two texts share. difflib alone can take hours where many lines are alike."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

Pair = tuple[int, int]

_SMALL = 2500  # pairs of lines, few enough to compare each with each


class LineMatcher(SequenceMatcher[str]):
    """Lines that occur once on each side are paired first. Between them, repeated lines are paired in their order."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self.old, self.new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for a, b in self._pairs(range(len(self.old)), range(len(self.new)), depth=0):
            if blocks and (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size) == (a, b):
                blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + 1)
            else:
                blocks.append(Match(a, b, 1))
        return [*blocks, Match(len(self.old), len(self.new), 0)]

    def _pairs(self, a: range, b: range, depth: int) -> Iterator[Pair]:
        head = self._equal_run(a, b)
        tail = self._equal_run(a[head:][::-1], b[head:][::-1])
        yield from zip(a[:head], b[:head], strict=True)
        yield from self._between(a[head : len(a) - tail], b[head : len(b) - tail], depth)
        yield from zip(a[len(a) - tail :], b[len(b) - tail :], strict=True)

    def _between(self, a: range, b: range, depth: int) -> Iterator[Pair]:
        if not (a and b):
            return
        old, new = self.old[a.start : a.stop], self.new[b.start : b.stop]
        if len(a) * len(b) <= _SMALL:
            for i, j, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
                yield from zip(a[i : i + size], b[j : j + size], strict=True)
        elif depth < 2:
            i = j = 0
            for next_i, next_j in _in_order(_candidates(old, new, unique=depth == 0)):
                yield from self._pairs(a[i:next_i], b[j:next_j], depth + 1)
                yield a[next_i], b[next_j]
                i, j = next_i + 1, next_j + 1
            yield from self._pairs(a[i:], b[j:], depth + 1)

    def _equal_run(self, a: range, b: range) -> int:
        differing = (count for count, (i, j) in enumerate(zip(a, b, strict=False)) if self.old[i] != self.new[j])
        return next(differing, min(len(a), len(b)))


def unified(before: str, after: str, context: int = 3) -> Iterator[tuple[str, str]]:
    """The lines of a unified diff, each as its sign and its text."""
    old, new = before.splitlines(), after.splitlines()
    for group in LineMatcher(old, new).get_grouped_opcodes(context):
        (_, a, _, b, _), (_, _, a_end, _, b_end) = group[0], group[-1]
        yield "@", f"@ -{a + 1},{a_end - a} +{b + 1},{b_end - b} @@"
        for tag, a, a_end, b, b_end in group:
            yield from ((" " if tag == "equal" else "-", line) for line in old[a:a_end])
            yield from (("+", line) for line in new[b:b_end] if tag != "equal")


def _candidates(old: Sequence[str], new: Sequence[str], *, unique: bool) -> list[Pair]:
    """A line's first occurrence goes with its first on the other side, and so on."""
    places: dict[str, list[int]] = {}
    for index in reversed(range(len(new))):
        places.setdefault(new[index], []).append(index)
    if unique:
        places = {line: places[line] for line, n in Counter(old).items() if n == 1 == len(places.get(line, ()))}
    return [(index, places[line].pop()) for index, line in enumerate(old) if places.get(line)]


def _in_order(pairs: list[Pair]) -> list[Pair]:
    """The most of them that rise on both sides, by patience sorting."""
    tops: list[Pair] = []
    below: dict[Pair, Pair | None] = {}
    for pair in pairs:
        pile = bisect_left(tops, pair[1], key=lambda top: top[1])
        below[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    chain = tops[-1:]
    while chain and (earlier := below[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]
