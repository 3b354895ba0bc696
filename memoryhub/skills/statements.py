"""A skill's body as separate rules."""

import re
from dataclasses import dataclass

from memoryhub.text.markdown import lines_outside_fences

_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s+")
_LAYOUT = re.compile(r"\s*(?:#{1,6}\s|[-=*_|: ]*$|<!--|```|~~~)")


def statements(body: str) -> list[str]:
    """Each list item, paragraph and line of fenced code, without headings and other layout."""
    return [statement.text for statement in _located(body.splitlines())]


def without_rules(body: str, rules: set[str], *, keep_code: bool = False) -> str:
    lines = body.splitlines()
    unwanted = [found for found in _located(lines) if found.text in rules and not (keep_code and found.is_code)]
    dropped = {index for found in unwanted for index in found.lines}
    return "\n".join(line for index, line in enumerate(lines) if index not in dropped) if dropped else body


def headings(body: str) -> set[str]:
    return {line for _, line in lines_outside_fences(body.splitlines()) if line.startswith("#")}


@dataclass
class _Statement:
    lines: dict[int, str]
    is_code: bool

    @property
    def text(self) -> str:
        return " ".join(self.lines.values())


def _located(lines: list[str]) -> list[_Statement]:
    prose = {index for index, _ in lines_outside_fences(lines)}
    found: list[_Statement] = []
    wrapped = False
    for index, line in enumerate(lines):
        bullet = _BULLET.match(line)
        if _LAYOUT.match(line):
            wrapped = False
        elif wrapped and index in prose and not bullet and not line.lstrip().startswith("|"):
            found[-1].lines[index] = line.strip()
        else:
            found.append(_Statement({index: line[bullet.end() if bullet else 0 :].strip()}, index not in prose))
            wrapped = index in prose
    return found
