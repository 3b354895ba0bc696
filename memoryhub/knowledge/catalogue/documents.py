"""A document's Markdown form: writing ours, and reading any that people or knowledge-sync wrote."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any

from dateutil import parser as date_parser

from memoryhub.errors import Invalid
from memoryhub.phrases import phrase
from memoryhub.text import front_matter
from memoryhub.text.cleaning import one_line, storable
from memoryhub.text.markdown import as_body, lines_outside_fences

TITLE_CHARS = 80
NAME_CHARS = 200
MAX_LABELS = 50
_LISTED_CALLS = 50
_ARGUMENT_CHARS = 300
_HEADING = re.compile(r" {0,3}(#{1,2})\s+(\S.*)")
_OWN_SECTIONS = {"question", "answer", "tools", "finding", "evidence", "scope", "summary"}
_NOT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Kind(StrEnum):
    RAW = "raw"
    NOTE = "note"
    DISTILLED = "distilled"


@dataclass(frozen=True, slots=True)
class Page:
    """What one file says. A key that the file lacks is blank."""

    id: str = ""
    title: str = ""
    kind: Kind = Kind.RAW
    session: str = ""
    turn: int | None = None
    created: datetime | None = None
    outcome: str = ""
    cwd: str = ""
    workspace: str = ""
    tools: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    supersedes: str = ""
    body: str = ""  # all below the title

    def searchable(self) -> tuple[str, str]:
        """The prose and the tool calls, without the headings that every document has."""
        prose: list[str] = []
        calls: list[str] = []
        lines = self.body.split("\n")
        headings = {index: name.lower() for index, _level, name in _headings(lines)}
        target = prose
        for index, line in enumerate(lines):
            if index in headings:
                target = calls if headings[index] == "tools" else prose
            if headings.get(index) not in _OWN_SECTIONS:
                target.append(line)
        return "\n".join(prose).strip(), "\n".join(calls).strip()


def title_for(question: str, answer: str) -> str:
    """The first line that says something."""
    lines = (line for text in (question, answer) for line in text[:2000].splitlines())
    line = next((line for line in lines if re.search(r"\w", line) and not line.lstrip().startswith("```")), "")
    return one_line(line.lstrip("#> \t"), TITLE_CHARS) or "Untitled"


def turn_body(question: str, answer: str, calls: Sequence[tuple[str, str]]) -> str:
    listed = [
        f"- `{one_line(name, NAME_CHARS).replace('`', '')}` — {one_line(arguments, _ARGUMENT_CHARS)}".rstrip(" —")
        for name, arguments in calls[:_LISTED_CALLS]
    ]
    if len(calls) > len(listed):
        listed.append(f"- … +{len(calls) - len(listed)}")
    return sections(Question=question, Answer=answer, Tools="\n".join(listed))


def sections(**texts: str) -> str:
    return "\n\n".join(f"## {name}\n\n{as_body(text)}" for name, text in texts.items() if text.strip())


def labels(values: Iterable[str]) -> tuple[str, ...]:
    """Tags or tool names: tidy, distinct and bounded."""
    tidy = (one_line(storable(value).strip().lstrip("#"), NAME_CHARS) for value in values)
    return tuple(dict.fromkeys(filter(None, tidy)))[:MAX_LABELS]


def render(page: Page) -> str:
    created = page.created and page.created.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    keys = {
        "id": page.id,
        "title": page.title,
        "session": page.session,
        "turn": page.turn,
        "created": created,
        "outcome": page.outcome,
        "cwd": page.cwd,
        "tools": page.tools,
        "kind": page.kind,
        "tags": page.tags,
        "supersedes": page.supersedes,
        "workspace": page.workspace,
    }
    # JSON values are YAML too, in the double-quoted form that knowledge-sync writes.
    block = "".join(f"{key}: {json.dumps(v, ensure_ascii=False)}\n" for key, v in keys.items() if v not in ("", None))
    block = _NOT_FOR_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", block)
    return f"---\n{block}---\n\n# {page.title}\n\n{page.body}\n"


def parse(text: str) -> Page:
    """Raises Invalid, naming the cause."""
    found, body = _split(storable(text))
    keys = {str(key).strip().lower(): value for key, value in found.items() if value is not None}
    lines = body.split("\n")
    headings = _headings(lines)
    title = ""
    if headings and headings[0][1] == 1:
        title = headings[0][2]
        del lines[headings[0][0]]
    stated = _text(keys, "title")
    body = "\n".join(lines).strip()
    if stated and title and one_line(stated) != one_line(title):  # one of the two was edited: both stay searchable
        body = f"{as_body(title)}\n\n{body}"
    if not body and not title and not stated:
        raise Invalid(phrase("The file is empty."))
    return Page(
        id=one_line(_text(keys, "id"))[:NAME_CHARS],
        title=one_line(stated or title, NAME_CHARS),
        kind=_kind(keys, {name.lower() for _index, _level, name in headings}),
        session=_text(keys, "session"),
        turn=_turn(keys),
        created=_created(keys),
        outcome=_text(keys, "outcome")[:NAME_CHARS],
        cwd=_text(keys, "cwd"),
        workspace=_text(keys, "workspace"),
        tools=_list(keys, "tools"),
        tags=_list(keys, "tags"),
        supersedes=_text(keys, "supersedes")[:NAME_CHARS],
        body=body,
    )


def _split(text: str) -> tuple[dict[str, Any], str]:
    """Front matter counts also where someone has typed a few lines above it."""
    late = re.match(r"((?:(?!---)[^\n]*\n){1,10})(---[ \t]*\n(?i:id|title): .*)", text.lstrip(), re.DOTALL)
    if late and "```" not in late[1]:
        keys, body = front_matter.split(late[2])
        return keys, f"{as_body(late[1])}\n\n{body}"
    return front_matter.split(text)


def _headings(lines: list[str]) -> list[tuple[int, int, str]]:
    matches = ((index, _HEADING.match(line)) for index, line in lines_outside_fences(lines))
    return [(index, len(match[1]), match[2].strip()) for index, match in matches if match]


def _text(keys: dict[str, Any], key: str) -> str:
    value = keys.get(key, "")
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else ""
    if isinstance(value, list | dict):
        raise Invalid(phrase("%(key)s must be one value. Put it in double quotes.", key=key))
    return storable(str(value)).strip()


def _list(keys: dict[str, Any], key: str) -> tuple[str, ...]:
    value = keys.get(key, [])
    items = value if isinstance(value, list) else re.split("[,，、;]", _text(keys, key))
    return labels(str(item) for item in items if item is not None)


def _kind(keys: dict[str, Any], headings: set[str]) -> Kind:
    stated = _text(keys, "kind").lower()
    if not stated:
        if headings & {"question", "answer"}:
            return Kind.DISTILLED if "summary" in headings and "finding" in headings else Kind.RAW
        return Kind.RAW if "turn" in keys and "finding" not in headings else Kind.NOTE
    try:
        return Kind(stated)
    except ValueError:
        raise Invalid(phrase("kind is %(value)s, but must be raw, note or distilled.", value=stated[:40])) from None


def _turn(keys: dict[str, Any]) -> int | None:
    stated = _text(keys, "turn")
    if stated and not re.fullmatch(r"\d{1,9}", stated):
        raise Invalid(phrase("turn is %(value)s, but must be a whole number.", value=stated[:40]))
    return int(stated) if stated else None


def _created(keys: dict[str, Any]) -> datetime | None:
    stated = keys.get("created")
    text = stated.isoformat() if isinstance(stated, date) else _text(keys, "created")[:80]
    if not text:
        return None
    text = re.sub("[年月]", "-", text).replace("日", " ")
    try:
        # A date is taken only if it reads the same whether the day or the month comes first, and lacks no part.
        year_first = re.match(r"\d{4}", text) is not None
        (moment,) = {
            date_parser.parse(text, default=datetime(2000 + n, n, n), dayfirst=n == 2 and not year_first)
            for n in (1, 2)
        }
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Invalid(
            phrase("created is %(value)s, which is no clear date. Write it as 2026-08-18.", value=text)
        ) from None
