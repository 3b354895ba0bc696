"""Lessons that do not stick, and the counts that show it."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Exists, F, Max, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from memoryhub.accounts.callers import Caller
from memoryhub.receipts.models import Delivery
from memoryhub.skills.guards.models import Firing, Match, Mode
from memoryhub.skills.lessons import access
from memoryhub.skills.models import Lesson, Lessons, LessonState, Telling
from memoryhub.skills.sticking import stale
from memoryhub.skills.sticking.models import Upkeep
from memoryhub.workspaces.models import Workspace


@dataclass(frozen=True)
class Counts:
    """Sessions, but for the last two, which count calls."""

    told_before: int
    delivered: int
    told_again: int
    matched_since: int
    stopped: int


def counts(lessons: Iterable[Lesson]) -> dict[int, Counts]:
    """By id, for lessons that are `counted`."""
    lessons = list(lessons)
    keys = {f"lesson:{lesson.pk}": lesson.pk for lesson in lessons}
    deliveries = Delivery.objects.filter(key__in=keys).values_list("key").annotate(Count("pk"))
    delivered = {keys[key]: count for key, count in deliveries}
    earlier = Q(lesson__approved_at=None) | Q(time__lte=F("lesson__approved_at"))
    told = Telling.objects.filter(earlier, lesson__in=lessons).values_list("lesson")
    matches = Match.objects.filter(lesson__in=lessons, call__time__gt=F("lesson__approved_at"))
    firings = Firing.objects.filter(lesson__in=lessons, mode=Mode.BLOCK)
    before = dict(told.annotate(Count("session", distinct=True)))
    matched = dict(matches.values_list("lesson").annotate(Count("pk")))
    stopped = dict(firings.values_list("lesson").annotate(Count("pk")))
    return {
        (id := lesson.pk): Counts(
            before.get(id, 0), delivered.get(id, 0), lesson.told_again, matched.get(id, 0), stopped.get(id, 0)
        )
        for lesson in lessons
    }


def told_again(caller: Caller, workspaces: Iterable[Workspace]) -> Lessons:
    """Those that were told since their approval and since the last remedy."""
    since = Coalesce(OuterRef("upkeep__remedied_at"), OuterRef("approved_at"))
    later = Telling.objects.filter(lesson=OuterRef("pk"), time__gt=since)
    approved = access.listed(caller, workspaces).filter(state=LessonState.APPROVED)
    return approved.filter(Exists(later)).order_by(F("told_again").desc(), "pk")


def count_told_again(caller: Caller, workspaces: Iterable[Workspace]) -> int:
    return told_again(caller, workspaces).count()


def in_trouble(caller: Caller, workspaces: Iterable[Workspace]) -> list[Lesson]:
    """Those told again, then those that are stale."""
    related = ("upkeep", "guard")
    again = list(told_again(caller, workspaces).select_related(*related))
    linked = access.listed(caller, workspaces).filter(state=LessonState.APPROVED).exclude(workspace__folder="")
    return again + [lesson for lesson in linked.select_related(*related) if lesson not in again and stale.gone(lesson)]


def remedied(lesson: Lesson) -> None:
    """It leaves the inbox until it is told once more."""
    last = lesson.sources.aggregate(last=Max("time"))["last"]  # a host's clock may be ahead of ours
    Upkeep.objects.update_or_create(
        lesson_id=lesson.pk, defaults={"remedied_at": max(filter(None, (last, timezone.now())))}
    )


def always_send(lesson: Lesson, wanted: bool) -> None:
    Lesson.objects.filter(pk=lesson.pk).update(always_send=wanted)
    if wanted:
        remedied(lesson)


def leave(lesson: Lesson) -> None:
    missing = [name.digest for name in stale.gone(lesson)]
    remedied(lesson)
    upkeep = Upkeep.objects.get(lesson=lesson)
    upkeep.excused += missing
    upkeep.save(update_fields=["excused"])
