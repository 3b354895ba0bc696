"""Taking text out of a memory file while its structure stays whole."""

import re
from collections.abc import Collection, Mapping
from itertools import groupby, pairwise

from memoryhub.memory.formats import cold, entries, markers
from memoryhub.memory.formats.entries import Entry
from memoryhub.memory.formats.logs import SUMMARY_TITLE
from memoryhub.store.erasing.scrub import Scrub, around

_BOOKKEEPING = re.compile(r"(<!-- wb-(?:memory|sunk|distill-batch):[\w =:-]* -->|\[batch:[0-9a-f]{64}])", re.ASCII)
_LINE_START = re.compile(r"- (?:\d\d:\d\d【自动】|\[[\d-]+] )")
_OWN_WORDS = re.compile(
    rf"^({_LINE_START.pattern}|# [\d-]+ 日志（含自动流水）|## {SUMMARY_TITLE} \d\d:\d\d|{entries.DEFAULT_HEADING}$)",
    re.MULTILINE,
)
_OWN_FIELDS = re.compile(r"\b(tags ?[:：]|(?:date|expiry) ?[:：] ?[\d-]*|importance ?[:：] ?\w*)", re.IGNORECASE)
_OPENING_CHARS = 40


def in_memory(text: str, scrub: Scrub) -> str:
    """Hashes, markers and our own words are passed over, since a chance match would break them."""
    return "".join(_in_section(section, scrub) for section in _sections(text))


def swap_lines(text: str, swaps: Mapping[str, str]) -> str:
    """Whole lines for others. An empty replacement drops the line."""
    return "\n".join(swaps.get(line, line) for line in text.split("\n") if swaps.get(line) != "")


def without_entries(text: str, made: Collection[tuple[str, str]]) -> str:
    """Without the entries that have one of these bodies, and the list items that they became in a correction."""
    if not made:
        return text
    # As they read back, which is not always as they were saved: see `lines.join_visible`.
    bodies = {entries.parse(f"## Title\n{body}").entries[0].body for _, body in made}
    for record in reversed(cold.parse(text)):
        if record.entry.body in bodies:
            text = cold.remove(text, record)
    document = entries.parse(text)
    if gone := [entry for entry in document.entries if entry.body in bodies and entry.heading_line is not None]:
        text = cold.without(document, gone)
    for title, body in made:
        fact = r"\s+".join(map(re.escape, f"**{title}**: {body}".split()))
        text = re.sub(rf"^ *(?:[-*+]|\d+[.)]) +{fact} *\n?", "", text, flags=re.MULTILINE)
    return text


def reworded(text: str, made: Collection[tuple[str, str]]) -> list[str]:
    """The titles of entries that would stay, although they look like one of these."""

    def resembles(entry: Entry) -> bool:
        return any(opening(body) in entry.body or (title == entry.title and entry.is_current) for title, body in made)

    return [entry.title for entry in entries.parse(without_entries(text, made)).entries if resembles(entry)]


def opening(text: str) -> str:
    return _LINE_START.sub("", text, count=1)[:_OPENING_CHARS]


def _sections(text: str) -> list[list[str]]:
    """Lines by entry. The comments just above a heading are its own."""
    lines, starts = re.findall(r".*\n|.+", text), [0]
    for index in (index for index, line in enumerate(lines) if line.startswith("## ")):
        while index > starts[-1] and lines[index - 1].lstrip()[:4] in ("", "<!--"):
            index -= 1
        starts.append(index)
    return [lines[start:end] for start, end in pairwise([*starts, len(lines)])]


def _in_section(lines: list[str], scrub: Scrub) -> str:
    runs = [(is_metadata, list(run)) for is_metadata, run in groupby(lines, markers.is_metadata)]
    tagged = "".join(line for line in lines if not markers.is_metadata(line))
    return "".join(
        "".join(_in_metadata(line, tagged, scrub) for line in run) if is_metadata else _in_prose("".join(run), scrub)
        for is_metadata, run in runs
    )


def _in_metadata(line: str, tagged: str, scrub: Scrub) -> str:
    tags = markers.read_metadata(line).tags
    if len(kept := scrub.tags(tags, tagged)) < len(tags):
        listed = re.compile(r"(?i:(tags\s*[:：][\s,，、]*))" + r"[\s,，、]+".join(map(re.escape, tags)))
        line = listed.sub(lambda match: match[1] + ",".join(kept), line)
    return around(_OWN_FIELDS, line, scrub)


def _in_prose(text: str, scrub: Scrub) -> str:
    pieces = enumerate(_BOOKKEEPING.split(text))
    return "".join(_in_marker(piece, scrub) if n % 2 else around(_OWN_WORDS, piece, scrub) for n, piece in pieces)


def _in_marker(line: str, scrub: Scrub) -> str:
    if (marker := markers.read_marker(line)) is None:
        return line
    reasons = [scrub(event.reason)[: markers.MAX_REASON_CHARS] for event in marker.events]
    events = tuple(
        event.model_copy(update={"reason": reason}) for event, reason in zip(marker.events, reasons, strict=True)
    )
    return line if events == marker.events else marker.model_copy(update={"events": events}).line()
