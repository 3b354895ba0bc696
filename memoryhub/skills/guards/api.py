from dataclasses import asdict
from typing import Any, Literal

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from memoryhub.skills.guards import hosts, keeping, suggesting
from memoryhub.skills.guards.models import Mode
from memoryhub.skills.lessons import access
from memoryhub.web.routes import Id, Where, caller_of
from memoryhub.workspaces import access as workspaces
from memoryhub.workspaces.models import Role

router = Router(tags=["guards"])
_LISTED = 100
_FIRINGS_AT_ONCE = 500


class GuardIn(Schema):
    mode: Literal["off", "remind", "block"]
    command: str | None = Field(default=None, description="Such as npm install.")
    path: str | None = Field(default=None, description="Files that are not to be written, such as vendor/**.")
    dry_run: bool = Field(default=False, description="Only try it on the journal.")


class FiringsIn(Where):
    session: str = Field(default="", max_length=200)
    firings: list[hosts.Report] = Field(max_length=_FIRINGS_AT_ONCE)


@router.get("/lessons/{id}/guard")
def get_guard(request: HttpRequest, id: Id) -> dict[str, Any]:
    """The guard, the one that is suggested, and the newest firings."""
    caller = caller_of(request)
    lesson = access.find_fresh(caller, id)
    guard, suggestion = keeping.guard_of(lesson), suggesting.for_lesson(lesson)
    firings = lesson.firings.filter(workspace__in=workspaces.visible(caller)).order_by("-time", "-pk")
    return {
        "mode": guard.mode if guard else Mode.OFF,
        "command": guard.command if guard else "",
        "path": guard.path if guard else "",
        "suggested": asdict(suggestion.pattern) | {"mode": suggestion.mode} if suggestion.pattern else None,
        "stopped": firings.filter(mode=Mode.BLOCK).count(),
        "reminded": firings.filter(mode=Mode.REMIND).count(),
        "firings": list(firings.values("session", "mode", "tool", "call", "time")[:_LISTED]),
    }


@router.put("/lessons/{id}/guard")
def put_guard(request: HttpRequest, id: Id, body: GuardIn) -> dict[str, Any]:
    """`past` of the journal's `calls` match it, and `matches` lists the newest.

    Without `command` and `path` it keeps its pattern, or takes the suggested one. Off with both empty, it is removed.
    """
    caller = caller_of(request)
    access.find(caller, id, Role.VIEWER if body.dry_run else Role.REVIEWER)
    lesson = access.find_fresh(caller, id)
    pattern = keeping.pattern_for(lesson, body.command, body.path)
    if body.dry_run:
        tried = keeping.try_out(caller, lesson, pattern)
    else:
        tried = keeping.save(caller, lesson, Mode(body.mode), pattern)
    matches = [
        {"session": hit.session.key, "turn": hit.turn, "tool": hit.tool, "call": hit.call, "time": hit.time}
        for hit in tried.hits[:_LISTED]
    ]
    return {"past": len(tried.hits), "calls": tried.calls, "matches": matches, "mode": body.mode, **asdict(pattern)}


@router.post("/guards/firings")
def report_firings(request: HttpRequest, body: FiringsIn) -> dict[str, int]:
    """A host says which calls it stopped or remarked on."""
    workspace = body.one(request, Role.REVIEWER)
    return {"recorded": hosts.record(caller_of(request), workspace, body.session, body.firings)}
