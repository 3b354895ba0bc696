"""What a model is shown of MEMORY.md to shorten, and the checks on what it returns.

It sees the current entries alone, with a number in place of each id marker. History and markers are put back here, so
that it cannot damage them.
"""

import re
from dataclasses import dataclass

from memoryhub.memory.formats import entries
from memoryhub.memory.formats.entries import Document
from memoryhub.memory.formats.markers import size
from memoryhub.memory.pipelines import chunks
from memoryhub.memory.pipelines.replies import unwrap
from memoryhub.phrases import phrase
from memoryhub.text import blocks

_ANCHOR_SHARE = 0.85
_LEAST_SAVING = 0.1
_STAND_IN = re.compile(r"^<!-- id: (\d+) -->$", re.MULTILINE)
_ANCHOR = re.compile(
    r"`([^`\n]+)`"  # code
    r"|((?<![\w.~:/\\-])(?:[A-Za-z]:|[\w.~-]*)(?:[/\\][\w.-]*\w)+)"  # paths
    r"|(?<![\w.])(v?\d+(?:\.\d+)+|\d{3,})"  # versions, ports
    r"|(?<![\w-])(--[a-z][\w-]+)",  # options
    re.ASCII,
)


@dataclass(frozen=True)
class Condensed:
    text: str
    problems: list[str]


def for_model(text: str) -> str:
    document = entries.parse(text)
    lines: list[str | None] = list(document.lines)
    for number, entry in enumerate(document.entries):
        if not entry.is_current:
            lines[entry.start : entry.end] = [None] * (entry.end - entry.start)
        elif entry.marker_line is not None:
            lines[entry.marker_line] = f"<!-- id: {number} -->"
    return "\n".join(line for line in lines if line is not None and not chunks.RECEIPT.match(line))


def without_ids(shown: str) -> str:
    """What counts towards the size of that."""
    return re.sub(rf"\n{_STAND_IN.pattern}", "", shown, flags=re.MULTILINE)


def check(old: str, reply: str, threshold: int) -> Condensed:
    before, reply = entries.parse(old), unwrap(reply)
    marked = {str(number): entry.marker for number, entry in enumerate(before.entries) if entry.is_current}
    lines = {number: marker.line() for number, marker in marked.items() if marker}
    text = _STAND_IN.sub(lambda match: lines.get(match[1], ""), reply) + "\n"
    for entry in before.entries:
        if not entry.is_current:
            text = entries.append(text, before.source(entry))
    after, lost = entries.parse(text), lost_between(old, text)

    problems: list[str] = []
    if not reply.startswith(("#", "<!--")) and reply[:20] != old.lstrip()[:20]:
        problems.append(phrase("The reply does not begin as the file does."))
    if len(after.current) * 2 < len(before.current) or not after.current:
        problems.append(phrase("More than half of the entries are gone."))
    if not keeps_history(old, text):
        problems.append(phrase("An entry's id is missing or doubled."))
    if size(text) >= size(old) or size(text) > max(threshold, size(old) * (1 - _LEAST_SAVING)):
        problems.append(phrase("It is not short enough: %(size)s characters.", size=size(text)))
    if len(lost) > len(_anchors(_said(before))) * (1 - _ANCHOR_SHARE):
        problems.append(lost_anchors(lost))
    return Condensed(text, problems)


def keeps_history(old: str, new: str) -> bool:
    return _history(entries.parse(old)) == _history(entries.parse(new))


def lost_between(old: str, new: str) -> list[str]:
    kept = _said(entries.parse(new))
    return [anchor for anchor in _anchors(_said(entries.parse(old))) if anchor not in kept]


def lost_anchors(lost: list[str]) -> str:
    return phrase("These paths, commands or versions are gone: %(list)s", list=", ".join(lost[:30]))


def _anchors(text: str) -> list[str]:
    """What must survive letter for letter."""
    fences = [block for block in blocks.walk(blocks.read(text)) if block.kind is blocks.Kind.FENCE]
    commands, prose = [line.text for fence in fences for line in fence.children], blocks.without(text, fences)
    return list(dict.fromkeys([*commands, *("".join(found) for found in _ANCHOR.findall(prose))]))


def _said(document: Document) -> str:
    return "\n".join(entry.text for entry in document.current)


def _history(document: Document) -> list[tuple[str, str]]:
    return sorted((entry.id or "", entry.state) for entry in document.entries if entry.marker_line is not None)
