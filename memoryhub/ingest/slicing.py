"""Cutting a long request into short writes, so that other writers get their turn."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

from memoryhub import limits
from memoryhub.journal.appending import Offer
from memoryhub.journal.events import Conversation, Kind

Place = TypeVar("Place")


def writes(placed: Iterable[tuple[Place, Offer]]) -> Iterator[list[tuple[Place, Offer]]]:
    """Store each before taking the next. By the end, the offers that came in hold the counts of their parts."""
    write: list[tuple[Place, Offer]] = []
    parts: list[tuple[Offer, Offer]] = []
    size = 0
    for place, offer in placed:
        for piece in _pieces(offer.piece):
            if write and size + len(piece.events) > limits.WRITE_EVENTS:
                yield write
                write, size = [], 0
            parts.append((offer, part := Offer(piece)))
            write.append((place, part))
            size += len(piece.events)
    yield write
    for offer, part in parts:
        offer.accepted += part.accepted
        offer.duplicates += part.duplicates
        offer.forgotten, offer.last_turn = part.forgotten, part.last_turn


def _pieces(whole: Conversation) -> Iterator[Conversation]:
    start = 0
    for cut in _cuts(whole) if len(whole.events) > limits.WRITE_EVENTS else ():
        if cut - start >= limits.WRITE_EVENTS:
            yield replace(whole, events=whole.events[start:cut], digest="")
            start = cut
    yield replace(whole, events=whole.events[start:])


def _cuts(whole: Conversation) -> Iterable[int]:
    """Where a piece may begin."""
    pairs = list(enumerate(pairwise(whole.events), 1))
    if whole.whole_turns:
        return (at for at, (before, _after) in pairs if before.kind == Kind.TURN_END)
    if not (prompted := {event.turn for event in whole.events if "mark" in event.meta}):
        return range(len(whole.events))
    # A transcript's turn is placed by its prompt, so it stays in one piece. An import cuts its own.
    if whole.is_imported or whole.is_rewritten or any((a.turn or 0) > (b.turn or 0) for _at, (a, b) in pairs):
        return ()
    return (at for at, (before, after) in pairs if before.turn != after.turn and after.turn in prompted)
