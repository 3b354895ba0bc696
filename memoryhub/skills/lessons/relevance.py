"""Whether a prompt calls for a lesson, judged by the words that they share."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from memoryhub.text.caching import cached_by_size
from memoryhub.text.statements import subject_of
from memoryhub.text.synonyms import SYNONYMS

_STEP = 0.5  # a procedure's first line says what it is for; a word in its steps may be there by chance
_ONE_WORD, _TWO_WORDS = 0.7, 1.8
_SHARE = 0.25  # of the shorter side, if less than two words are shared


@dataclass(frozen=True)
class Match:
    score: float
    words: Sequence[str]
    is_enough: bool


def match(prompt: str, lessons: Sequence[str]) -> list[Match]:
    asked = subject_of(prompt)
    widened = {other: weight for term, weight in asked.items() for other in SYNONYMS.get(term, ())} | asked
    subjects = list(map(_subject, lessons))
    spread = Counter(term for subject in subjects for term in subject if term in widened)
    matches = []
    for subject in subjects:
        shared = {term: min(weight, widened[term]) for term, weight in subject.items() if term in widened}
        common, shorter = sum(shared.values()), min(sum(asked.values()), sum(subject.values()))
        is_enough = max(shared.values(), default=0) >= _ONE_WORD and common >= min(_TWO_WORDS, shorter * _SHARE)
        score = sum(weight / math.sqrt(spread[term]) for term, weight in shared.items())
        matches.append(Match(score, sorted(shared, key=lambda term: -shared[term]), is_enough))
    return matches


@cached_by_size(1_000_000)
def _subject(text: str) -> dict[str, float]:
    lead, _newline, steps = text.partition("\n")
    return {term: weight * _STEP for term, weight in subject_of(steps).items()} | subject_of(lead)
