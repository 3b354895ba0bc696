"""Who may read and change a lesson. One for all projects is its user's alone."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from memoryhub.accounts.callers import Caller
from memoryhub.skills.lessons import reading
from memoryhub.skills.models import Lesson, Lessons, Telling
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace


def listed(caller: Caller, workspaces: Iterable[Workspace]) -> Lessons:
    theirs = Q(workspace__in=workspaces, user=None) | Q(user=caller.user)
    return Lesson.objects.filter(theirs).select_related("workspace").counted()


def find(caller: Caller, id: int, role: Role = Role.VIEWER) -> Lesson:
    lessons = Lesson.objects.counted()
    if (own := lessons.filter(pk=id, user=caller.user).first()) is None:
        return access.get(caller, lessons.filter(user=None), role, pk=id)
    if role > Role.VIEWER:
        caller.require_unscoped()
    return own


def find_fresh(caller: Caller, id: int) -> Lesson:
    """As its file has it now."""
    reading.sync_for(caller, [find(caller, id).workspace])
    return find(caller, id)


def may_change(caller: Caller, lesson: Lesson) -> bool:
    return not caller.is_scoped if lesson.user_id else access.allows(caller, lesson.workspace, Role.REVIEWER)


def require_move(caller: Caller, lesson: Lesson, everywhere: bool | None) -> None:
    if everywhere:
        caller.require_unscoped()
    elif everywhere is not None:
        access.require(caller, lesson.workspace, Role.REVIEWER)


def sources(caller: Caller) -> QuerySet[Telling]:
    """A lesson for all projects may have been said in a workspace that the caller cannot see."""
    return Telling.objects.filter(workspace__in=access.visible(caller)).order_by("time", "pk")
