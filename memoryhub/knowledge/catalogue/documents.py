"""A document's Markdown form: writing ours, and reading any that people or knowledge-sync wrote."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from itertools import chain, pairwise, tee

from memoryhub.errors import Invalid
from memoryhub.knowledge.catalogue.fields import Fields
from memoryhub.phrases import phrase
from memoryhub.text.blocks import FENCE, lines_outside_fences
from memoryhub.text.cleaning import one_line, storable
from memoryhub.text.markdown import as_body, without_markup
from memoryhub.text.sentences import split_sentences
from memoryhub.text.statements import is_vague, statements, subject_of

TITLE_CHARS = 80
NAME_CHARS = 200
MAX_LABELS = 50
_PROBLEMS = 5
_SUBJECT_WORDS = 1.5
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
        return self._under(lambda name: name != "tools"), self._under(lambda name: name == "tools")

    @property
    def question(self) -> str:
        return self._under(lambda name: name == "question")

    def _under(self, wanted: Callable[[str], bool]) -> str:
        return "\n".join(line for name, lines in _sections(self.body) if wanted(name) for line in lines).strip()


def title_for(question: str, answer: str) -> str:
    """The first line of the question that names a subject. After "yes", the answer's first sentence that does."""
    asked = [line for line in question[:2000].splitlines() if re.search(r"\w", line) and not FENCE.match(line)]
    lines = (_from_its_subject(without_markup(line.strip())) for line in asked)
    told = (each.text.replace("`", "").rstrip(":：") for each in statements(answer[:2000]) if each.tells)
    titles, again = tee(one_line(line, TITLE_CHARS) for line in chain(lines, told))
    return next(filter(_names_a_subject, titles), "") or next(again, "Untitled")


def _from_its_subject(line: str) -> str:
    """Without an opening such as "Great, thanks!" before it."""
    first = next(filter(subject_of, split_sentences(line)), line)
    return line[line.find(first) :]


def _names_a_subject(line: str) -> bool:
    subject = subject_of(line)
    return sum(subject.values()) >= _SUBJECT_WORDS and not is_vague(subject)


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


@lru_cache(maxsize=1)
def _sections(body: str) -> list[tuple[str, list[str]]]:
    """The lines from each heading on, under its name in lower case. Our own headings are left out."""
    lines = body.split("\n")
    starts = [(0, ""), *((index, name.lower()) for index, _level, name in _headings(lines)), (len(lines), "")]
    return [(name, lines[start + (name in _OWN_SECTIONS) : end]) for (start, name), (end, _next) in pairwise(starts)]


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
