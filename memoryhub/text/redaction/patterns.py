"""Users' own patterns. RE2 runs them, so none can backtrack."""

from collections.abc import Iterable, Iterator
from typing import Any

import re2

from memoryhub import limits
from memoryhub.phrases import phrase

from .spans import Span

_WHOLE_TEXT_SEARCHES = 100
_WINDOW_BYTES = 2048
_ORDINARY = (
    "Please fix this bug, then run all of our tests.",
    "PLEASE FIX IT AND TEST.",
    "Step 2 of this build took 15 seconds.",
    "请先修好这个问题，再运行测试。",
)


def check_pattern(pattern: str) -> None:
    """Raises ValueError with the reason why `pattern` cannot be used."""
    _compile(pattern)


def masks_ordinary_text(pattern: str) -> bool:
    """Whether it would cut up a sentence that holds no secret. Hiding one of its words is fair."""
    patterns = UserPatterns([pattern])
    for sentence in _ORDINARY:
        sizes = [end - start for start, end in patterns.find(sentence)]
        if len(sizes) > 2 or 1 in sizes or sum(sizes) > len(sentence) / 3:
            return True
    return False


class UserPatterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._compiled = [_compile(pattern) for pattern in patterns]

    def __bool__(self) -> bool:
        return bool(self._compiled)

    def find(self, text: str) -> Iterator[Span]:
        data = text.encode(errors="surrogatepass") if self._compiled else b""
        for pattern in self._compiled:
            done = chars = 0
            for start, end in _matches(pattern, data):
                first = chars + _count_chars(data[done:start])
                done, chars = end, first + _count_chars(data[start:end])
                yield first, chars


def _compile(pattern: str) -> Any:
    if len(pattern) > limits.REDACT_PATTERN_CHARS:
        raise ValueError(phrase("A pattern can have at most %(limit)s characters.", limit=limits.REDACT_PATTERN_CHARS))
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        compiled = re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise ValueError(
            phrase(
                "This is not a valid pattern (%(cause)s). Use RE2 syntax, which has no lookaround or backreferences.",
                cause=cause,
            )
        ) from None
    if compiled.search(b""):
        raise ValueError(phrase("This pattern matches empty text. Make it require at least one character."))
    return compiled


def _matches(pattern: Any, data: bytes) -> Iterator[Span]:
    position = searches = 0
    while position < len(data):
        searches += 1
        match = None
        # One search is linear, but `a.*b|a` reads to the end for each match: with many matches, look nearby first.
        if searches > _WHOLE_TEXT_SEARCHES:
            match = pattern.search(data, position, position + _WINDOW_BYTES)
        if match is None or match.end() > position + _WINDOW_BYTES // 2:
            match = pattern.search(data, position)
        if match is None:
            return
        start, end = match.span()
        if end > start:
            yield start, end
        position = max(end, start + 1)


_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def _count_chars(utf8: bytes) -> int:
    return len(utf8.translate(None, _CONTINUATION_BYTES))
