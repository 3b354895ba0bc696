"""Cutting English and Chinese into sentences, and telling what a message's author wrote from what they pasted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memoryhub.text.analysis import fold
from memoryhub.text.blocks import BULLET, lines_outside_fences

_QUOTED = re.compile(
    r"`[^`]{1,300}`|\"[^\"]{1,300}\"|“[^“”]{1,300}”|「[^「」]{1,300}」|『[^『』]{1,300}』|‘[^‘’]{1,300}’(?!\w)"
    r"|(?<!\w)'[^']{1,300}'(?!\w)"
)
_ITEM = re.compile(rf"(?:{BULLET.pattern})(?:\[[ x]\] )?")
SENTENCE_END = re.compile(r"[。！？]+|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<! )[.!?](?=\s|$)|[!?](?=[一-鿿])")
_ASKS = re.compile(r"[?？]|^(why|how|what|where|which|who|when)\b|为什么|怎么|如何|什么|哪|多少")
_PASTED = re.compile(
    r">|//|/\*|#|\$ |--|<[\w/!]|[{}|]|at \S+ ?\(|File \"|\[?\d{4}-\d\d-\d\d[ T]\d|\[?\d\d:\d\d:\d\d"
    r"|\[?(?:WARN(?:ING)?|ERROR|INFO|DEBUG|FATAL|TRACE|FAIL(?:ED)?)\b|[\w.]{0,80}(?:Error|Exception|Warning):"
    r"|(?:error|warning|fatal|hint|panic)(?:\[\w+\])?:|npm (?:ERR|WARN)|[\w./\\-]{1,200}:\d+[: ]"
)


@dataclass(frozen=True)
class Line:
    text: str  # without its bullet or number
    is_item: bool


def own_lines(message: str) -> Iterator[Line]:
    """Lines that are not code, quotation or program output. A wrapped sentence is one line."""
    parts: list[str] = []
    is_item = False
    for _, raw in lines_outside_fences(message.splitlines()):
        text = raw.strip()
        item = _ITEM.match(text)
        pasted = bool(_PASTED.match(text))
        if parts and (item or pasted or not _continues(parts[-1], text)):
            yield Line(" ".join(parts), is_item)
            parts = []
        if text and not pasted:
            is_item = is_item if parts else bool(item)
            parts.append(text[item.end() :] if item else text)
    if parts:
        yield Line(" ".join(parts), is_item)


def split_sentences(line: str) -> list[str]:
    ends = [match.end() for match in SENTENCE_END.finditer(hide_quoted(line))]
    pieces = (line[start:end].strip() for start, end in zip([0, *ends], [*ends, len(line)], strict=True))
    return [piece for piece in pieces if piece]


def asks(text: str) -> bool:
    return _ASKS.search(fold(text)) is not None


def hide_quoted(text: str) -> str:
    """The same length, with quotations and inline code blanked: their words are not the speaker's."""
    return _QUOTED.sub(lambda match: "_" * len(match[0]), text)


def _continues(before: str, text: str) -> bool:
    return len(before) >= 60 and before[-1] not in ".!?:。！？：" and text[:1].islower()
