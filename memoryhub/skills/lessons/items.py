"""A skill's text as items, one for each lesson. A change to one leaves every other byte."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent, indent

from memoryhub.text import blocks, front_matter
from memoryhub.text.blocks import Block, Kind

_LAYOUT = (Kind.HEADING, Kind.COMMENT, Kind.RULE)
_NUMBER = re.compile(r"[\d一二三四五六七八九十]")


@dataclass(frozen=True)
class Item:
    """A bullet with all that it holds, a paragraph or a table; or steps or code, with the line that leads to them."""

    text: str
    start: int
    end: int
    bullet: str  # blank if it has none
    heading: str  # of its section; blank under the title


def read(text: str) -> list[Item]:
    return list(_items(text, _blocks(text)))


def texts(text: str) -> list[str]:
    return [item.text for item in read(text)]


def title_of(text: str) -> str:
    return next((block.text for block in _blocks(text) if block.kind is Kind.HEADING and block.marker == "#"), "")


def normal(words: str) -> str:
    """The text of the one item that `words` make, however they are laid out."""
    words = dedent(words.replace("\r\n", "\n").replace("\r", "\n")).strip()
    for attempt in (words, _bulleted(words, "-")):
        found = blocks.read(attempt)
        made = list(_items(attempt, found))
        if len(made) == 1 and (made[0].start, made[0].end) == (0, len(attempt)):
            return made[0].text
    plain = " ".join(words.split()).lstrip("#-*_=<! ")  # a heading or a ruler would end the item
    return plain if plain == words else normal(plain)


def added(text: str, words: str, heading: str = "") -> str:
    """With an item at the end of the section `heading`, which is made if need be. Else at the end of the first list."""
    found = _blocks(text)
    present = list(_items(text, found))
    titles = [block for block in found if block.kind is Kind.HEADING]
    section = next((block for block in titles if block.text.casefold() == heading.casefold()), None)
    if section:
        ends = next((block.start for block in titles if block.start > section.start), len(text))
        before = [item for item in present if section.end < item.start < ends]
        at = before[-1].end if before else section.end
    elif heading:
        text = f"{text.rstrip()}\n\n## {heading}{text[len(text.rstrip()) :]}"
        before, at = [], len(text.rstrip())
    else:
        ends = next((block.start for block in titles if block.marker != "#"), len(text))
        before = [item for item in present if item.start < ends]
        at = before[-1].end if before else len(text[:ends].rstrip())
    at = _line_end(text, at)
    bullet = before[-1].bullet if before else ""
    gap = "\n" if bullet else "\n\n"
    if _stands_bare(words) and words in texts(bare := f"{text[:at]}\n\n{words}{text[at:]}"):
        return bare
    return text[:at] + gap + _bulleted(words, bullet or "-") + text[at:]


def replaced(text: str, item: Item, words: str) -> str:
    head, tail = text[: item.start], text[item.end :]
    if not item.bullet and words in texts(head + words + tail):
        return head + words + tail
    margin = text[item.start : item.end].partition(item.bullet)[0] if item.bullet else ""
    return head + indent(_bulleted(words, item.bullet or "-"), margin) + tail


def removed(text: str, item: Item) -> str:
    """A section goes with its last item."""
    found = _blocks(text)
    before = [block for block in found if block.end < item.start][-1:]
    after = [block for block in found if block.start > item.end][:1]
    start, end = item.start, _line_end(text, item.end)
    opens = before and before[0].kind is Kind.HEADING and before[0].marker != "#"
    if opens and (not after or (after[0].kind is Kind.HEADING and len(after[0].marker) <= len(before[0].marker))):
        start = before[0].start
    if text[:start].endswith("\n\n") and text[end : end + 2] in ("\n\n", "\n", ""):
        start -= 1
    return text[: max(start - 1, 0)] + text[end:]


def _blocks(text: str) -> list[Block]:
    return blocks.read(text, len(text) - len(front_matter.split(text)[1]))


def _items(text: str, found: list[Block]) -> Iterator[Item]:
    heading, group = "", list[Block]()
    for block in [*found, None]:
        if group and not (block and _continues(group, block)):
            if (item := _item(text, group, heading)).text:
                yield item
            group = []
        if block and block.kind is Kind.HEADING:
            heading = "" if block.marker == "#" else block.text
        elif block and block.kind not in _LAYOUT:
            group.append(block)


def _continues(group: list[Block], block: Block) -> bool:
    last = group[-1]
    if _is_step(block) and any(map(_is_step, group)):
        return True
    leads = last.kind is Kind.PARAGRAPH and last.text.endswith((":", "："))
    if block.kind is Kind.FENCE:
        return leads or _is_step(last)
    return leads and (_is_step(block) or block.kind is Kind.TABLE)


def _item(text: str, group: list[Block], heading: str) -> Item:
    first, end = group[0], group[-1].end
    bullet = first.marker if first.kind is Kind.ITEM and not _is_step(first) else ""
    own = first.children if bullet else group
    if len(own) == 1 and own[0].kind is Kind.PARAGRAPH:
        words = own[0].text  # a wrapped line is still one rule
    elif bullet:
        line, _newline, rest = text[first.text_start : end].partition("\n")
        words = f"{line}\n{dedent(rest)}"
    else:
        words = dedent(text[first.start : end])
    return Item("\n".join(map(str.rstrip, words.strip().split("\n"))), first.start, end, bullet, heading)


def _is_step(block: Block) -> bool:
    return block.kind is Kind.ITEM and bool(_NUMBER.match(block.marker))


def _stands_bare(words: str) -> bool:
    """Steps, code or a table with no line to lead them would look odd behind a bullet."""
    return any(block.kind is not Kind.PARAGRAPH for block in blocks.read(words)[:1])


def _bulleted(words: str, bullet: str) -> str:
    return f"{bullet} {indent(words, '  ').lstrip()}"


def _line_end(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)
