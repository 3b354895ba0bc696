"""Setting a lesson's guard, and keeping count of the calls that it matches. Only routes and pages set one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db.models import Q

from memoryhub.accounts.callers import Caller
from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, Invalid
from memoryhub.journal.models import Event, Turn
from memoryhub.phrases import phrase
from memoryhub.skills.guards import patterns, suggesting, trial
from memoryhub.skills.guards.models import Guard, Match, Mode
from memoryhub.skills.guards.patterns import Pattern
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.sticking import remedies
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Workspace

_AT_ONCE = 500


@dataclass(frozen=True)
class Trial:
    pattern: Pattern
    calls: int  # in the journal
    hits: list[trial.Hit]  # newest first


def guard_of(lesson: Lesson) -> Guard | None:
    return Guard.objects.filter(lesson=lesson).first()


def pattern_for(lesson: Lesson, command: str | None, path: str | None) -> Pattern:
    """If neither is given, the one that the lesson has, or else the one suggested for it."""
    if command is None and path is None:
        guard = guard_of(lesson)
        return Pattern(guard.command, guard.path) if guard else suggesting.for_lesson(lesson).pattern
    pattern, redact = patterns.checked(command or "", path or ""), redactor_for(lesson.workspace)
    if pattern.path.startswith(lesson.workspace.cwd.rstrip("/") + "/") and lesson.workspace.cwd.count("/") > 1:
        raise Invalid(phrase("path must start from the top of the checkout, as vendor/** does."))
    if any(redact(text) != text for text in (pattern.command, pattern.path)):
        raise Invalid(phrase("The pattern holds a secret or a forgotten text. Leave that part out."))
    return pattern


def try_out(caller: Caller, lesson: Lesson, pattern: Pattern) -> Trial:
    calls = trial.calls_in(trial.sessions_of(lesson).filter(workspace__in=access.visible(caller)))
    hits = sorted(trial.hits(pattern, calls), key=lambda hit: (hit.time, hit.event), reverse=True)
    return Trial(pattern, calls.count(), hits)


def save(caller: Caller, lesson: Lesson, mode: Mode, pattern: Pattern) -> Trial:
    """Off, and with no pattern, it is removed."""
    if mode != Mode.OFF and not pattern:
        raise Invalid(phrase("Give a command or a path to guard."))
    with write_transaction():
        state = Lesson.objects.select_for_update().values_list("state", flat=True).get(pk=lesson.pk)
        if mode != Mode.OFF and state != LessonState.APPROVED:
            raise Conflict(phrase("Only an approved lesson can be guarded. Approve it first."))
        own = Guard.objects.filter(lesson=lesson)
        if not own.filter(command=pattern.command, path=pattern.path):
            own.delete()
            lesson.matches.all().delete()
            if pattern:
                Guard.objects.create(lesson=lesson, command=pattern.command, path=pattern.path)
        if mode == Mode.OFF:
            own.pause()
        else:
            own.update(mode=mode, paused_from="")
            remedies.remedied(lesson)
    tried = try_out(caller, lesson, pattern)
    _record(lesson.pk, pattern, tried.hits)
    return tried


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    turns = [turn for turn in turns if turn.tools]
    users = {turn.session.user_id for turn in turns} - {None}
    theirs = Q(lesson__workspace=workspace, lesson__user=None) | Q(lesson__user__in=users)
    for guard in Guard.objects.filter(theirs).select_related("lesson") if turns else ():
        own = [turn for turn in turns if guard.lesson.user_id in (None, turn.session.user_id)]
        pattern = Pattern(guard.command, guard.path)
        for start in range(0, len(own), 100):  # SQLite limits the depth of a condition
            batch = own[start : start + 100]
            within = reduce(or_, (Q(session=turn.session_id, turn=turn.number) for turn in batch))
            calls = trial.calls_in({turn.session for turn in batch}).filter(within)
            _record(guard.lesson_id, pattern, list(trial.hits(pattern, calls)))


def _record(lesson: int, pattern: Pattern, hits: Sequence[trial.Hit]) -> None:
    """Meanwhile the pattern may have changed, or a session have been forgotten."""
    for start in range(0, len(hits), _AT_ONCE):
        with write_transaction():
            if Guard.objects.select_for_update().filter(lesson=lesson, command=pattern.command, path=pattern.path):
                calls = Event.objects.filter(pk__in=[hit.event for hit in hits[start : start + _AT_ONCE]])
                matches = [Match(lesson_id=lesson, call_id=pk) for pk in calls.values_list("pk", flat=True)]
                Match.objects.bulk_create(matches, ignore_conflicts=True)
