"""Which entries a prompt recalls. BM25 orders their passages; a gate asks whether the best is about the prompt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from heapq import nlargest

import numpy as np

from memoryhub.memory.formats import passages
from memoryhub.memory.formats.entries import PREAMBLE, Entry, State
from memoryhub.memory.formats.passages import Passage
from memoryhub.memory.recall.evidence import Evidence, Scale
from memoryhub.memory.recall.prompts import Prompt, name_in, read_prompt
from memoryhub.search.meaning import Nearby
from memoryhub.search.small import SmallIndex
from memoryhub.text.analysis import terms
from memoryhub.text.caching import cached_by_size

MEANING = "≈"  # stands among a score's terms for what the embedding model added
_RUNNERS_UP = 20  # candidates weighed and reported beyond those that can be chosen
_ONE_SUBJECT_CHARS = 700  # an entry this short, unless it is a list of separate facts, is weighed whole
_SCORE_FLOOR = 0.2
_EVIDENCE_FLOOR = 0.6
_PASSAGE_FLOOR = 0.75
_PASSAGES_WEIGHED = 400


class Outcome(StrEnum):
    SELECTED = "selected"
    NO_MATCH = "no-match"
    WEAK = "weak-single"
    LOW_COVERAGE = "low-coverage"
    LOW_IDF = "low-idf"
    RELATIVE_FLOOR = "relative-floor"
    TOP_K = "top-k"
    EMPTY_QUERY = "empty-query"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"
    INVALID = "invalid-metadata"
    ALREADY_SENT = "already-sent"
    BUDGET = "budget"
    COLD = "cold"
    OFF = "off"


_OUTCOME_OF_STATE = {
    State.SUPERSEDED: Outcome.SUPERSEDED,
    State.RETRACTED: Outcome.RETRACTED,
    State.INVALID: Outcome.INVALID,
}


@dataclass(frozen=True)
class Unit:
    """What is ranked: one passage with the headings over it, or the whole of a short entry."""

    passages: tuple[Passage, ...]
    text: str
    bag: tuple[str, ...]
    terms: frozenset[str]
    subject: frozenset[str]  # the terms of its title, tags, subheadings and label
    names: frozenset[str]  # those that are a title, subheading or label all by themselves


@dataclass
class Candidate:
    index: int  # of the entry
    entry: Entry
    score: float
    by_term: dict[str, float]
    evidence: Evidence
    outcome: Outcome
    found: list[tuple[Evidence, Unit]] = field(default_factory=list)

    @property
    def passages(self) -> list[Passage]:
        """Best first: those nearly as relevant as the best, and those that answer another part of the prompt."""
        relevant: list[Passage] = []
        answered: set[str] = set()
        for evidence, unit in sorted(self.found, key=lambda pair: -pair[0].strength):
            if evidence.strength >= self.evidence.strength * _PASSAGE_FLOOR or not evidence.words <= answered:
                relevant += unit.passages
                answered |= evidence.words
        return relevant


@dataclass(frozen=True)
class Ranking:
    prompt: Prompt
    entries: Sequence[Entry]
    candidates: list[Candidate]  # the best matches, best first
    outranked: frozenset[int]  # the entries that matched too, below those

    @property
    def selected(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.outcome is Outcome.SELECTED]

    def outcomes(self) -> list[Outcome]:
        """One for each entry."""
        unmatched = Outcome.NO_MATCH if self.prompt.words else Outcome.EMPTY_QUERY
        known = dict.fromkeys(self.outranked, Outcome.TOP_K) | {c.index: c.outcome for c in self.candidates}
        return [_OUTCOME_OF_STATE.get(e.state) or known.get(n, unmatched) for n, e in enumerate(self.entries)]


@dataclass(frozen=True)
class _Postings:
    """The units that have one term, in order, and its score in each."""

    units: np.ndarray
    scores: np.ndarray

    def at(self, unit: int) -> float:
        return float(self.scores[self.units.searchsorted(unit)])


_NOWHERE = _Postings(np.array([], dtype=int), np.array([]))


class Library:
    """Entries, indexed once for any number of prompts."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        by_entry = [_units(entry.title, entry.metadata.tags, entry.body) for entry in entries]
        self._units = [unit for units in by_entry for unit in units]
        self._owners = np.array([number for number, units in enumerate(by_entry) for _ in units], dtype=int)
        self._index = SmallIndex([unit.bag for unit in self._units])
        self._scored: dict[str, _Postings] = {}
        current = [units for entry, units in zip(entries, by_entry, strict=True) if entry.is_current]
        self._spread = Counter(term for units in current for term in frozenset().union(*(u.terms for u in units)))
        self._size = len(current)
        self._names = frozenset(name for unit in self._units for name in unit.names)

    def rank(
        self,
        text: str,
        *,
        top_k: int,
        today: date,
        lenient: bool = False,
        between: tuple[date, date] | None = None,
        nearby: Nearby | None = None,
    ) -> Ranking:
        """`lenient` is for a search that someone asked for, where a loose hit costs less than a missed one."""
        prompt = read_prompt(text, self._names)
        scale = Scale(prompt, self._spread, self._size, lenient=lenient)
        shares = {term: (weight, self._postings(term)) for term, weight in prompt.weights.items()}
        scores = np.zeros(len(self._units))
        for weight, postings in shares.values():
            scores[postings.units] += weight * postings.scores
        if between:
            scores *= [_within(self.entries[number], between) for number in self._owners]
        matching = scores.nonzero()[0]

        best: dict[int, Candidate] = {}
        for position in matching[np.argsort(-scores[matching], kind="stable")][:_PASSAGES_WEIGHED].tolist():
            number, unit = int(self._owners[position]), self._units[position]
            if number not in best and len(best) == top_k + _RUNNERS_UP:
                break
            entry, evidence = self.entries[number], scale.weigh(unit.terms, unit.subject, unit.names)
            earlier = best.get(number)
            if not earlier or evidence.beats(earlier.evidence):
                bonus, found = _bonus(entry, today), earlier.found if earlier else []
                own = {
                    term: weight * postings.at(position) * bonus
                    for term, (weight, postings) in shares.items()
                    if term in unit.terms
                }
                best[number] = Candidate(number, entry, sum(own.values()), own, evidence, Outcome.SELECTED, found)
            if evidence.suffices:
                best[number].found.append((evidence, unit))
        near = nearby(text, [unit.text for unit in self._units]) if nearby else {}
        self._add_near(best, near, top_k, between)
        candidates = sorted(best.values(), key=lambda c: (not c.evidence.suffices, -c.score, c.index))
        _decide(candidates, top_k)
        return Ranking(prompt, self.entries, candidates, frozenset(self._owners[matching].tolist()))

    def _add_near(
        self, best: dict[int, Candidate], near: dict[int, float], most: int, between: tuple[date, date] | None
    ) -> None:
        """Meaning speaks for an entry that words alone would leave out."""
        for position in nlargest(most, near, key=near.__getitem__):
            number, unit, score = int(self._owners[position]), self._units[position], near[position]
            entry, earlier, evidence = self.entries[number], best.get(number), Evidence(frozenset(), score, 1.0)
            if not (earlier and earlier.evidence.suffices) and (not between or _within(entry, between)):
                shares = (earlier.by_term if earlier else {}) | {MEANING: score}
                found = [(evidence, unit)]
                best[number] = Candidate(number, entry, sum(shares.values()), shares, evidence, Outcome.SELECTED, found)

    def _postings(self, term: str) -> _Postings:
        """BM25 is a sum over terms, and scoring one visits every passage. So each is scored once."""
        if not self._index.idf(term):
            return _NOWHERE
        if term not in self._scored:
            hits = sorted(self._index.rank({term: 1}), key=lambda hit: hit.index)
            self._scored[term] = _Postings(np.array([h.index for h in hits]), np.array([h.score for h in hits]))
        return self._scored[term]


def _decide(candidates: list[Candidate], top_k: int) -> None:
    chosen: list[Candidate] = []
    for candidate in candidates:
        evidence = candidate.evidence
        if not candidate.entry.is_current:
            candidate.outcome = _OUTCOME_OF_STATE[candidate.entry.state]
        elif not evidence.suffices:
            weak = Outcome.WEAK if evidence.is_weak else Outcome.LOW_COVERAGE
            candidate.outcome = Outcome.LOW_IDF if evidence.is_everywhere else weak
        elif chosen and _overshadowed(candidate, chosen[0]):
            candidate.outcome = Outcome.RELATIVE_FLOOR
        elif len(chosen) >= top_k:
            candidate.outcome = Outcome.TOP_K
        else:
            chosen.append(candidate)


def _overshadowed(candidate: Candidate, top: Candidate) -> bool:
    """Far behind the best, or well behind it with no word of the prompt that the best lacks."""
    own, best = candidate.evidence, top.evidence
    adds_nothing = own.words <= best.words and own.strength < best.strength * _EVIDENCE_FLOOR
    return adds_nothing or candidate.score < top.score * _SCORE_FLOOR


def _within(entry: Entry, between: tuple[date, date]) -> bool:
    return entry.metadata.day is None or between[0] <= entry.metadata.day <= between[1]


def _bonus(entry: Entry, today: date) -> float:
    age = (today - (entry.metadata.day or date.min)).days
    return (1.2 if age < 30 else 1.1 if age < 90 else 1.0) * (1.3 if entry.metadata.importance == "high" else 1.0)


@cached_by_size(4_000_000)
def _units(title: str, tags: tuple[str, ...], body: str) -> tuple[Unit, ...]:
    title = "" if title == PREAMBLE else title
    heading = terms(" ".join((title, *tags)))
    parts = passages.split(body)
    facts = sum(part.stands_alone for part in parts)
    groups = [parts] if len(body) <= _ONE_SUBJECT_CHARS and (tags or facts < 2) else [(part,) for part in parts]
    return tuple(_unit(title, heading, body, group) for group in groups)


def _unit(title: str, heading: list[str], body: str, group: tuple[Passage, ...]) -> Unit:
    labels = [passages.label_of(body[slice(*passage.span)]) for passage in group]
    around = {body[slice(*span)] for passage in group for span in passage.context}
    captions = [*labels, *(text for text in around if text.startswith(("#", "**")))]
    subject = terms(" ".join(captions))
    # Within one subject, labels name its parts (Symptom, Cause) and not what it is about.
    names = filter(None, map(name_in, [title, *(captions if len(group) == 1 else ())]))
    text = passages.excerpt(body, group)
    bag = (*heading * 3, *subject, *terms(text))
    return Unit(group, f"{title}\n{text}", bag, frozenset(bag), frozenset((*heading, *subject)), frozenset(names))
