"""Markdown as blocks, each with its place in the text, so that one can be changed and every other byte left.

It reads as people write: `##标题` is a heading, `•` and `1、` open items, and an underline makes no heading.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate

BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)])(?:[ \t]+|$)|(?:[•·●▪]|\d{1,2}[、）]|[一二三四五六七八九十]、) *")
FENCE = re.compile(r"\s*+(?:(?:[-*+]|\d{1,3}[.)]) ++)?(?P<run>`{3,}+(?!.*`)|~{3,}+)(?P<language>.*)")
UNDERLINE = re.compile(r"\s*+(?:=++|-++)\s*")
RULE = re.compile(r"\s*+([-*_])(?: *+\1){2,}+\s*")
_HEADING = re.compile(r" {0,3}(#{1,6}+)(?:\s++|(?=[^\x00-\x7f]))(.+)")
_UNDER_HEADER = re.compile(r"(?=.*\|)(?=.*-)[-|:\s]+")
_CODE_OR_COMMENT = re.compile(r"(`[^`]*`)|<!--(?:(?!<!--).)*?-->")
_MAX_DEPTH = 16


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()  # holds what follows its bullet, and all that is indented under it
    TABLE = auto()  # holds its rows, the header first
    ROW = auto()
    FENCE = auto()  # holds its lines of code, less blank ones
    CODE = auto()
    COMMENT = auto()
    RULE = auto()  # or an underline


@dataclass
class Block:
    kind: Kind
    start: int  # of its first line
    text_start: int  # past the indentation and any bullet
    end: int  # before the white space that ends its last line
    marker: str = ""  # a heading's hashes, an item's bullet or a fence's language
    lines: list[str] = field(default_factory=list)  # its own words, unless it holds other blocks
    children: list["Block"] = field(default_factory=list)

    @property
    def text(self) -> str:
        """On one line. An item's is that of its opening paragraph."""
        return self.children[0].text if self.kind is Kind.ITEM and self.children else " ".join(self.lines)


def read(text: str, start: int = 0) -> list[Block]:
    """The outermost blocks of `text`. To pass over front matter, give the `start` of the body."""
    return _Reader(text, start + text.startswith("\ufeff", start)).read()


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Each block, followed by those that it holds."""
    for block in blocks:
        yield block
        yield from walk(block.children)


def without(text: str, blocks: Iterable[Block]) -> str:
    """`text` less the lines of these blocks, which are in the text's order."""
    kept, reached = [], 0
    for block in blocks:
        if block.end > reached:
            kept.append(text[reached : block.start])
            reached = text.find("\n", block.end) + 1 or len(text)
    return "".join(kept) + text[reached:]


def heading(line: str) -> tuple[int, str] | None:
    """The level and title, if this line of prose is a heading."""
    if not (match := _HEADING.match(line)):
        return None
    title = without_comments(match[2]).strip()
    bare = title.rstrip("#")
    return len(match[1]), bare.rstrip() if bare.endswith(" ") else title


def without_comments(line: str) -> str:
    return _CODE_OR_COMMENT.sub(lambda match: match[1] or "", line) if "<!--" in line else line


def line_kinds(lines: Sequence[str]) -> list[Kind]:
    """CODE for each line of a fence, COMMENT for each line of a comment, and PARAGRAPH for all the rest."""
    kinds = [Kind.PARAGRAPH] * len(lines)
    for first, (kind, last) in _enclosures(lines).items():
        kinds[first : last + 1] = [Kind.CODE if kind is Kind.FENCE else kind] * (last + 1 - first)
    return kinds


def fences(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The opening and closing line of each fence as a renderer pairs them: one left open closes past the last line."""
    closers, reached = _closers(lines), 0
    for first in reversed(closers):
        if first >= reached:
            reached = closers[first][0] + 1
            yield first, reached - 1


def lines_outside_fences(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """With their indexes. For messages, where all that follows an open fence was pasted."""
    fenced = {index for first, last in fences(lines) for index in range(first, last + 1)}
    return ((index, line) for index, line in enumerate(lines) if index not in fenced)


def _closers(lines: Sequence[str]) -> dict[int, tuple[int, bool]]:
    """For each line that can open a fence, last first: the line that would close it, and if another opens before."""
    found = {}
    closing: dict[tuple[str, int], int] = {}
    opening: dict[tuple[str, int], int] = {}
    for number in reversed(range(len(lines))):
        if match := FENCE.match(lines[number]):
            character, length = key = match["run"][0], len(match["run"])
            last = closing.get(key, len(lines))
            found[number] = last, opening.get(key, last) < last
            nearest = closing if lines[number].strip() == match["run"] else opening
            nearest.update(((character, shorter), number) for shorter in range(3, length + 1))
    return found


def _enclosures(lines: Sequence[str]) -> dict[int, tuple[Kind, int]]:
    """The fences and comments, by first line, with their last. A fence that was never closed is prose.

    Such a fence could pair with a later one and swallow the sections between. So of all ways to pair them, this takes
    the one that leaves the fewest over and then hides the fewest `##` headings.
    """
    count, closers, comment_end = len(lines), _closers(lines), 0
    left_over = count + 1  # outweighs any number of headings
    cost, headings = [0] * (count + 1), [0] * (count + 1)  # from each line to the end
    best: dict[int, tuple[Kind, int]] = {}
    for number in reversed(range(count)):
        line, cost[number] = lines[number], cost[number + 1]
        headings[number] = headings[number + 1] + (line.startswith("##") and not line.startswith("###"))
        if number in closers:
            last, is_interrupted = closers[number]
            cost[number] += left_over
            if last < count:
                paired = cost[last + 1] + headings[number] - headings[last] + left_over * is_interrupted
                if paired <= cost[number]:
                    best[number], cost[number] = (Kind.FENCE, last), paired
        elif line.lstrip().startswith("<!--") and not ("-->" in line and without_comments(line).strip()):
            last = number if "-->" in line else comment_end or number
            best[number], cost[number] = (Kind.COMMENT, last), cost[last + 1]
        if "-->" in line:
            comment_end = 0 if "<!--" in line else number  # else it closes a later comment

    chosen, reached = {}, 0
    for first in reversed(best):
        if first >= reached:
            chosen[first], reached = best[first], best[first][1] + 1
    return chosen


class _Reader:
    def __init__(self, text: str, start: int) -> None:
        lines = text[start:].split("\n")
        self.starts = list(accumulate((len(line) + 1 for line in lines), initial=start))
        self.lines = [line.rstrip() for line in lines]
        self.enclosures = _enclosures(self.lines)
        self.blocks: list[Block] = []
        self.items: list[tuple[int, Block]] = []  # those still open, each with its indentation

    def read(self) -> list[Block]:
        number = 0
        while number < len(self.lines):
            number = self.take(number) + 1 if self.lines[number] else number + 1
        return self.blocks

    def take(self, first: int) -> int:
        """Adds the block that opens on this line, and returns its last."""
        line = self.lines[first]
        column = len(line) - len(line.lstrip())
        indentation, kind = len(line[:column].expandtabs(4)), self.kind_at(first)
        while self.items and (
            indentation < self.items[-1][0] + 2 or kind is Kind.HEADING or len(self.items) >= _MAX_DEPTH
        ):
            self.items.pop()
        siblings = self.items[-1][1].children if self.items else self.blocks
        if kind is not Kind.RULE and (bullet := BULLET.match(line, column)):
            column = bullet.end()
            item = Block(Kind.ITEM, self.starts[first], self.starts[first] + column, 0, bullet[0].strip())
            siblings.append(item)
            self.items.append((indentation, item))
            siblings = item.children
        block = Block(kind, self.starts[first], self.starts[first] + column, 0)
        last = self.fill(block, first, line[column:])
        siblings.append(block)
        for each in (block, *(item for _indentation, item in self.items)):
            each.end = self.starts[last] + len(self.lines[last])
        return last

    def fill(self, block: Block, first: int, words: str) -> int:
        last = self.enclosures[first][1] if first in self.enclosures else first
        if block.kind is Kind.HEADING and (found := heading(self.lines[first])):
            block.marker, block.lines = "#" * found[0], [found[1]]
        elif block.kind is Kind.FENCE:
            block.marker = words.lstrip("`~").strip()
            block.children = [self.line(Kind.CODE, number) for number in range(first + 1, last) if self.lines[number]]
        elif block.kind is Kind.TABLE:
            last += 1
            while self.is_plain(last + 1) and "|" in self.lines[last + 1]:
                last += 1
            block.children = [self.line(Kind.ROW, number) for number in (first, *range(first + 2, last + 1))]
        elif block.kind is Kind.PARAGRAPH:
            block.lines = [words]
            while self.is_plain(last + 1) and not self.lines[last + 1].lstrip().startswith("|"):
                last += 1
                block.lines.append(self.lines[last].lstrip())
        return last

    def kind_at(self, number: int) -> Kind:
        line = self.lines[number]
        if number in self.enclosures:
            return self.enclosures[number][0]
        if _HEADING.match(line):
            return Kind.HEADING
        if RULE.fullmatch(line) or UNDERLINE.fullmatch(line):
            return Kind.RULE
        is_header = "|" in line and any(map(_UNDER_HEADER.fullmatch, self.lines[number + 1 : number + 2]))
        return Kind.TABLE if is_header else Kind.PARAGRAPH

    def is_plain(self, number: int) -> bool:
        """Whether the line can go on with the block above it."""
        line = self.lines[number].lstrip() if number < len(self.lines) else ""
        return bool(line) and self.kind_at(number) is Kind.PARAGRAPH and not BULLET.match(line)

    def line(self, kind: Kind, number: int) -> Block:
        words, end = self.lines[number].lstrip(), self.starts[number] + len(self.lines[number])
        return Block(kind, self.starts[number], end - len(words), end, lines=[words])
