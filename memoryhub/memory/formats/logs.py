"""Daily logs: digest lines and session summaries, mixed with whatever people and agents wrote."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta, tzinfo

from memoryhub.memory.formats import entries
from memoryhub.memory.formats.entries import Entry
from memoryhub.memory.formats.lines import heading, visible
from memoryhub.memory.formats.markers import Metadata
from memoryhub.text.blocks import UNDERLINE
from memoryhub.text.caching import cached_by_size
from memoryhub.text.cleaning import one_line

SUMMARY_TITLE = "会话小结"
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)\.md", re.IGNORECASE)
_DIGEST = re.compile(r"^[-*][^\S\n]+\d\d?:\d\d[^\S\n]?【自动】(.*)$", re.MULTILINE)
_BATCH = re.compile(r" ?\[batch:\w+\]")
_SAME_REQUEST_CHARS = 60


def logical_day(moment: datetime, zone: tzinfo, boundary_hour: int) -> date:
    """Work after midnight belongs to the evening before."""
    local = moment.astimezone(zone)
    return local.date() - timedelta(days=local.hour < boundary_hour)


def day_of(name: str) -> date | None:
    """The day whose log has this file name."""
    match = _NAME.fullmatch(name)
    try:
        return date.fromisoformat(match[1]) if match else None
    except ValueError:
        return None


def digest_line(at: datetime, request: str, reply: str, request_chars: int, reply_chars: int) -> str:
    reply = _inert(reply)
    if len(reply) > reply_chars:
        head = (reply_chars - 1) * 3 // 5
        reply = reply[:head] + "…" + reply[len(reply) - (reply_chars - 1 - head) :]
    return f"- {at:%H:%M}【自动】{one_line(_inert(request), request_chars)} → {reply}"


def digests(text: str) -> list[str]:
    return _DIGEST.findall(text)


def has_request(text: str, request: str, request_chars: int) -> bool:
    opening = _inert(request)[: min(_SAME_REQUEST_CHARS, request_chars - 1)].rstrip()
    return any(line.startswith(opening) for line in digests(text))


def summary_block(at: datetime, batch: str, paragraph: str) -> str:
    paragraph = _inert(paragraph).lstrip("#`~ ")
    return f"\n## {SUMMARY_TITLE} {at:%H:%M} [batch:{batch}]\n{paragraph}\n"


def count_summaries(text: str) -> int:
    return sum(entry.title.startswith(SUMMARY_TITLE) for entry in entries.parse(text).entries)


def title(day: date) -> str:
    return f"# {day} 日志（含自动流水）"


def append(text: str, day: date, addition: str) -> str:
    text = text if text.strip() else title(day)
    return text.removesuffix("\n") + "\n" + addition + "\n"


@cached_by_size(2_000_000)
def as_entries(text: str, day: date) -> tuple[Entry, ...]:
    """A log in the form that recall ranks: each section and each digest line an entry of that day."""
    found = []
    for section in entries.parse(text).entries:
        untitled = section.title == entries.PREAMBLE or section.title.startswith(SUMMARY_TITLE)
        written = "" if untitled else section.title, _DIGEST.sub("", section.body).strip("\n")
        for title, body in (written, *(("", line) for line in digests(section.body))):
            if title or body:
                key = entries.fingerprint(f"{day}\n{title}\n{body}")[:16]
                found.append(replace(section, key=key, title=title, body=body, metadata=Metadata(day=day)))
    return tuple(found)


def running_lines(text: str) -> tuple[str, ...]:
    """What a log says, without its title and bookkeeping."""
    lines = [
        _BATCH.sub("", line) for line in visible(text).split("\n") if line.strip() and not UNDERLINE.fullmatch(line)
    ]
    return tuple(lines[1:] if lines and (heading(lines[0]) or (2,))[0] == 1 else lines)


@cached_by_size(4_000_000)
def review(text: str, summary_chars: int) -> tuple[str, ...]:
    """A day in brief, the most telling first: summaries, then other headings. Digest lines tell too little."""
    summaries, titles = [], []
    for entry in entries.parse(text).entries:
        if entry.title.startswith(SUMMARY_TITLE):
            summaries.append(one_line(_DIGEST.sub("", entry.body), summary_chars))
        elif entry.heading_line is not None:
            titles.append(entry.title)
    return tuple(filter(None, (*summaries, *titles)))


def _inert(text: str) -> str:
    """One line that opens no comment."""
    return one_line(text).replace("<!--", "<! --")
