"""Which turn of a session each context call served. A call comes before its turn is known, so it names none."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from memoryhub.offers import Moment
from memoryhub.text.cleaning import one_line

_OPENING_CHARS = 200


@dataclass(frozen=True)
class Call:
    id: int
    at: datetime
    event: str
    prompt: str


def by_turn(calls: Iterable[Call], turns: Sequence[tuple[int, datetime, list[str]]]) -> dict[int, list[int]]:
    """The ids of the calls, by turn number. Both come in order; a turn is its number, time and user's messages."""
    asked: defaultdict[str, deque[int]] = defaultdict(deque)
    for number, _, messages in turns:
        for message in messages:
            asked[one_line(message, _OPENING_CHARS)].append(number)
    placed: defaultdict[int, list[int]] = defaultdict(list)
    early: list[int] = []
    current = None
    for call in calls if turns else ():
        early.append(call.id)
        if call.event not in (Moment.FAILURE, Moment.SUBAGENT):
            if not call.prompt:  # it served the next prompt
                continue
            same = asked[one_line(call.prompt, _OPENING_CHARS)]
            while same and current is not None and same[0] < current:
                same.popleft()
            current = (same.popleft() if len(same) > 1 else same[0]) if same else None
        begun = (number for number, time, _ in reversed(turns) if time <= call.at)
        placed[next(begun, turns[0][0]) if current is None else current] += early
        early = []
    if early:
        placed[turns[0][0] if current is None else current] += early
    return placed
