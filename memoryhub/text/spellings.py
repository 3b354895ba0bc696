"""Finding a text however it was stored: in another case, escaped, wrapped, as part of a name, or cut short. Pure."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from unicodedata import normalize
from urllib.parse import quote, quote_plus

from memoryhub.errors import Invalid, TooLarge
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line

Span = tuple[int, int]

MIN_BYTES = 4  # four letters, or two Chinese characters
MAX_CHARS = 10_000
_ESCAPE_DEPTH = 3
_MIN_PIECE_CHARS = 4
# As text.cleaning writes them, perhaps escaped since.
_CUT_MARK = re.compile(r"(?:\s|\\+n)?\[… \d+ characters cut …\](?:\s|\\+n)?|…")
_LINE_BREAK = r"[ \t]?(?:\r?\n|(?:\\+r)?\\+n)[ \t>]*"  # with the next line's indent or quote mark
_SPACES = r"[ \t\xa0\u3000]{1,8}"
_UNSPACED = re.compile(r"[\u3001-\u9fff\uff01-\uff5e]")  # Chinese wraps between any two characters
_LETTERS = re.compile(r"[^\W_\u0e00-\u0eff\u3001-\ud7af]{2}")  # of scripts that set their words apart
_ESCAPE = re.compile(r"(?:\\[nrt]|\\u[0-9a-f]{4}|%[0-9a-f]{2}|\[[\d;]+m|(?<!\S)-[a-z])\Z")  # or the option of -pSECRET
_CHINESE = re.compile(r"[\u4e00-\u9fff]+")
_KEY = re.compile(r"(?=.*\d)[!-~]{16,}")
_CONTEXT_CHARS = 12


def check(text: str, mask: str) -> None:
    if len(text) > MAX_CHARS:
        raise TooLarge(phrase("This is too long: the limit is %(limit)s.", limit=MAX_CHARS))
    if not _is_distinctive(text):
        raise Invalid(phrase("That would match far too much. Give at least four letters or two Chinese characters."))
    if lowered(text) in lowered(mask):
        raise Invalid(phrase("That is part of the mask which stands in for forgotten text. Give the text itself."))


def spellings_of(text: str) -> set[str]:
    """In lower case."""
    unix = text.replace("\r\n", "\n")
    typed = {normalize("NFC", text), normalize("NFD", text), text.replace("'", "’"), text.replace("’", "'")}
    found = level = {text, unix, unix.replace("\n", "\r\n"), one_line(text), *typed}
    for _ in range(_ESCAPE_DEPTH):
        level = {json.dumps(each, ensure_ascii=only_ascii)[1:-1] for each in level for only_ascii in (False, True)}
        found = found | level
    found |= {quote(text), quote(text, safe=""), quote_plus(text)}
    # As in the name of a file, or of a skill. If only one word is left, it may be an everyday one.
    for words in (re.findall(r"[^\W_]+", text), re.findall("[A-Za-z0-9]+", text)):
        if len(words) > 1 and _is_distinctive("".join(words)):
            found |= {"-".join(words), "_".join(words), *(["".join(words)] if all(map(str.isalpha, words)) else [])}
    return set(map(lowered, found))


def is_key(text: str) -> bool:
    """Such a text is never part of another word by chance."""
    return bool(_KEY.fullmatch(text))


def is_whole(lower: str, span: Span) -> bool:
    """Whether the span is not just a part of a longer word. In Chinese, that means a word of the dictionary."""
    start, end = span
    if _CHINESE.fullmatch(lower, start, end):
        import rjieba  # loads its dictionary, which English text never needs

        left = max(start - _CONTEXT_CHARS, 0)
        edges = accumulate(map(len, rjieba.cut(lower[left : end + _CONTEXT_CHARS], False)), initial=left)
        return not any(a <= start and end <= b and (a, b) != span for a, b in pairwise(edges))
    return not any(
        edge and _LETTERS.match(lower, edge - 1) and not _ESCAPE.search(lower, max(edge - _CONTEXT_CHARS, 0), edge)
        for edge in span
    )


def lowered(text: str) -> str:
    """Lower case, with every character in its place and regardless of its neighbours."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def masked(text: str, spans: Iterable[Span], mask: str) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], mask]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


class Scrubber:
    """A `str -> str` filter that masks the given texts. `passed_over`: it met one within a longer word."""

    def __init__(self, *texts: str, mask: str, whole_words: bool = False) -> None:
        self.whole_words, self.passed_over = whole_words, False
        self.spellings, self.mask = {spelling for text in texts for spelling in spellings_of(text)}, mask
        self.wrapped = list(filter(None, map(_wrapped, texts)))

    def __call__(self, text: str) -> str:
        lower = lowered(text)
        spans = [span for spelling in self.spellings for span in _occurrences(spelling, lower)]
        spans += [match.span() for pattern in self.wrapped for match in pattern.finditer(lower)]
        if self.whole_words:
            whole = [span for span in spans if is_whole(lower, span)]
            spans, self.passed_over = whole, self.passed_over or whole != spans
        if "…" in lower:
            marks = [mark.span() for mark in _CUT_MARK.finditer(lower)]
            spans += [
                span
                for each in self.spellings
                for mark in marks
                for span in _pieces(each, lower, mark)
                if not self.whole_words or is_whole(lower, span)
            ]
        return masked(text, spans, self.mask) if spans else text


def _is_distinctive(text: str) -> bool:
    solid = "".join(text.split())
    return len(solid) > 1 and len(solid.encode()) >= MIN_BYTES and any(map(str.isalnum, solid))


def _wrapped(text: str) -> re.Pattern[str] | None:
    """Finds the text where an editor broke its line, or spaced it otherwise. None if it has no place for a break."""
    text = lowered(one_line(text))
    if " " not in text and not _UNSPACED.search(text, 1):
        return None
    pattern = re.escape(text[0])
    for character in text[1:]:
        if _UNSPACED.match(character):
            pattern += f"(?:{_LINE_BREAK})?"
        pattern += f"(?:{_LINE_BREAK}|{_SPACES})" if character == " " else re.escape(character)
    return re.compile(pattern)


def _occurrences(spelling: str, text: str) -> Iterator[Span]:
    start = text.find(spelling)
    while start >= 0:
        yield start, start + len(spelling)
        start = text.find(spelling, start + len(spelling))


def _pieces(spelling: str, text: str, mark: Span) -> Iterator[Span]:
    """The start of `spelling` just before a cut, and its end just after one."""
    before, after = mark
    if length := _overlap(text[max(before - len(spelling), 0) : before], spelling):
        yield before - length, before
    if length := _overlap(spelling, text[after : after + len(spelling)]):
        yield after, after + length


def _overlap(left: str, right: str) -> int:
    """The length of the longest end of `left` with which `right` starts, if that is long enough to tell."""
    start = left.find(right[:_MIN_PIECE_CHARS]) if len(right) >= _MIN_PIECE_CHARS else -1
    while start >= 0 and not right.startswith(left[start:]):
        start = left.find(right[:_MIN_PIECE_CHARS], start + 1)
    return len(left) - start if start >= 0 else 0
