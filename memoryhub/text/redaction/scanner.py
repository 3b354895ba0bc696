"""One pass of RE2 says which rules have anything to look at; only those run, and only at their triggers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import re2

from memoryhub.text.redaction import assignments, commands, key_formats, prose, tables, web

from .spans import Edit, Span, apply_edits
from .values import is_placeholder

_RULES = [*key_formats.RULES, *web.RULES, *commands.RULES, *assignments.RULES, *prose.RULES]
_ESCAPED_CHARACTER = r"\\u[0-9a-fA-F]{4}"

_options = re2.Options()
_options.encoding = re2.Options.Encoding.LATIN1
_options.never_capture = True
_options.max_mem = 64 << 20

_TRIGGERS = [re2.compile(rule.trigger.encode(), _options) for rule in _RULES]
_ANY_TRIGGER = re2.Set.SearchSet(_options)
for _pattern in [*(rule.trigger for rule in _RULES), _ESCAPED_CHARACTER]:
    _ANY_TRIGGER.Add(_pattern.encode())
_ANY_TRIGGER.Compile()


def may_hold_secret(text: str) -> bool:
    data = _as_ascii(text)
    if _ANY_TRIGGER.Match(data) or (not text.isascii() and prose.CHINESE_NAME.search(text)):
        return True
    if b"\\" not in data:
        return False
    # Roughly as it reads once unescaped, at any depth.
    return bool(_ANY_TRIGGER.Match(data.replace(b"\\n", b"\n").replace(b"\\t", b" ").replace(b"\\", b"")))


def find_secrets(text: str, skip: Sequence[Span]) -> Iterator[Span]:
    """Secrets whose triggers lie outside the sorted spans in `skip`."""
    visible = apply_edits(text, (Edit(start, end, "?" * (end - start)) for start, end in skip))
    data = _as_ascii(visible)
    for index in _ANY_TRIGGER.Match(data) or ():
        if index < len(_RULES):
            yield from _follow(text, _TRIGGERS[index].finditer(data), _RULES[index].find)
    if not visible.isascii():
        yield from _follow(text, prose.CHINESE_NAME.finditer(visible), prose.after_chinese_name)
    yield from tables.find_in_columns(visible)


def _follow(text: str, triggers: Iterable[re.Match], find: Callable[[str, int, int], Span | None]) -> Iterator[Span]:
    secret = (0, 0)
    for trigger in triggers:
        start, end = trigger.span()
        if not secret[0] <= start < secret[1] and (found := find(text, start, end)):
            secret = found
            if not is_placeholder(text[found[0] : found[1]]):
                yield found


def _as_ascii(text: str) -> bytes:
    """One byte a character, so that offsets carry over."""
    return text.encode("ascii", "replace")
