"""A document's front matter as people type it. A field that makes no sense is reported, and costs nothing else."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from dateutil import parser as date_parser

from memoryhub.errors import Invalid
from memoryhub.phrases import phrase
from memoryhub.text import front_matter
from memoryhub.text.cleaning import storable

_READ = {*"id title kind session turn created outcome cwd workspace tools tags supersedes".split()}  # noqa: SIM905
_OPENING = re.compile(r"---+[ \t]*\n")
_CLOSING = re.compile(r"^(?:---+|\.\.\.)[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"""^["']?(\w[\w .-]{0,60})["']?[:：]""", re.MULTILINE)
# Front matter counts also where someone has typed a few lines above it.
_LINES_ABOVE = re.compile(r"(?:(?!---|```)[^\n]*\n){1,10}(?=---[ \t]*\n(?i:id|title): )")


class Fields:
    def __init__(self, text: str) -> None:
        self.problems: list[str] = []
        self.values: dict[str, Any] = {}
        self.typed: dict[str, str] = {}  # each value as it stands in the file
        text = text.lstrip()
        above = _LINES_ABOVE.match(text)
        self.above = above[0] if above else ""  # with the lines of the block that no field took
        block, self.body = self._split(text.removeprefix(self.above))
        if block:
            self._read(block)

    def text(self, key: str) -> str:
        value = _unwrapped(self.values.get(key))
        if value is None:
            return ""
        if isinstance(value, list | dict):
            problem = phrase("%(key)s must be one value. Put it in double quotes.", key=key)
            if key in ("cwd", "workspace"):  # a guess could show it to the wrong people
                raise Invalid(problem)
            self.problems.append(problem)
        # YAML reads 007 as 7, `no` as False, and `Fix #12` as Fix.
        is_exact = isinstance(value, str) and not re.match(rf"{re.escape(value[:200])} #\S", self.typed.get(key, ""))
        typed = self.typed.get(key, str(value))
        if isinstance(self.values.get(key), int | float | date):
            typed = typed.partition(" #")[0]
        return storable(value if is_exact else typed).strip()

    def items(self, key: str) -> list[str]:
        value = self.values.get(key)
        if isinstance(value, list):
            return [str(item) for item in map(_unwrapped, value) if item is not None]
        typed = self.typed.get(key, "")
        text = typed if value is None and re.match(r"#\w", typed) else self.text(key)
        return [item.strip(" \t[]\"'").removeprefix("- ") for item in re.split(r"[,，、;\n]| #", text)]

    def number(self, key: str) -> int | None:
        stated = str(value) if type(value := _unwrapped(self.values.get(key))) is int else self.text(key)
        if re.fullmatch(r"\d{1,10}", stated) and int(stated) < 2**31:
            return int(stated)
        if stated:
            self.problems.append(phrase("turn is %(value)s, but must be a whole number.", value=stated[:40]))
        return None

    def moment(self, key: str) -> datetime | None:
        stated = _unwrapped(self.values.get(key))
        typed = stated.isoformat() if isinstance(stated, date) else self.text(key)[:80]
        if not typed:
            return None
        text = re.sub("[年月]", "-", typed).replace("日", " ")
        with suppress(ValueError, ArithmeticError):
            # A date is taken only if it reads the same whether the day or the month comes first, and lacks no part.
            year_first = re.match(r"\d{4}", text) is not None
            (moment,) = {
                date_parser.parse(text, default=datetime(2000 + n, n, n), dayfirst=n == 2 and not year_first)
                for n in (1, 2)
            }
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        self.problems.append(
            phrase("created is %(value)s, which is no clear date. Write it as 2026-08-18.", value=typed)
        )
        return None

    def _split(self, text: str) -> tuple[str, str]:
        """The block and the body. A --- line that no field follows is a rule."""
        if not (opening := _OPENING.match(text)):
            return "", text
        rest = text[opening.end() :]
        closing = _CLOSING.search(rest)
        block = rest[: closing.start()] if closing else rest.partition("\n\n")[0]
        lines = [line.strip() for line in block.split("\n") if line.strip() and not line.startswith("#")]
        has_ours = any(name.strip().lower() in _READ for name in _FIELD.findall(block))
        opens_with_field = bool(lines and (_FIELD.match(lines[0]) or lines[0].startswith('{"')))
        if not (has_ours or (closing and opens_with_field)):
            return "", rest
        if not closing:
            self.problems.append(phrase("The front matter has no closing --- line."))
        return block, rest[closing.end() if closing else len(block) :]

    def _read(self, block: str) -> None:
        if len(block) > front_matter.MAX_BLOCK_CHARS:
            _load(block)  # refuses it, with the limit
        names = list(_FIELD.finditer(block))
        ends = [*(name.start() for name in names), len(block)]
        fields = [(name[1].strip(), block[name.end() : end].strip()) for name, end in zip(names, ends[1:], strict=True)]
        self.typed = {name.lower(): typed for name, typed in fields}
        with suppress(Invalid):
            self.values = _load(block)
            if not self.values.keys() & _READ:  # it may as well be text between two rules
                self.body = f"{block}\n{self.body}"
            return
        self.above += block[: ends[0]]
        for (name, typed), start, end in zip(fields, ends, ends[1:], strict=False):
            try:
                self.values |= _load(block[start:end])
            except Invalid:
                self.problems.append(phrase("%(key)s is not valid YAML. Put its value in single quotes.", key=name))
                key = name.lower()
                first, _, more = (typed, "", "") if key in ("tags", "tools") else typed.partition("\n")
                self.values[key] = self.typed[key] = first.strip(" \t\"'") if re.search(r"\w", first) else ""
                self.above += f"{more}\n" if key in _READ else block[start:end]


def _load(block: str) -> dict[str, Any]:
    keys, _body = front_matter.split(f"---\n{block}\n---\n")
    return {str(key).strip().lower(): value for key, value in keys.items()}


def _unwrapped(value: Any) -> Any:
    """YAML reads [[a wiki link]] as a list in a list."""
    for _level in range(2):
        if isinstance(value, list) and len(value) <= 1:
            value = value[0] if value else None
    return value
