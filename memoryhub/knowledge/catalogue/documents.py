"""A document's Markdown form: writing ours, and reading any that people or knowledge-sync wrote."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from memoryhub.errors import Invalid
from memoryhub.knowledge.catalogue.fields import Fields
from memoryhub.phrases import phrase
from memoryhub.text.blocks import lines_outside_fences
from memoryhub.text.cleaning import one_line, storable
from memoryhub.text.markdown import as_body

TITLE_CHARS = 80
NAME_CHARS = 200
MAX_LABELS = 50
_PROBLEMS = 5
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
    problems: tuple[str, ...] = field(default=(), compare=False)  # fields that could not be taken as they are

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
    """Raises Invalid only if there is nothing to index, or no telling whose it is."""
    fields = Fields(storable(text))
    lines = f"{as_body(fields.above)}\n\n{fields.body}".split("\n")
    headings = _headings(lines)
    title = ""
    if headings and headings[0][1] == 1:
        title = headings[0][2]
        del lines[headings[0][0]]
    stated = fields.text("title")
    body = "\n".join(lines).strip()
    if stated and title and one_line(stated) != one_line(title):  # one of the two was edited: both stay searchable
        body = f"{as_body(title)}\n\n{body}"
    if not body and not title and not stated:
        raise Invalid(phrase("The file is empty."))
    return Page(
        id=one_line(fields.text("id"))[:NAME_CHARS],
        title=one_line(stated or title, NAME_CHARS),
        kind=_kind(fields, {name.lower() for _index, _level, name in headings}),
        session=fields.text("session"),
        turn=fields.number("turn"),
        created=fields.moment("created"),
        outcome=fields.text("outcome")[:NAME_CHARS],
        cwd=fields.text("cwd"),
        workspace=fields.text("workspace"),
        tools=labels(fields.items("tools")),
        tags=labels(fields.items("tags")),
        supersedes=fields.text("supersedes")[:NAME_CHARS],
        body=body,
        problems=tuple(fields.problems[:_PROBLEMS]),
    )


def _headings(lines: list[str]) -> list[tuple[int, int, str]]:
    matches = ((index, _HEADING.match(line)) for index, line in lines_outside_fences(lines))
    return [(index, len(match[1]), match[2].strip()) for index, match in matches if match]


def _kind(fields: Fields, headings: set[str]) -> Kind:
    stated = fields.text("kind").lower()
    if stated in list(Kind):
        return Kind(stated)
    if stated:
        fields.problems.append(phrase("kind is %(value)s, but must be raw, note or distilled.", value=stated[:40]))
    if headings & {"question", "answer"}:
        return Kind.DISTILLED if "summary" in headings and "finding" in headings else Kind.RAW
    return Kind.RAW if fields.values.get("turn") is not None and "finding" not in headings else Kind.NOTE
