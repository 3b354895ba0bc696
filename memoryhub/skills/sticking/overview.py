"""What the overview leads with: what is said again, by week and item by item."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from django.db.models import Max, Min
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryhub.accounts.callers import Caller
from memoryhub.journal.models import Turn
from memoryhub.plugins import Lead, Recurring
from memoryhub.skills.guards import suggesting
from memoryhub.skills.guards.models import Firing, Mode
from memoryhub.skills.lessons import access
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.sticking import repeats, views
from memoryhub.skills.sticking.repeats import Repeat
from memoryhub.web.charts import day_chart
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access as workspace_access
from memoryhub.workspaces.models import Role, Workspace

_LEAST_WEEKS, _MOST_WEEKS = 8, 52
_SHOWN, _LISTED = 5, 30
_QUOTES = 5
_ERROR_QUOTE_CHARS = 80
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # an earlier time is a wrong clock
_JUST_APPROVED = timedelta(hours=1)  # it stays in its list so long, so that a click does not make the page jump


def lead(request: HttpRequest, workspaces: Sequence[Workspace], since: datetime, errors: Sequence[Recurring]) -> Lead:
    caller = caller_of(request)
    found = repeats.find(caller, workspaces)
    approved = list(access.listed(caller, workspaces).filter(state=LessonState.APPROVED))
    writable = set(workspace_access.visible(caller, Role.REVIEWER).values_list("pk", flat=True))
    named = {workspace.pk: workspace for workspace in workspaces}
    listed = [each for each in found if len(each.by_session) > 1 and (each.is_open or _is_new(each.lesson))]
    rows = [_repeat(caller, each, named, writable) for each in listed[:_LISTED]]
    faults = list(filter(None, (_error(error, approved, writable) for error in errors)))
    pending = access.listed(caller, workspaces).filter(state=LessonState.PENDING)
    plain = pending.filter(retires=False, replaces=None).exclude(
        pk__in=[each.lesson.pk for each in listed if each.lesson]
    )
    once = plain.order_by("-pk")[: max(_SHOWN - len(rows), 0)]
    for key, row in enumerate((*rows, *faults)):
        row["key"] = key
    context = {
        "troubles": views.troubles(caller, workspaces),
        "back": "overview",
        "repeats": rows,
        "errors": faults,
        "waiting": pending.count(),
        "once": once,
        "names_workspace": len(workspaces) > 1,
    }
    stopped = Firing.objects.filter(workspace__in=workspaces, mode=Mode.BLOCK, time__gte=since).count()
    return Lead(
        chart=render_to_string("skills/sticking/chart.html", _chart(found, workspaces)),
        cards=render_to_string("skills/sticking/cards.html", context),
        figures=[(_("Calls stopped"), stopped)],
        found=[(_("Instructions told more than once"), sum(len(each.by_session) > 1 for each in found))],
    )


def _chart(found: Sequence[Repeat], workspaces: Sequence[Workspace]) -> dict[str, Any]:
    """It ends with the last week that has a turn, so that an old history shows too."""
    span = Turn.objects.filter(workspace__in=workspaces).aggregate(first=Min("time"), last=Max("time"))
    now = timezone.now()
    first, last = (_monday(max(min(span[end] or now, now), _EPOCH)) for end in ("first", "last"))
    count = min(max((last - first).days // 7 + 1, _LEAST_WEEKS), _MOST_WEEKS)
    weeks: dict[date, Counter[str]] = {last - timedelta(weeks=back): Counter() for back in reversed(range(count))}
    for repeat in found:
        for at, said in enumerate(repeat.said):
            is_despite = bool(repeat.approved_at and said.turn.time > repeat.approved_at)
            if (at or is_despite) and (week := _monday(max(min(said.turn.time, now), _EPOCH))) in weeks:
                weeks[week]["despite" if is_despite else "untaught"] += 1
    titles = {"untaught": _("Not yet a lesson"), "despite": _("Despite its lesson")}
    return {
        "chart": day_chart(weeks, titles, colours={"untaught": 3, "despite": 5}),
        "total": sum(week.total() for week in weeks.values()),
        "first": min(weeks),
        "last": min(last + timedelta(days=6), timezone.localdate()),
    }


def _monday(time: datetime) -> date:
    day = timezone.localdate(time)
    return day - timedelta(days=day.weekday())


def _is_new(lesson: Lesson | None) -> bool:
    at = lesson.approved_at if lesson else None
    return bool(lesson and at and timezone.now() - at < _JUST_APPROVED and not lesson.told_again)


def _repeat(caller: Caller, repeat: Repeat, named: dict[int, Workspace], writable: set[int]) -> dict[str, Any]:
    places, lesson = [named[pk] for pk in repeat.workspaces], repeat.lesson
    home = lesson.workspace if lesson else places[0]
    return {
        "repeat": repeat,
        "said": repeat.said[-views.CITED_TURNS :],
        "quotes": repeat.said[::-1][:_QUOTES],
        "places": places,
        "home": home,
        "can_change": home.pk in writable,
        "can_share": len(places) > 1 and not caller.is_scoped,
        "can_guard": lesson and not repeat.is_open and not hasattr(lesson, "guard") and _has_suggestion(lesson),
    }


def _has_suggestion(lesson: Lesson) -> bool:
    return bool(suggesting.for_lesson(lesson).pattern)


def _error(error: Recurring, approved: Sequence[Lesson], writable: set[int]) -> dict[str, Any] | None:
    """One that has not come back since it became a lesson is done with."""
    quoted = error.title[:_ERROR_QUOTE_CHARS]
    ours = (each for each in approved if each.user_id or each.workspace_id == error.workspace.pk)
    lesson = next((each for each in ours if quoted in each.text), None)
    if lesson and not _is_new(lesson) and error.time and lesson.approved_at and error.time < lesson.approved_at:
        return None
    return {"error": error, "lesson": lesson, "can_change": error.workspace.pk in writable}
