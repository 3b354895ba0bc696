"""Stems and stop words beyond English and Chinese. Both are Snowball's, by way of PyStemmer and tantivy."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain

import Stemmer
import tantivy

from memoryhub.text.analysis_words import STOP_WORDS

_LANGUAGES = ("english", "spanish", "french", "german", "portuguese", "italian", "dutch", "russian")
_BY_SCRIPT = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic"}
_TELLING_WORDS = 60  # from the start of a text
_LEAST_SHARE = 1 / 7
# Stop words somewhere, but a programmer's own words everywhere.
_TECHNICAL = re.compile(r"ai|bin|ci|com|come|die|era|hat|io|li|man|men|mit|no|os|per|sea|son|ton|van|vi|war|[b-df-xz]")
_ACCENT = re.compile("[\u0300-\u036f]")
_stemmers = threading.local()  # a Stemmer must stay in one thread


def language_of(words: Sequence[str]) -> str:
    """The one whose stop words are commonest here. English, unless another has a fair share."""
    words = words[:_TELLING_WORDS]
    counts = Counter(chain.from_iterable(map(stop_word_in, words)))
    best = max(_LANGUAGES, key=counts.__getitem__)
    return best if counts[best] >= len(words) * _LEAST_SHARE else "english"


@lru_cache(maxsize=50_000)
def stop_word_in(word: str) -> tuple[str, ...]:
    """The languages in which it says nothing by itself."""
    word = word.lower()
    if _TECHNICAL.fullmatch(word):
        return ()
    both = f"{word} {without_accents(word)}"
    others = tuple(language for language in _LANGUAGES[1:] if len(_stop_filter(language).analyze(both)) < 2)
    return ("english", *others) if word in STOP_WORDS else others


def stem(word: str, language: str = "english") -> str:
    """Of a word in lower case. Its script outranks `language`."""
    if not word.isascii():
        language = _BY_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0], language)
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    # Other stemmers go by the accents; the English one would take them for consonants.
    return without_accents(
        getattr(_stemmers, language).stemWord(word if language != "english" else without_accents(word))
    )


def without_accents(word: str) -> str:
    return word if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", word))


@cache
def _stop_filter(language: str) -> tantivy.TextAnalyzer:
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.stopword(language)).build()
