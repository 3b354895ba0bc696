"""Looking inside escaped strings, and editing JSON without breaking it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .spans import Edit, Span

# A string that lacks its closing quote ends with its line: tool output is often cut short.
_STRING = re.compile(r'"(?<!\\")((?:[^"\\\n]++|\\.)*+)"?')
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/nrt])')
_CONTROL = {"n": "\n", "r": "\r", "t": "\t"}
_SCALAR = re.compile(r'"((?:[^"\\]++|\\.)*+)"|-?\d[\d.eE+-]*+')
_JSON_START = re.compile(r'\s*+[{\["]')


class Literal(NamedTuple):
    """The inside of a double-quoted string."""

    span: Span
    source: str

    def decoded(self) -> str:
        return _ESCAPE.sub(_unescape, self.source)

    def lift(self, edits: Iterable[Edit]) -> Iterator[Edit]:
        """Sorted edits of the decoded string, as edits of the text around it."""
        escapes = _ESCAPE.finditer(self.source)
        upcoming, extra = next(escapes, None), 0

        def locate(position: int) -> int:
            nonlocal upcoming, extra
            while upcoming and upcoming.start() < position + extra:
                extra += len(upcoming[0]) - 1
                upcoming = next(escapes, None)
            return self.span[0] + position + extra

        for start, end, replacement in edits:
            yield Edit(locate(start), locate(end), _escape(replacement))


def escaped_literals(text: str) -> list[Literal]:
    if '"' not in text or not _ESCAPE.search(text):
        return []
    return [Literal(match.span(1), match[1]) for match in _STRING.finditer(text) if "\\" in match[1]]


def is_json(text: str) -> bool:
    if not _JSON_START.match(text):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def edit_strings(text: str, edit: Callable[[str], str]) -> str:
    """Valid JSON with each string, quotes and all, passed through `edit`."""
    return _SCALAR.sub(lambda scalar: scalar[0] if scalar[1] is None else edit(scalar[0]), text)


def confine_to_values(text: str, edits: list[Edit], mask: str) -> list[Edit]:
    """Narrows sorted edits of valid JSON to the insides of its strings; a masked number becomes a string."""
    confined: list[Edit] = []
    first = 0
    for scalar in _SCALAR.finditer(text):
        is_string = scalar[1] is not None
        start, end = scalar.span(1 if is_string else 0)
        while first < len(edits) and edits[first].end <= start:
            first += 1
        if first == len(edits):
            break
        last = first
        while last < len(edits) and edits[last].start < end:
            last += 1
        if last == first or start == end:
            continue
        if is_string:
            confined += _within_string(text, (start, end), edits[first:last], mask)
        else:
            confined.append(Edit(start, end, f'"{_escape(mask)}"'))
    return [edit for edit in confined if text[edit.start : edit.end] != edit.replacement]


def _within_string(text: str, string: Span, edits: list[Edit], mask: str) -> Iterator[Edit]:
    split_escapes = {
        position: escape.span()
        for escape in re.compile(r"\\(?:u.{4}|.)").finditer(text, *string)
        for position in range(escape.start() + 1, escape.end())
    }
    done = string[0]
    for start, end, replacement in edits:
        start = max(split_escapes.get(start, (start, start))[0], done)
        done = min(split_escapes.get(end, (end, end))[1], string[1])
        if start < done:
            yield Edit(start, done, _escape(mask) if replacement == mask else replacement)


def _unescape(match: re.Match[str]) -> str:
    code = match[0][1:]
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROL.get(code, code)


def _escape(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
