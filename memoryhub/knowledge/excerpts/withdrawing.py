"""What a person has since said is no longer true does not come back in an excerpt."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from memoryhub.knowledge.excerpts.choosing import Excerpt, Line
from memoryhub.offers import Withdrawn
from memoryhub.text import likeness
from memoryhub.text.statements import Statement, statements, subject_of

_NEWEST = 200  # withdrawals that are looked at
_READ_CHARS = 2000  # of each
_SHARED = 0.75  # of a withdrawn sentence's subject, in a line that repeats it
_FILLED = 0.6  # of that line: one that says much more may be the very news that it no longer holds

_Sentence = tuple[str, Mapping[str, float]]  # with its subject


def withdraw(turns: Sequence[Excerpt], withdrawn: Sequence[Withdrawn]) -> None:
    """Takes out lines and titles. What was said after the withdrawal stands."""
    newest = sorted(set(withdrawn), key=lambda each: each.at)[-_NEWEST:]
    for turn in turns:
        if gone := [sentence for each in newest if each.at >= turn.past.time for sentence in _sentences(each)]:
            turn.past.lines = [line for line in turn.past.lines if not _repeats(line, gone)]
            turn.title = "" if _repeats(Line.of(Statement(turn.title), 0), gone) else turn.title


@lru_cache(maxsize=4 * _NEWEST)
def _sentences(withdrawn: Withdrawn) -> list[_Sentence]:
    still_true = {each.text for each in statements(withdrawn.instead[:_READ_CHARS])}
    found = (each.text for each in statements(withdrawn.text[:_READ_CHARS]) if each.text not in still_true)
    return [(text, subject) for text in found if len(subject := subject_of(text)) > 1]


def _repeats(line: Line, sentences: Sequence[_Sentence]) -> bool:
    return any(
        sum(subject[term] for term in line.terms & subject.keys()) >= _SHARED * sum(subject.values())
        and len(subject) >= _FILLED * len(subject_of(line.text))
        and likeness.values_in(text) <= likeness.values_in(line.text)
        and not likeness.compare(text, line.text).conflicts
        for text, subject in sentences
    )
