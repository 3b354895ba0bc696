"""What a memory file's lines show to a reader, and which are bookkeeping."""

import re
from itertools import pairwise

from memoryhub.memory.formats.markers import MARKER_START
from memoryhub.text import blocks
from memoryhub.text.blocks import Kind

FRONT_MATTER = re.compile(r"\n*--- *\n+[\w-]+:.*\n(?:(?!##? ).*\n)*?--- *(?:\n|$)")


def heading(line: str) -> tuple[int, str] | None:
    """The level and title of an H1 or H2."""
    found = blocks.heading(line)
    return found if found and found[0] <= 2 else None


def classify(lines: list[str]) -> list[Kind]:
    """The kind of each line. Front matter counts as a comment, and no block reaches into an entry that has an id."""
    front = FRONT_MATTER.match("\n".join(lines[:100]))
    kinds = [Kind.COMMENT] * (front[0].rstrip("\n").count("\n") + 1 if front else 0)
    walls = [number for number in range(len(kinds), len(lines)) if _opens_marked_entry(lines, number)]
    closed = ["<!---->" if MARKER_START.match(line.lstrip()) else line for line in lines]  # even a damaged one
    for start, end in pairwise([len(kinds), *walls, len(lines)]):
        kinds += blocks.line_kinds(closed[start:end])
    return kinds


def visible(text: str) -> str:
    """`text` without its comments and front matter."""
    lines = text.split("\n")
    return join_visible(lines, classify(lines))


def join_visible(lines: list[str], kinds: list[Kind]) -> str:
    """Fit for a prompt, where an underline would make a heading and an open fence would swallow what follows."""
    kept: list[str] = []
    for line, kind in zip(lines, kinds, strict=True):
        if kind is Kind.CODE:
            kept.append(line)
        elif kind is Kind.PARAGRAPH:
            text, follows_text = blocks.without_comments(line).rstrip(), bool(kept and kept[-1])
            if fence := blocks.FENCE.match(text):
                text = text[: fence.start("run")] + "\\" + text[fence.start("run") :]
            if follows_text and blocks.UNDERLINE.fullmatch(text):
                kept.append("")
            if text or follows_text:
                kept.append(text)
    return "\n".join(kept).strip("\n")


def _opens_marked_entry(lines: list[str], number: int) -> bool:
    return lines[number].startswith("##") and any(MARKER_START.match(line) for line in lines[number + 1 : number + 3])
