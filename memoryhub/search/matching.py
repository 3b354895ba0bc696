"""From a query's text to the documents that match it. The text is never parsed, so nothing is a syntax error."""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

import tantivy
from tantivy import FieldType, Occur, Query

from memoryhub.search.periods import Period, asks_when, period_in
from memoryhub.search.schema import NUMBERS, SCHEMA
from memoryhub.text.analysis import fold, query_terms, word_terms
from memoryhub.text.synonyms import NEAR_SYNONYMS

_SHORT_QUERY_CHARS = 200  # a longer query has enough words of its own, and is cut down instead of widened
# A long query keeps its rarest terms: the more documents have a term, the more it costs and the less it tells.
_FEWEST_TERMS, _MOST_TERMS = 16, 64
_FEWEST_POSTINGS, _MOST_POSTINGS = 500, 40_000
_SHORTLIST, _LONG_QUERY_SHORTLIST = 400, 60
_SYNONYM, _ABBREVIATION, _COMPLETION, _COMPOUND = 0.6, 0.6, 0.5, 0.5
_COMPLETIONS = 5
_DATE_ALONE = 0.01  # the score of a document that has nothing but the right date


@dataclass(frozen=True)
class Question:
    text: str
    labels: Sequence[str]  # a document must have all of these
    weights: dict[str, float]
    period: Period | None
    asks_when: bool

    @classmethod
    def parse(cls, text: str, today: date, labels: Sequence[str] = ()) -> "Question":
        if len(text) > _SHORT_QUERY_CHARS:  # a date in a pasted log is not what is asked about
            return cls(text, labels, query_terms(text), None, False)
        return cls(text, labels, query_terms(text), period_in(text, today), asks_when(text))

    @property
    def is_short(self) -> bool:
        return len(self.text) <= _SHORT_QUERY_CHARS


class Candidate(NamedTuple):
    words: float  # its BM25 score
    key: int
    thread: int
    position: int
    day: int
    curated: int
    tells_when: int
    chatter: int


@dataclass
class Pool:
    """The counts of several indexes as one, so that a word is worth the same in each and their scores compare."""

    size: int = 0
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, question: Question, searcher: tantivy.Searcher) -> None:
        self.size += searcher.num_docs
        self.counts.update(Matcher(searcher, question).counts)


@dataclass
class Matcher:
    """One question put to one index."""

    searcher: tantivy.Searcher
    question: Question
    pool: Pool | None = None
    # Each group is a term of the query and the terms that may stand for it, with boosts. The best one counts.
    groups: list[dict[str, float]] = field(init=False)
    counts: dict[str, int] = field(init=False, default_factory=dict)  # of documents, by term

    def __post_init__(self) -> None:
        self.groups = self._widened() if self.question.is_short else self._narrowed()

    def weights(self) -> dict[str, float]:
        """What each term is worth, for choosing a snippet."""
        return {term: boost * self._rarity(term) for group in self.groups for term, boost in group.items()}

    def candidates(self, at_least: int, also: Collection[int] = ()) -> list[Candidate]:
        """The best matches by words, those of the days that were asked about, and the keys in `also`."""
        limit = max(at_least, _SHORTLIST if self.question.is_short else _LONG_QUERY_SHORTLIST)
        words = Query.boolean_query([(Occur.Should, self._best_of(group)) for group in self.groups])
        found = self._collect(words, limit)
        if (period := self.question.period) and (len(found) == limit or (period.last - period.first).days < 31):
            days = Query.range_query(
                SCHEMA, "day", FieldType.Integer, period.first.toordinal(), period.last.toordinal()
            )
            found = self._collect(_within(days, words, _DATE_ALONE), limit) | found
        if missing := [key for key in also if key not in found]:
            found |= self._collect(_within(_keys(missing), words), len(missing))
        return list(found.values())

    def shares(self, keys: Sequence[int]) -> dict[int, dict[str, float]]:
        """For each of these documents, what each matching term adds to its BM25 score."""
        shares: dict[int, dict[str, float]] = {key: {} for key in keys}
        for group in self.groups if keys else ():
            best: dict[int, tuple[float, str]] = {}
            for term, boost in group.items():
                for key, candidate in self._collect(_within(_keys(keys), self._query(term, boost)), len(keys)).items():
                    best[key] = max(best.get(key, (0.0, "")), (candidate.words, term))
            for key, (score, term) in best.items():
                if score:
                    shares[key][term] = shares[key].get(term, 0.0) + score
        return shares

    def _collect(self, query: Query, limit: int) -> dict[int, Candidate]:
        for label in self.question.labels:
            labelled = Query.const_score_query(Query.term_query(SCHEMA, "labels", label, "basic"), 0.0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, labelled)])
        return collect(self.searcher, query, limit)

    def _count(self, term: str) -> int:
        if term not in self.counts:
            self.counts[term] = self.searcher.doc_freq("terms", term)
        return self.counts[term]

    def _rarity(self, term: str) -> float:
        """BM25's idf, or 0 for a term that no document has."""
        count, size = self._count(term), self.searcher.num_docs
        if self.pool:
            count, size = max(count, self.pool.counts[term]), self.pool.size
        return idf(count, size) if count else 0.0

    def _query(self, term: str, boost: float) -> Query:
        return term_query(term, boost * self._rarity(term) / idf(self._count(term), self.searcher.num_docs))

    def _best_of(self, group: dict[str, float]) -> Query:
        queries = [self._query(term, boost) for term, boost in group.items()]
        return queries[0] if len(queries) == 1 else Query.disjunction_max_query(queries)

    def _narrowed(self) -> list[dict[str, float]]:
        weights = self.question.weights
        known = [term for term, weight in weights.items() if weight == 1 and self._count(term)]
        counts = {term: self.counts[term] for term in known or filter(self._count, weights)}
        return [{term: weights[term]} for term in affordable(counts)]

    def _widened(self) -> list[dict[str, float]]:
        weights = self.question.weights
        groups = []
        for term, weight in weights.items():
            own = self._rarity(term)
            group = {term: weight} if own else {}
            for other, likeness in self._stand_ins(term).items():
                if other not in weights and (rarity := self._rarity(other)):
                    # A rare stand-in must not be worth more than the word that was asked for.
                    group[other] = weight * likeness * min((own or rarity) / rarity, 1)
            groups.append(group)
        for first, second in pairwise(re.findall("[a-z]+", fold(self.question.text))):
            compounds = [term for term in word_terms(first + second) if term not in weights]
            groups.append(dict.fromkeys(filter(self._rarity, compounds), _COMPOUND))
        return [group for group in groups if group]

    def _stand_ins(self, term: str) -> dict[str, float]:
        found: dict[str, float] = {}
        if len(term) >= 3 and term.isascii() and term.isalpha():
            longer = self.searcher.terms_with_prefix("terms", term, limit=_COMPLETIONS + 1)
            found |= {other: _COMPLETION for other, _count in longer if other.isalpha()}
            if len(self.question.weights) > 1:  # alone, "category" must not find every "cat"
                found |= {term[:end]: _ABBREVIATION for end in range(3, min(len(term), 8))}
        return found | dict.fromkeys(NEAR_SYNONYMS.get(term, ()), _SYNONYM)


def idf(count: int, size: int) -> float:
    """How rare a term is that `count` of `size` documents have, as BM25 reckons it."""
    return math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))


def affordable(counts: Mapping[str, int]) -> list[str]:
    """The rarest of these terms, given how many documents have each."""
    rarest = sorted(counts, key=counts.__getitem__)
    postings = list(accumulate(map(counts.__getitem__, rarest)))
    needed = max(bisect(postings, _FEWEST_POSTINGS) + 1, _FEWEST_TERMS)
    return rarest[: max(needed, min(bisect(postings, _MOST_POSTINGS), _MOST_TERMS))]


def collect(searcher: tantivy.Searcher, query: Query, limit: int) -> dict[int, Candidate]:
    """The best matches by key, in order."""
    hits = searcher.search(query, limit, count=False).hits
    addresses = [address for _score, address in hits]
    columns = [cast(list[int], searcher.fast_field_values(name, addresses)) for name in NUMBERS]
    return dict(zip(columns[0], map(Candidate, (score for score, _address in hits), *columns), strict=True))


def term_query(term: str, boost: float) -> Query:
    return Query.boost_query(Query.term_query(SCHEMA, "terms", term, "freq"), boost)


def _keys(keys: Sequence[int]) -> Query:
    return Query.term_set_query(SCHEMA, "key", keys)


def _within(scope: Query, scoring: Query, base: float = 0.0) -> Query:
    return Query.boolean_query([(Occur.Must, Query.const_score_query(scope, base)), (Occur.Should, scoring)])
