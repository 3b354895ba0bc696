from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import Field

from memoryhub.accounts.callers import Caller
from memoryhub.skills.lessons import access, deciding, reading, writing
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.sticking import remedies, stale
from memoryhub.web.routes import Id, Listing, Where, caller_of
from memoryhub.workspaces.models import Role

router = Router(tags=["lessons"])
_ALL_PROJECTS = "Whether it is for all your projects, and not for this one alone."


class LessonListing(Listing):
    state: LessonState | None = None


class NewLesson(Where):
    text: str
    skill: str | None = None
    all_projects: bool = Field(default=False, description=_ALL_PROJECTS)


class LessonApproval(Schema):
    text: str | None = None
    skill: str | None = None
    all_projects: bool | None = Field(default=None, description=_ALL_PROJECTS)
    version: str = ""


class LessonChange(Schema):
    always_send: bool = Field(description="Whether every session gets it, ahead of the other lessons.")


class LessonRejection(Schema):
    reason: str = ""
    version: str = ""


@router.get("/lessons")
def list_lessons(request: HttpRequest, listing: Query[LessonListing]) -> dict[str, Any]:
    """The workspace's lessons and yours for all projects, those that most sessions said first."""
    caller, workspaces = caller_of(request), listing.workspaces(request)
    reading.sync_for(caller, workspaces)
    lessons = access.listed(caller, workspaces)
    page = listing.page(lessons.filter(state=listing.state) if listing.state else lessons, lambda lesson: lesson)
    return page | {"items": _described(caller, page["items"])}


@router.post("/lessons")
def write_lesson(request: HttpRequest, body: NewLesson) -> dict[str, Any]:
    """A person wrote it, so it is approved at once, and replaces a lesson that it contradicts."""
    workspace = body.one(request, Role.REVIEWER)
    lesson = writing.write(caller_of(request), workspace, body.text, body.skill or "", everywhere=body.all_projects)
    return get_lesson(request, lesson.pk)


@router.get("/lessons/{id}")
def get_lesson(request: HttpRequest, id: Id) -> dict[str, Any]:
    caller = caller_of(request)
    return _described(caller, [access.find_fresh(caller, id)])[0]


@router.patch("/lessons/{id}")
def change_lesson(request: HttpRequest, id: Id, body: LessonChange) -> dict[str, Any]:
    remedies.always_send(access.find(caller_of(request), id, Role.REVIEWER), wanted=body.always_send)
    return get_lesson(request, id)


@router.post("/lessons/{id}/approve")
def approve_lesson(request: HttpRequest, id: Id, body: LessonApproval = LessonApproval()) -> dict[str, Any]:  # noqa: B008
    """Also rewords or moves an approved lesson, and brings back a retired one. With `version`, 409 if it changed."""
    caller = caller_of(request)
    lesson = access.find(caller, id, Role.REVIEWER)
    access.require_move(caller, lesson, body.all_projects)
    deciding.approve(
        lesson, caller.user, text=body.text, skill=body.skill or "", everywhere=body.all_projects, version=body.version
    )
    return get_lesson(request, id)


@router.post("/lessons/{id}/reject")
def reject_lesson(request: HttpRequest, id: Id, body: LessonRejection = LessonRejection()) -> dict[str, Any]:  # noqa: B008
    """It is never proposed again."""
    caller = caller_of(request)
    deciding.reject(access.find(caller, id, Role.REVIEWER), caller.user, body.reason, version=body.version)
    return get_lesson(request, id)


@router.post("/lessons/{id}/retire")
def retire_lesson(request: HttpRequest, id: Id) -> dict[str, Any]:
    """Take it out of its skill."""
    deciding.retire(access.find(caller_of(request), id, Role.REVIEWER), caller_of(request).user)
    return get_lesson(request, id)


@router.post("/lessons/{id}/undo")
def undo_lesson(request: HttpRequest, id: Id) -> dict[str, Any]:
    """Take the last decision back."""
    deciding.undo(access.find(caller_of(request), id, Role.REVIEWER), caller_of(request).user)
    return get_lesson(request, id)


def _described(caller: Caller, lessons: Sequence[Lesson]) -> list[dict[str, Any]]:
    sources = defaultdict(list)
    told = access.sources(caller).filter(lesson__in=lessons)
    for lesson, session, turn in told.values_list("lesson", "session", "turn__number"):
        sources[lesson].append({"session": session, "turn": turn})
    counts = remedies.counts(lessons)
    plain = ("kind", "text", "skill", "heading", "state", "retires", "told", "reason")
    return [
        {
            "id": lesson.pk,
            "workspace": None if lesson.user_id else lesson.workspace.slug,
            **{name: getattr(lesson, name) for name in plain},
            **asdict(counts[lesson.pk]),
            "always_send": lesson.always_send,
            "stale": (gone := [name.text for name in stale.gone(lesson)]),
            "warnings": [*lesson.warnings, *map(stale.warning, gone)],
            "sources": sources[lesson.pk],
            "replaces": lesson.replaces_id,
            "all_projects": bool(lesson.user_id),
            "model": lesson.made_by or None,
            "version": deciding.version_of(lesson),
            "created": lesson.created_at,
            "approved": lesson.approved_at,
        }
        for lesson in lessons
    ]
