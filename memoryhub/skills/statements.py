"""A skill's body as separate rules."""

import re
from collections.abc import Iterator

from memoryhub.text import blocks
from memoryhub.text.blocks import Block, Kind

_SAYS_NOTHING = re.compile(r"[-=*_|: ]*$|#+\s|```|~~~")  # in code: a ruler, a comment or an inner fence


def statements(body: str) -> list[str]:
    """Each list item, paragraph, row and line of fenced code, without headings and other layout."""
    return [block.text for block in _stating(body)]


def without_rules(body: str, rules: set[str]) -> str:
    """Code stays whole."""
    unwanted = (each for each in _stating(body) if each.text in rules and each.kind is not Kind.CODE)
    return blocks.without(body, unwanted)


def headings(body: str) -> set[str]:
    return {body[block.start : block.end] for block in blocks.read(body) if block.kind is Kind.HEADING}


def states(block: Block) -> bool:
    return block.kind in (Kind.PARAGRAPH, Kind.ROW, Kind.CODE) and not _SAYS_NOTHING.match(block.text)


def _stating(body: str) -> Iterator[Block]:
    return filter(states, blocks.walk(blocks.read(body)))
