"""A guard's card on its lesson, and its firings in a session's timeline."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from memoryhub.accounts.callers import Caller
from memoryhub.forms import Choice, Form, Text
from memoryhub.journal.models import Session, Turn
from memoryhub.skills.guards import keeping, suggesting
from memoryhub.skills.guards.models import Firing, Match, Mode
from memoryhub.skills.guards.patterns import Pattern
from memoryhub.skills.lessons import access
from memoryhub.skills.models import Lesson
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access as workspaces
from memoryhub.workspaces.models import Role

_LISTED = 200
_FIRINGS = 10


class GuardForm(Form):
    action = Choice(["try", "remove", *Mode.values], required=False)
    command = Text()
    path = Text()
    tried_command = Text()
    tried_path = Text()


def card(request: HttpRequest, id: int) -> HttpResponse:
    caller = caller_of(request)
    lesson = access.find_fresh(caller, id)
    if request.method == "POST":
        tried, is_untried = _act(caller, lesson, GuardForm.read(request))
    else:
        tried, is_untried = None, False
    tried = tried or keeping.try_out(caller, lesson, keeping.pattern_for(lesson, None, None))
    guard, suggestion = keeping.guard_of(lesson), suggesting.for_lesson(lesson)
    firings = lesson.firings.filter(workspace__in=workspaces.visible(caller)).order_by("-time", "-pk")
    context = {
        "lesson": lesson,
        "guard": guard,
        "is_saved": guard and Pattern(guard.command, guard.path) == tried.pattern,
        "suggestion": suggestion if suggestion.pattern and suggestion.pattern == tried.pattern else None,
        "tried": tried,
        "hits": tried.hits[:_LISTED],
        "is_untried": is_untried,
        "firings": [(firing, _session_of(firing)) for firing in firings[:_FIRINGS]],
        "can_change": access.may_change(caller, lesson),
    }
    if lesson.is_open and not tried.pattern and request.method != "POST":
        return HttpResponse()
    return render(request, "skills/guard/card.html", context)


def turn_notes(request: HttpRequest, session: Session, turns: Sequence[Turn]) -> dict[int, str]:
    firings = Firing.objects.filter(workspace=session.workspace_id, session=session.key).select_related("lesson")
    if not (listed := list(firings.order_by("time", "pk"))):
        return {}
    starts = list(session.turns.order_by("time", "number").values_list("time", "number"))
    calls = defaultdict(list)
    matches = Match.objects.filter(call__session=session).exclude(call__turn=None)
    for lesson, time, turn in matches.values_list("lesson", "call__time", "call__turn"):
        calls[lesson].append((time, turn))
    by_turn = defaultdict(list)
    for firing in listed if starts else ():
        # Hosts do not say in which turn it was: that of the nearest call that matches, or else the one under way.
        under_way = starts[max(bisect_right(starts, firing.time, key=lambda start: start[0]) - 1, 0)]
        nearest = min(calls[firing.lesson_id], key=lambda call: abs(call[0] - firing.time), default=under_way)
        by_turn[nearest[1]].append(firing)
    context = {"user": caller_of(request).user}
    return {
        turn.number: render_to_string("skills/guard/turn_note.html", context | {"firings": by_turn[turn.number]})
        for turn in turns
        if turn.number in by_turn
    }


def _act(caller: Caller, lesson: Lesson, data: dict[str, Any]) -> tuple[keeping.Trial | None, bool]:
    """The trial to show, and whether switching on was put off because nobody had seen it."""
    action = data["action"] or "try"
    if action != "try":
        access.find(caller, lesson.pk, Role.REVIEWER)
    if action == "remove":
        keeping.save(caller, lesson, Mode.OFF, Pattern())
        return None, False
    guard = keeping.guard_of(lesson)
    if action == Mode.OFF and guard and guard.mode != Mode.OFF:  # a pause must work whatever has been typed
        return keeping.save(caller, lesson, Mode.OFF, Pattern(guard.command, guard.path)), False
    pattern = keeping.pattern_for(lesson, data["command"], data["path"])
    is_untried = action in (Mode.REMIND, Mode.BLOCK) and pattern != Pattern(data["tried_command"], data["tried_path"])
    if action == "try" or (is_untried and pattern):
        return keeping.try_out(caller, lesson, pattern), is_untried
    return keeping.save(caller, lesson, Mode(action), pattern), False


def _session_of(firing: Firing) -> Session | None:
    return Session.objects.filter(workspace=firing.workspace_id, key=firing.session).first()
