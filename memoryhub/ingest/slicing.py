"""Cutting a long request into short writes, so that other writers get their turn."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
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
    """A transcript's turns are placed together, and whoever reads one sends it in pieces already."""
    events, start = whole.events, 0
    if len(events) > limits.WRITE_EVENTS and not any("mark" in event.meta for event in events):
        for end, event in enumerate(events[:-1], 1):
            if end - start >= limits.WRITE_EVENTS and (event.kind == Kind.TURN_END or not whole.whole_turns):
                yield replace(whole, events=events[start:end], digest="")
                start = end
    yield replace(whole, events=events[start:])
