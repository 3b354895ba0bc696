"""An entry's body as passages, each one fact: a list item, a table row, a paragraph with its code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from memoryhub.text import blocks
from memoryhub.text.blocks import Block, Kind
from memoryhub.text.caching import cached_by_size
from memoryhub.text.sentences import SENTENCE_END

Span = tuple[int, int]

_LONG = 420  # characters; a longer block is split
_LEAD_IN = 120
_CLAUSE_END = re.compile(rf"{SENTENCE_END.pattern}|；|;(?=\s)")
_LINE_END = re.compile("\n")
_BARE_LINE = re.compile(r"^[^\s:：][^:：\n]{0,30}(?:: |：)", re.MULTILINE)
_LABEL = re.compile(
    r"[\s>]*(?:[-*+•·] *|\d+[.)、] *)?"  # a bullet
    r"(?:\*\*(.{1,40}?)\*\*|([^\n:：,，。`|]{1,24})(?:: |：)|\|([^|]{1,40})\|)"  # **label**, label: or |label|
)


@dataclass(frozen=True)
class Passage:
    span: Span
    context: tuple[Span, ...]  # what it needs around it: subheadings, a lead-in, a table's header, a parent item
    stands_alone: bool = False  # an item or a row, as against a piece of running text


@cached_by_size(4_000_000)
def split(body: str) -> tuple[Passage, ...]:
    if len(body) <= _LONG and "\n" not in body:  # as every digest line is
        return (Passage((0, len(body)), ()),)
    passages = tuple(_Splitter(body).walk(blocks.read(body), ()))
    return passages or (Passage((0, len(body)), ()),)


def label_of(passage: str) -> str:
    """The subject that a passage opens with, as in `- **Tax**: …` or a row's first cell."""
    match = _LABEL.match(passage)
    return next(filter(None, match.groups())) if match else ""


def excerpt(body: str, passages: Iterable[Passage]) -> str:
    """The passages in the body's order, each under its context."""
    text, reached = "", 0
    for start, end in sorted({span for passage in passages for span in (*passage.context, passage.span)}):
        if end <= reached:
            continue
        start = max(start, reached)
        skipped = body[reached:start]
        at_line_start = start == 0 or body[start - 1] == "\n"
        if not skipped.strip():
            text += skipped
        elif at_line_start:
            text += "\n"
        else:
            text += "\n… "
        text, reached = text + body[start:end], end
    return text.strip("\n")


def _runs(siblings: Sequence[Block]) -> Iterator[list[Block]]:
    """The items of each list together, and every other block alone. Rules say nothing."""
    for (kind, _steps), run in groupby(siblings, lambda block: (block.kind, _is_step(block))):
        if kind is Kind.ITEM:
            yield list(run)
        elif kind is not Kind.RULE:
            yield from ([block] for block in run)


def _is_step(block: Block) -> bool:
    return block.marker.endswith((".", ")"))


class _Splitter:
    def __init__(self, body: str) -> None:
        self.body = body

    def walk(self, siblings: Sequence[Block], outer: tuple[Span, ...]) -> Iterator[Passage]:
        headings: dict[str, Span] = {}
        lead_in: tuple[Span, ...] = ()
        runs = list(_runs(siblings))
        for run, following in zip_longest(runs, (run[0] for run in runs[1:])):
            block, span = run[0], (run[0].start, run[-1].end)
            if block.kind is Kind.HEADING:
                headings = {mark: kept for mark, kept in headings.items() if mark < block.marker} | {block.marker: span}
            context = (*outer, *headings.values(), *lead_in)
            lead_in = ()
            if self.is_code(block):
                yield from self.code(span, context, fenced=block.kind is Kind.FENCE)
            elif block.kind is Kind.PARAGRAPH and following and self.leads_into(span, following):
                lead_in = (span,)
            elif block.kind is Kind.ITEM:
                yield from self.items(run, context)
            elif block.kind is Kind.TABLE and (rows := block.children[1:]):
                header = block.start, rows[0].start - 1
                yield from (Passage((row.start, row.end), (*context, header), True) for row in rows)
            elif not (block.kind is Kind.HEADING and following and following.kind is not Kind.HEADING):
                yield from self.prose(span, context)

    def is_code(self, block: Block) -> bool:
        is_indented = block.kind is Kind.PARAGRAPH and self.body.startswith(("    ", "\t"), block.start)
        return is_indented or block.kind is Kind.FENCE

    def leads_into(self, paragraph: Span, following: Block) -> bool:
        text = self.body[slice(*paragraph)]
        if self.is_code(following):
            return len(text) <= _LONG
        is_caption = len(text) <= _LEAD_IN and not text.endswith((".", "。"))
        return is_caption and following.kind in (Kind.ITEM, Kind.TABLE)

    def items(self, items: list[Block], context: tuple[Span, ...]) -> Iterator[Passage]:
        start, end = items[0].start, items[-1].end
        if _is_step(items[0]) and end - start <= _LONG:  # steps are of little use one by one
            yield Passage((start, end), context)
            return
        for item in items:
            head, *rest = item.children
            if item.end - item.start <= _LONG:
                yield Passage((item.start, item.end), context, True)
            elif any(_runs(rest)) and head.end - head.start <= _LONG:
                yield from self.walk(rest, (*context, (head.start, head.end)))
            else:
                yield from self.walk(item.children, context)

    def code(self, span: Span, context: tuple[Span, ...], *, fenced: bool) -> Iterator[Passage]:
        start, end = span
        text = self.body[start:end]
        if fenced and len(text) > _LONG and text.count("\n") > 1:
            inner = start + text.index("\n") + 1, start + text.rindex("\n")
            context, span = (*context, (start, inner[0] - 1), (inner[1] + 1, end)), inner
        yield from (Passage(piece, context) for piece in self.pieces(span, _LINE_END))

    def prose(self, span: Span, context: tuple[Span, ...]) -> Iterator[Passage]:
        """Lines typed as `label: fact` are a list in all but syntax."""
        starts = sorted({span[0], *(match.start() for match in _BARE_LINE.finditer(self.body, *span))})
        for start, end in zip(starts, [*(start - 1 for start in starts[1:]), span[1]], strict=True):
            yield from (Passage(piece, context, len(starts) > 1) for piece in self.pieces((start, end), _CLAUSE_END))

    def pieces(self, span: Span, boundary: re.Pattern[str]) -> Iterator[Span]:
        start, end = span
        while end - start > _LONG:
            window = start + _LONG // 3, start + _LONG
            found = boundary.search(self.body, *window) or _LINE_END.search(self.body, *window)
            cut = found.end() if found else self.body.rfind(" ", *window) + 1 or window[1]
            yield start, cut - (self.body[cut - 1] == "\n")
            start = cut
        yield start, end
