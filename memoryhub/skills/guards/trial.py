"""Trying a pattern on the journal, with the matcher that hosts use."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Lower, Replace

from memoryhub.journal.events import Kind
from memoryhub.journal.models import Event, Session
from memoryhub.skills.guards.patterns import Pattern
from memoryhub.skills.models import Lesson
from memoryhub.text.calls.effects import SHELL_TOOLS, WRITE_TOOLS, command_line, tool_name
from memoryhub.text.calls.guards import fired, within
from memoryhub.text.calls.shell import parse
from memoryhub.workspaces.models import Sign

_WORKTREE = re.compile(r".*[/\\]\.?worktrees[/\\][^/\\]+")


@dataclass(frozen=True)
class Hit:
    event: int
    session: Session
    turn: int | None
    time: datetime
    tool: str
    call: str  # the command or file that matched
    line: str  # the whole command line, if the call was one


def sessions_of(lesson: Lesson) -> QuerySet[Session]:
    """Those in which its guard would hold."""
    return Session.objects.filter(Q(user=lesson.user_id) if lesson.user_id else Q(workspace=lesson.workspace_id))


def calls_in(sessions: Iterable[Session]) -> QuerySet[Event]:
    """A fork's copies of its parent's calls are left out."""
    return Event.objects.filter(session__in=sessions, kind=Kind.TOOL_CALL).exclude(meta__has_key="inherited")


def hits(pattern: Pattern, calls: QuerySet[Event]) -> Iterator[Hit]:
    guards = [asdict(pattern)]
    places: dict[int, tuple[Session, str]] = {}
    for call in _candidates(pattern, calls).iterator(200):
        if call.session_id not in places:
            places[call.session_id] = call.session, _top_of(call.session)
        session, top = places[call.session_id]
        for found in fired(guards, call.name, call.text, session.cwd, top):
            line = command_line(call.text) if tool_name(call.name) in SHELL_TOOLS else ""
            yield Hit(call.pk, session, call.turn, call.time, call.name, found["call"], line)


def _candidates(pattern: Pattern, calls: QuerySet[Event]) -> QuerySet[Event]:
    """Parsing is the slow part, so the database first drops the calls that cannot match."""
    wanted = Q(pk__in=())
    for command in parse(pattern.command)[:1]:
        wanted |= Q(tool__in=SHELL_TOOLS, text__icontains=_longest_word(command.program))
    if pattern.path:
        word = _longest_word(pattern.path)
        wanted |= Q(tool__in=SHELL_TOOLS | WRITE_TOOLS) & (Q(text__icontains=word) | Q(session__cwd__icontains=word))
    return calls.alias(tool=Replace(Lower("name"), Value("_"), Value(""))).filter(wanted)


def _longest_word(text: str) -> str:
    """Only ASCII stands in JSON as it is."""
    return max(re.findall("[A-Za-z0-9]+", text), key=len, default="")


def _top_of(session: Session) -> str:
    """The top of the session's checkout. The journal has only the folder in which it started."""
    if worktree := _WORKTREE.match(session.cwd):
        return worktree[0]
    if session.workspace.is_linked and (cwd := Path(session.cwd)).is_absolute():
        with suppress(OSError):
            for folder in (cwd, *cwd.parents):
                if (folder / ".git").exists():
                    return str(folder)
    folders = session.workspace.locations.filter(kind=Sign.FOLDER).values_list("label", flat=True)
    known = {*folders, *session.workspace.checkouts.values_list("path", flat=True)}
    return max((top for top in known if within("file", session.cwd, top)), key=len, default=session.cwd)
