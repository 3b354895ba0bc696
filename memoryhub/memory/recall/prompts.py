"""A prompt as the words that say what it is about, sentence by sentence."""

import re
import unicodedata
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import add

from memoryhub import limits
from memoryhub.text.analysis import RUN, WORD, fold, native_terms, term_of, word_terms
from memoryhub.text.analysis_words import COMMON_WORDS, FILLER, FILLER_CHARACTERS, ORDER_WORDS
from memoryhub.text.languages import language_of, stop_word_in
from memoryhub.text.sentences import split_sentences
from memoryhub.text.synonyms import SYNONYMS

IDENTIFIER, SPECIFIC, GENERAL, WEAK = 1.6, 1.0, 0.4, 0.2
_JOINT = 0.6
_LONG_STEM, _LONG_CHINESE_WORD = 7, 3
_HEADING_CHARS, _NAME_CHARACTERS = 160, 3
_SYNONYM_MATCH = 0.85
_PARTIAL_MATCH = 0.7
_COMMON, _ORDERS = (frozenset(map(term_of, words.split())) for words in (COMMON_WORDS, ORDER_WORDS))
_TOKEN = re.compile(f"{RUN.pattern}|{WORD.pattern}")
_QUANTITY = re.compile("[一两二三四五六七八九十每][个天次年月周遍条张台种位十百千万]")
_DECORATION = re.compile(r"^\W*(?:\d+[.)、]|[一二三四五六七八九十]+、)|[(（【][^(（【]*[)）】]\W*$")
_IDENTIFIER = re.compile(r"[a-z][A-Z]|\w[_./\\]\w|[A-Za-z]\d|\d[A-Za-z]{3}|\d{4}|^E[A-Z]{5}")


@dataclass(frozen=True)
class Word:
    term: str  # the whole word, as the analyser has it
    parts: tuple[str, ...]
    weight: float
    is_guess: bool = False  # it counts if a text has it, and is not missed otherwise
    typed: str = ""  # where the term is only its stem
    native: tuple[str, ...] = ()  # its stem in the prompt's language, if that is not English

    @property
    def is_distinctive(self) -> bool:
        """An identifier, a term of the trade or a long word, which two texts seldom share by chance."""
        is_long = len(self.term) >= (_LONG_STEM if self.term.isascii() else _LONG_CHINESE_WORD)
        return self.weight == IDENTIFIER or (self.weight == SPECIFIC and (is_long or self.term in SYNONYMS))

    @property
    def is_follow_up(self) -> bool:
        """As in "fix it" or "option 2", which are about the turn before."""
        return self.term in _ORDERS or (self.term.isdigit() and self.weight == WEAK)

    @cached_property
    def forms(self) -> dict[str, float]:
        """Every term that stands for this word, and how well."""
        parts = dict.fromkeys(self.parts, _PARTIAL_MATCH / max(len(self.parts), 1))
        return (
            parts
            | dict.fromkeys(SYNONYMS.get(self.term, ()), _SYNONYM_MATCH)
            | dict.fromkeys((*self.native, self.term), 1.0)
        )

    def presence(self, terms: Set[str]) -> float:
        """How fully a text with these terms holds the word, from 0 to 1."""
        if self.term in terms or not terms.isdisjoint(self.native):
            return 1.0
        if not terms.isdisjoint(SYNONYMS.get(self.term, ())):
            return _SYNONYM_MATCH
        found = sum(part in terms for part in self.parts)
        share = found and found / len(self.parts)
        return share * (_SYNONYM_MATCH if share == 1 else _PARTIAL_MATCH) / max(self.weight, 1)


@dataclass(frozen=True)
class Prompt:
    sentences: tuple[tuple[Word, ...], ...]

    @cached_property
    def words(self) -> tuple[Word, ...]:
        return tuple({word.term: word for sentence in self.sentences for word in sentence}.values())

    @cached_property
    def weights(self) -> dict[str, float]:
        """What to rank by."""
        weights: dict[str, float] = {}
        for word in self.words:
            for term, share in word.forms.items():
                weights[term] = max(weights.get(term, 0), word.weight * share)
        return weights


@lru_cache(maxsize=16)
def read_prompt(text: str, names: frozenset[str]) -> Prompt:
    """`names` are the project's own words, which the Chinese dictionary may lack."""
    lines = re.split("[\n;]", unicodedata.normalize("NFKC", text[: limits.QUERY_CHARS]))
    sentences = (sentence for line in lines for sentence in split_sentences(line))
    return Prompt(tuple(filter(None, (tuple({w.term: w for w in _words(s, names)}.values()) for s in sentences))))


def name_in(heading: str) -> str:
    """The term of a heading or label that is one word, apart from a number before it and a date after it."""
    tokens = _TOKEN.findall(_DECORATION.sub("", heading[:_HEADING_CHARS]))
    if len(tokens) != 1:
        return ""
    if RUN.match(tokens[0]):
        return fold(tokens[0]) if 2 <= len(tokens[0]) <= _NAME_CHARACTERS else ""
    return next((word.term for word in _words(tokens[0], frozenset())), "")


def _words(sentence: str, names: Set[str]) -> Iterator[Word]:
    language = language_of(WORD.findall(sentence))
    for token in _TOKEN.findall(sentence):
        if RUN.match(token):
            yield from _chinese_words(fold(token), names)
        elif token.lower().split("'")[0] not in FILLER and language not in stop_word_in(token):
            words = _spaced_words(token, terms) if (terms := word_terms(token)) else ()
            native = native_terms(token, language)
            yield from (replace(word, native=native) for word in words) if native else words


def _spaced_words(token: str, terms: tuple[str, ...]) -> Iterator[Word]:
    if len(pieces := re.split(r"[/\\@:]", token)) > 1:
        for piece in pieces:
            yield from _words(piece, frozenset())
        return
    whole = token.lower() if token.lower() in terms else terms[-1]
    parts = tuple(term for term in terms if term != whole and term not in FILLER)
    if len(whole) == 1 or (whole.isdigit() and len(whole) < 3):
        yield Word(whole, (), WEAK)
    elif _IDENTIFIER.search(token) and len(token) > 3:
        yield Word(whole, parts, IDENTIFIER, typed=token)
    else:
        yield Word(whole, parts, GENERAL if whole in _COMMON else SPECIFIC, typed=token)


def _chinese_words(run: str, names: Set[str]) -> Iterator[Word]:
    words = list(_dictionary_words(run, names))
    yield from words
    # A lone character may finish a name that the dictionary lacks, as 码 does in 提货码.
    for first, second in pairwise(word.term for word in words):
        if 1 in (len(first), len(second)) and first + second in run:
            yield Word(first[-1] + second[0], (), _JOINT, is_guess=True)


def _dictionary_words(run: str, names: Set[str]) -> Iterator[Word]:
    import rjieba  # loads its dictionary, which English prompts never need

    loose = ""  # characters that the dictionary could not join: often a word of the project's own
    for word in [*_rejoined(rjieba.cut(run, False), names), ""]:
        if len(word) == 1 and word not in FILLER_CHARACTERS:
            loose += word
            continue
        if loose:
            yield _chinese_word(loose, tuple(map(add, loose, loose[1:])))
            loose = ""
        inner = map(add, word, word[1:]) if word in names else rjieba.cut_for_search(word, False)
        parts = tuple(part for part in inner if len(part) == 2)
        halves = word[:2], word[2:]
        for piece in halves if set(halves) <= set(parts) else (word,):
            if piece not in FILLER and not FILLER_CHARACTERS.issuperset(piece) and not piece.startswith("几"):
                yield _chinese_word(piece, parts if piece == word else ())


def _rejoined(pieces: list[str], names: Set[str]) -> Iterator[str]:
    """Puts together again what the dictionary cut but we know as a word, such as 时区 or 到账."""
    start = 0
    while start < len(pieces):
        joined = {end: "".join(pieces[start:end]) for end in range(start + 1, start + _NAME_CHARACTERS + 1)}
        start = max((end for end, word in joined.items() if word in names or word in SYNONYMS), default=start + 1)
        yield joined[start]


def _chinese_word(word: str, parts: tuple[str, ...]) -> Word:
    weight = WEAK if len(word) == 1 else GENERAL if word in _COMMON or _QUANTITY.match(word) else SPECIFIC
    return Word(word, tuple(part for part in parts if part != word and part not in FILLER), weight)
