"""A message as the plain statements that it makes, and what it is about."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import add

from memoryhub.text import blocks
from memoryhub.text.analysis import RUN, WORD, dictionary_words, fold, native_terms, term_of, word_terms
from memoryhub.text.analysis_words import COMMON_WORDS, FILLER, FILLER_CHARACTERS, STOP_CHARACTERS
from memoryhub.text.blocks import Kind
from memoryhub.text.cleaning import one_line
from memoryhub.text.languages import language_of, stop_word_in
from memoryhub.text.markdown import without_markup
from memoryhub.text.sentences import split_sentences

_COMMON = 0.5
_PAIR = 0.5  # two characters that the dictionary does not join: a word of the project's own, or the ends of two
_FILLER_TERMS, _COMMON_TERMS = frozenset(map(term_of, FILLER)), frozenset(map(term_of, COMMON_WORDS.split()))
# Code, a path, an identifier, a version or a flag.
SPECIFIC = re.compile(r"`[^`]|\w[/\\_]\w|[a-z]\.[a-z]{2}|[a-z][A-Z]|\d\.\d+\.\d|\w\(|(?<!\w)--?[a-z]")
_NARRATION = re.compile(
    r"\W*(?:(?:now|first|next|ok(?:ay)?|great|good|perfect)\W+)*"
    r"(?:let me|let['’]s|i['’]ll|i will|i['’]m (?:going to|now|\w+ing)|i need to|want me to|would you like|shall i)\b"
    r"|(?:.{0,8}[，,！!]|[现現]在|首先|接下[来來])?(?:[让讓]我|我[来來将將先再要会會]|正在)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str  # on one line, with no markup but the backticks around code
    listing: int = 0  # for a line of code, the number of lines in its block

    @property
    def announces(self) -> bool:
        """It says what the speaker is about to do, and not what is so."""
        return not self.listing and _NARRATION.match(self.text) is not None

    @property
    def tells(self) -> bool:
        return not (self.announces or self.text.endswith(("?", "？")))

    @property
    def is_specific(self) -> bool:
        return SPECIFIC.search(self.text) is not None


def statements(markdown: str) -> Iterator[Statement]:
    """Sentences, headings, rows of tables and lines of code, in order."""
    listing = 0
    for block in blocks.walk(blocks.read(markdown)):
        found = []
        if block.kind is Kind.FENCE:
            listing = len(block.children)
        elif block.kind is Kind.CODE:
            code = one_line(markdown[block.start : block.end])
            found = [Statement(code if "`" in code else f"`{code}`", listing)]
        elif block.kind is Kind.ROW:
            found = [Statement(without_markup(block.text).strip("| "))]
        elif block.kind in (Kind.HEADING, Kind.PARAGRAPH):
            found = list(map(Statement, split_sentences(without_markup(block.text))))
        yield from (each for each in found if re.search(r"\w", each.text))


def subject_of(text: str) -> dict[str, float]:
    """The terms that say what a text is about. A word of its own weighs 1."""
    text = unicodedata.normalize("NFKC", text)
    language = language_of(words := WORD.findall(text))
    shares: dict[str, float] = {}
    for word in dict.fromkeys(words):
        if language not in stop_word_in(word):
            found = dict.fromkeys(native_terms(word, language) or word_terms(word))
            for term in found:  # a long path is one thing, however many parts it has
                shares[term] = max(shares.get(term, 0), math.sqrt(min(2 / len(found), 1)))
    for run in RUN.findall(fold(text)):
        known = dictionary_words(run)
        pairs = (pair for pair in map(add, run, run[1:]) if STOP_CHARACTERS.isdisjoint(pair))
        shares = dict.fromkeys(pairs, _PAIR) | shares | dict.fromkeys(known, 1.0)
    return {
        term: share * (_COMMON if term in _COMMON_TERMS or (len(term) < 3 and term.isdigit()) else 1)
        for term, share in shares.items()
        if len(term) > 1 and term not in _FILLER_TERMS and not FILLER_CHARACTERS.issuperset(term)
    }


def is_vague(subject: Mapping[str, float]) -> bool:
    """Whether it has only words that turn up whatever the subject is, as "fix the error" has."""
    return all(weight <= _COMMON for weight in subject.values())
