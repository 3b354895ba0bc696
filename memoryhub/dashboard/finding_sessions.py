"""Finding sessions by what was said or run in them, and by day."""

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from memoryhub.journal.events import Kind
from memoryhub.journal.models import Event, Session, Turn
from memoryhub.plugins import Item
from memoryhub.text.markdown import without_markup

_SEARCHED = (Kind.TURN_START, Kind.USER, Kind.TASK, Kind.ASSISTANT, Kind.TURN_END, Kind.TOOL_CALL)
_MOST_WORDS = 8


def with_words(sessions: QuerySet[Session], query: str) -> QuerySet[Session]:
    """Those in which one message or command has every word, or whose title or id has the whole query."""
    named = Q(title__icontains=query) | Q(key__icontains=query)
    return sessions.filter(named | Exists(_events(query).filter(session=OuterRef("pk"))))


def within(sessions: QuerySet[Session], first: date | None, last: date | None) -> QuerySet[Session]:
    """Those with a turn on one of these days."""
    days = {name: day for name, day in (("time__date__gte", first), ("time__date__lte", last)) if day}
    return sessions.filter(Exists(Turn.objects.filter(session=OuterRef("pk"), **days))) if days else sessions


def day_in(text: str) -> date | None:
    """A date field sends half-typed years too."""
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None


def items(sessions: Iterable[Session], query: str) -> list[Item]:
    """Each leads to the first turn that has the words."""
    found = []
    for session in sessions:
        event = _events(query).filter(session=session).order_by("seq").first() if query else None
        url = reverse("dashboard:session", args=[session.pk])
        url += f"?turn={event.turn}#turn-{event.turn}" if event and event.turn is not None else ""
        text = without_markup(event.text) if event and event.text != session.title else ""
        found.append(Item(session.title or session.key, url, session.workspace, text, session.active_at))
    return found


def _events(query: str) -> QuerySet[Event]:
    return Event.objects.filter(*map(_has, query.split()[:_MOST_WORDS]), kind__in=_SEARCHED)


def _has(word: str) -> Q:
    """A call's arguments are stored as JSON, and SQLite ignores the case of ASCII letters only."""
    spellings = {word, json.dumps(word, ensure_ascii=False)[1:-1]}
    spellings |= set() if word.isascii() else {word.lower(), word.upper(), word.capitalize()}
    return reduce(or_, (Q(text__icontains=each) for each in sorted(spellings)))
