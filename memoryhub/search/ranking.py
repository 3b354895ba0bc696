"""The final order: a document's own match, its conversation's, its date and its kind."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from heapq import nlargest
from typing import NamedTuple

from memoryhub.search.matching import Candidate, Question

_PREVIOUS, _NEXT, _CONVERSATION = 0.2, 0.15, 0.8
_IN_PERIOD = 1.5
_TELLS_WHEN = 1.3
_CURATED = 1.35  # more than both neighbours can add to an equally good recorded turn
_CHATTER = 0.4


class Score(NamedTuple):
    """The total is (words + meaning + neighbours + conversation) × date × kind."""

    total: float
    day: int  # among equals, the newest comes first
    key: int
    words: float
    meaning: float
    neighbours: float
    conversation: float
    date: float
    kind: float


def rank(
    question: Question,
    candidates: Sequence[Candidate],
    meaning: Mapping[int, float],
    meaning_share: float,
    unembedded: Collection[int],
    limit: int,
) -> list[Score]:
    """The best. `meaning` holds semantic scores from 0 to 1, which make up `meaning_share` of a document's match.

    A document that has no embedding yet is judged by its words alone.
    """
    best_words = max((candidate.words for candidate in candidates), default=0.0) or 1.0
    scale = (1 - meaning_share) / best_words
    own = [
        each.words / best_words
        if each.key in unembedded
        else each.words * scale + meaning.get(each.key, 0) * meaning_share
        for each in candidates
    ]
    by_place = {(candidate.thread, candidate.position): match for candidate, match in zip(candidates, own, strict=True)}
    best_of_thread: dict[int, float] = {}
    for candidate, match in zip(candidates, own, strict=True):
        best_of_thread[candidate.thread] = max(match, best_of_thread.get(candidate.thread, 0.0))
    by_day = _date_factors(question, {candidate.day for candidate in candidates})

    scores = []
    for (words, key, thread, position, day, curated, tells_when, chatter), match in zip(candidates, own, strict=True):
        if not match:
            continue
        neighbours = _PREVIOUS * by_place.get((thread, position - 1), 0) + _NEXT * by_place.get(
            (thread, position + 1), 0
        )
        conversation = _CONVERSATION * best_of_thread[thread]
        when = by_day.get(day, 1.0) * (_TELLS_WHEN if question.asks_when and tells_when else 1.0)
        kind = _CURATED if curated else _CHATTER if chatter else 1.0
        total = (match + neighbours + conversation) * when * kind
        scores.append((total, day, key, words * scale, match - words * scale, neighbours, conversation, when, kind))
    return [Score(*score) for score in nlargest(limit, scores)]


def _date_factors(question: Question, days: set[int]) -> dict[int, float]:
    period = question.period
    return {day: 1 + _IN_PERIOD * period.closeness(date.fromordinal(day)) for day in days} if period else {}
