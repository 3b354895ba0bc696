"""The one analyser: prose and code become the terms that every search compares."""

import re
import unicodedata
from functools import lru_cache
from operator import add

from memoryhub.text.analysis_words import IRREGULAR_FORMS, STOP_CHARACTERS, STOP_WORDS, simplified_characters
from memoryhub.text.languages import language_of, stem, stop_word_in, without_accents

# Scripts that are written without spaces: Han, kana and Hangul.
UNSPACED = "\u3005\u3007\u3041-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
_LETTER = f"[^\\W{UNSPACED}]"
RUN = re.compile(f"[{UNSPACED}]+")
WORD = re.compile(rf"{_LETTER}+(?:[-./\\@:'’]{_LETTER}+)*(?:(?:\+\+|#)(?![A-Za-z]))?")

_PATH_SEPARATOR = re.compile(r"[/\\@:]")
_CONTRACTION = re.compile(r"(?:n['’]t|['’](?:s|re|ve|ll|d|m))$", re.IGNORECASE)
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_FOREIGN_PART = re.compile(r"[^\W\d_]+|\d+")
_VERSION = re.compile(r"\d+(?:\.\d+)+")
_SIGNED_NAME = re.compile(r"[A-Za-z]+(?:\+\+|#)$")
_LONGEST_TERM = 80
_CHARACTER_WEIGHT = 0.4


def fold(text: str) -> str:
    """NFKC, lower case, and Traditional characters as Simplified ones."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).lower().translate(simplified_characters())


def terms(text: str, *, stop_words: bool = True) -> list[str]:
    """Stems, identifiers whole and in parts, and Chinese characters, pairs and longer words. Repeats are kept.

    English stop words are never terms. Those of another language are, unless `stop_words` is false.
    """
    text = unicodedata.normalize("NFKC", text)
    found: list[str] = []
    language = language_of(words := WORD.findall(text))
    for word in words:
        if language == "english":
            found += word_terms(word)
        elif stop_words or language not in stop_word_in(word):
            found += dict.fromkeys((*word_terms(word), *native_terms(word, language)))
    if not text.isascii():
        for run in RUN.findall(text):
            found += _run_terms(run.translate(simplified_characters()))
    return found


def query_terms(text: str) -> dict[str, float]:
    """A query's terms, each with a weight of at most 1. Lone characters count less where there is more to go by."""
    found = list(dict.fromkeys(terms(text, stop_words=False) or terms(text)))
    found = [term for term in found if not STOP_CHARACTERS.issuperset(term)] or found
    character_weight = 1.0 if all(map(is_character, found)) else _CHARACTER_WEIGHT
    return {term: character_weight if is_character(term) else 1.0 for term in found}


def is_character(term: str) -> bool:
    """Whether a term is one character of a script that is written without spaces."""
    return len(term) == 1 and RUN.match(term) is not None


def word_terms(word: str) -> tuple[str, ...]:
    """The terms of one match of WORD."""
    return _remembered_word_terms(word) if len(word) <= _LONGEST_TERM else _word_terms(word)


def native_terms(word: str, language: str) -> tuple[str, ...]:
    """A word's stem in its own language. It comes beside `word_terms`, as a short text may not show its language."""
    is_plain = language != "english" and word.isalpha() and len(word) <= _LONGEST_TERM
    return (stem(word.lower(), language),) if is_plain and not stop_word_in(word) else ()


def term_of(word: str) -> str:
    """The one term that stands for a whole word."""
    return word if RUN.match(word) else (word_terms(word) or (word,))[-1]


def _word_terms(word: str) -> tuple[str, ...]:
    word = _CONTRACTION.sub("", word) if word.lower() not in STOP_WORDS else ""
    if (bare := without_accents(word)).isascii():
        word = bare
    found = [name.lower() for name in _SIGNED_NAME.findall(word[-12:])]
    for piece in _PATH_SEPARATOR.split(word):
        for name in piece.split("."):
            found += _name_terms(name)
        if "." in piece:
            found.append(without_accents(piece.lower()))
    for version in _VERSION.findall(word):
        numbers = version.split(".")[:4]
        found += [".".join(numbers[:end]) for end in range(2, len(numbers) + 1)]
    return tuple(term for term in dict.fromkeys(found) if len(term) <= _LONGEST_TERM)


_remembered_word_terms = lru_cache(maxsize=50_000)(_word_terms)


def _name_terms(name: str) -> list[str]:
    """`getUserName`, `get_user_name` and `get-user-name` give the same terms: the parts, and the parts joined."""
    parts = [part.lower() for part in (_PART if name.isascii() else _FOREIGN_PART).findall(name)]
    found = [_stem(part) for part in parts if part not in STOP_WORDS]
    if len(parts) > 1:
        found.append(_stem(re.sub(r"(?<!\d)-|-(?!\d)", "", "-".join(parts))))
    return found


def _stem(word: str) -> str:
    return stem(IRREGULAR_FORMS.get(word, word))


def dictionary_words(run: str) -> list[str]:
    """Those in a match of RUN, and the shorter ones within them."""
    import rjieba  # loads its dictionary, which English text never needs

    return rjieba.cut_for_search(run)


def _run_terms(run: str) -> list[str]:
    words = [word for word in dictionary_words(run) if 2 < len(word) <= _LONGEST_TERM]
    return [*run, *map(add, run, run[1:]), *words]
