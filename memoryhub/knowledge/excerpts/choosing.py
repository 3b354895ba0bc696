"""From the turns that match a prompt to the few statements that are worth its agent's attention."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice

from memoryhub.text import likeness
from memoryhub.text.analysis import terms
from memoryhub.text.cleaning import cut_middle, one_line
from memoryhub.text.sentences import own_lines
from memoryhub.text.statements import Statement, statements, subject_of

TURNS = 12  # that are read
_MOST_EXCERPTS = 5
TITLE_CHARS = 60
_HEADING_CHARS = 45  # for the date and the id
_STATEMENT_CHARS = 400
_READ_CHARS = 8000
_LONGEST_STRUGGLE = 8
_SHORT_LISTING = 4
_TURN_FLOOR = 0.45  # of the best turn's score
_NEWEST_BONUS = 0.3
_FEWEST_WORDS = 3
_ECHO = 0.5  # a request with more of its terms in the prompt tells the agent nothing new
_MOST_LINES = 12  # of one turn
_GO_AHEAD = 0.8  # of a turn's score, for the one that only said "yes" to it
_TURN_POWER, _MATCH_POWER, _NEIGHBOUR = 1.6, 2.0, 0.5
_OPENING_CHARS, _DEPTH_POWER = 200, -0.7  # an answer gives its gist first
_SPECIFIC, _NARRATION, _ASKED = 2.5, 0.3, 0.3
_VALUE_OR_SENTENCE = re.compile(r"[^\W\d]\W*\d|\d\d|[^\W\d][.。]$")
_RULER = re.compile(r"[─━═]{3,}")
_STILL_WRONG = re.compile(
    r"\bstill\b.{0,30}\b(?:fail|broken|err|crash|hang|wrong|same|not\b|no\b|get|see|happen|there|tim(?:es|ing) out)"
    r"|\bstill \w+n['’]?t|^\W*(?:nope|still)\b|\bsame (?:error|problem|issue|failure|thing|result)|\bno (?:luck|change)"
    r"|\bmade no difference|[问問][题題]依[旧舊然]|[没沒]有?[变變]化"
    r"|(?:^|\b(?:that|it|this)(?:['’]s)? )(?:also )?(?:did|does|is|has)? ?(?:n['’]?t|not) "
    r"(?:work|help|fix|solve|change)"
    r"|(?:[还還]是|仍然?|依[然旧舊]).{0,6}(?:不(?![是要用错錯])|[没沒](?!必要|[问問])|(?<!不)[错錯]|"
    r"失[败敗]|一[样樣]|[问問][题題]|[无無]法|超[时時]|卡)"
    r"|^.{0,4}(?:不行|[没沒]用|[没沒]有?(?:解[决決]|效果))|同[样樣]的(?:[错錯]|[问問][题題]|[报報][错錯])",
    re.IGNORECASE,
)
# What follows this is another matter, even if it has a "still" in it.
_SATISFIED = re.compile(
    r"\W*(?:(?:(?:it|that) )?(?:works|worked)|(?:great|perfect|fixed|solved)(?=[.!])|好了|可以了|解[决決]了)"
    r"(?!.{0,40}(?:but|但))",
    re.IGNORECASE,
)


@dataclass
class Past:
    """An earlier turn, or a note."""

    key: int
    time: datetime
    title: str
    question: str
    answer: str
    commands: Sequence[str] = ()  # that worked

    @cached_property
    def lines(self) -> list["Line"]:
        """What it says, each with its worth before any prompt is known."""
        lines, depth = [], 0
        for each in statements(cut_middle(self.answer, _READ_CHARS)):
            if each.is_specific or (each.tells and not _is_label(each)):
                lines.append(Line.of(each, _worth(each) * (1 + depth / _OPENING_CHARS) ** _DEPTH_POWER))
                depth += len(each.text)
        said = statements("\n\n".join(line.text for line in own_lines(self.question[:_READ_CHARS])))
        told = [each for each in islice(said, 5) if each.tells and each.text not in self.title]
        told = [each for each in told if not _STILL_WRONG.search(each.text)]
        return [
            *(Line.of(Statement(f"User: {each.text}"), _ASKED, must_match=True) for each in told),
            *lines,
            *(Line.of(Statement(f"Worked: `{command}`"), 1.0) for command in self.commands),
        ]

    @property
    def complains(self) -> bool:
        """Whether its user said that the answer before did not help."""
        opening = next((line.text[:200] for line in own_lines(self.question[:2000])), "")
        return bool(_STILL_WRONG.search(opening)) and not _SATISFIED.match(opening)


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    terms: frozenset[str]
    worth: float
    must_match: bool

    @classmethod
    def of(cls, statement: Statement, worth: float, *, must_match: bool = False) -> "Line":
        text = one_line(_RULER.sub(" ", statement.text), _STATEMENT_CHARS)
        return cls(text, frozenset(terms(text)), worth, must_match)

    @property
    def key(self) -> str:
        return "excerpt:" + hashlib.blake2b(self.text.encode(), digest_size=6).hexdigest()


@dataclass
class Excerpt:
    past: Past
    score: float
    title: str  # that of the turn which raised the problem, if this one ended it
    chosen: set[int] = field(default_factory=set)  # places among the turn's lines

    @property
    def lines(self) -> list[Line]:
        return [self.past.lines[place] for place in sorted(self.chosen)]

    @property
    def text(self) -> str:
        """One line, with a mark where something is left out."""
        text = ""
        for place in sorted(self.chosen):
            if text:
                text += " … " if place - 1 not in self.chosen else " " if text[-1] in ".:!?。：！？" else "; "
            text += self.past.lines[place].text
        return text


def outcomes(matches: Sequence[tuple[float, Past]], following: Callable[[Past], Past | None]) -> list[Excerpt]:
    """The turns to quote, best first. An attempt that failed gives its place to the turn that ended the problem."""
    found: dict[int, Excerpt] = {}
    by_age = sorted(matches, key=lambda match: match[1].time)
    for age, (score, past) in enumerate(by_age):
        score *= 1 + _NEWEST_BONUS * age / len(by_age)
        title = past.title
        for _ in range(_LONGEST_STRUGGLE):
            if (later := following(past)) is None or not later.complains:
                break
            past = later
        excerpt = found.setdefault(past.key, Excerpt(past, score, title))
        excerpt.score = max(excerpt.score, score)
        if later and not later.complains and not subject_of(later.question[:200]):  # "yes": the work itself came next
            found.setdefault(later.key, Excerpt(later, score * _GO_AHEAD, title))
    ranked = sorted(found.values(), key=lambda excerpt: -excerpt.score)
    return [excerpt for excerpt in ranked if excerpt.score >= ranked[0].score * _TURN_FLOOR]


def choose(turns: Sequence[Excerpt], weights: Mapping[str, float], budget: int, sent: Set[str]) -> list[Excerpt]:
    """Fills the budget with the best lines, less those whose keys were `sent`. The newest excerpt comes first."""
    seen: set[str] = set()
    taken: Counter[int] = Counter()
    for _value, turn, place in sorted(_valued(turns, weights), key=lambda each: -each[0]):
        line = turn.past.lines[place]
        cost = len(line.text) + 3 + (0 if turn.chosen else _HEADING_CHARS + min(len(turn.title), TITLE_CHARS))
        is_one_too_many = not turn.chosen and sum(bool(each.chosen) for each in turns) == _MOST_EXCERPTS
        if cost > budget or is_one_too_many or line.text in seen or taken[turn.past.key] == _MOST_LINES:
            continue
        seen.add(line.text)
        taken[turn.past.key] += 1
        if line.key not in sent:
            turn.chosen.add(place)
        budget -= cost  # or a session that stays on one subject would be handed ever worse lines
    newest_first = sorted(turns, key=lambda turn: turn.past.time, reverse=True)
    _drop_outdated(newest_first, weights)
    return [turn for turn in newest_first if turn.chosen]


def _is_label(statement: Statement) -> bool:
    """As "Summary of changes" is, or the "1." before an item."""
    if statement.listing or _VALUE_OR_SENTENCE.search(statement.text):
        return False
    return len(subject_of(statement.text)) < _FEWEST_WORDS


def _worth(statement: Statement) -> float:
    if not statement.tells or len(statement.text) > _STATEMENT_CHARS:
        return _NARRATION
    # A long listing is in the repository by now, or out of date.
    return _SPECIFIC if statement.listing <= _SHORT_LISTING and statement.is_specific else 1.0


def _valued(turns: Sequence[Excerpt], weights: Mapping[str, float]) -> Iterable[tuple[float, Excerpt, int]]:
    """A line counts by its turn's match, by its own and its neighbours', and by its worth."""
    matches = [[sum(map(weights.__getitem__, line.terms & weights.keys())) for line in t.past.lines] for t in turns]
    best = max((match for own in matches for match in own), default=0) or 1
    for turn, own in zip(turns, matches, strict=True):
        for place, line in enumerate(turn.past.lines):
            echoes = len(line.terms & weights.keys()) > len(line.terms) * _ECHO
            if not line.must_match or (own[place] and not echoes):
                near = max(own[max(place - 1, 0) : place + 2])
                match = math.sqrt(own[place] / best) + _NEIGHBOUR * math.sqrt(near / best)
                yield turn.score**_TURN_POWER * math.exp(_MATCH_POWER * match) * line.worth, turn, place


def _drop_outdated(newest_first: Sequence[Excerpt], weights: Mapping[str, float]) -> None:
    """Of two lines about the prompt that disagree or say the same, the newer stays."""
    newer: list[str] = []
    for turn in newest_first:
        own = {place: line.text for place in turn.chosen if (line := turn.past.lines[place]).terms & weights.keys()}
        for place, text in own.items():
            if any(likeness.compare(text, other) is not likeness.Relation.UNRELATED for other in newer):
                turn.chosen.remove(place)
        newer += own.values()
