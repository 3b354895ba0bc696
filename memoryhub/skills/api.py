from typing import Any, Literal

from django.http import FileResponse, HttpRequest
from ninja import Query, Router, Status
from pydantic import Field

from memoryhub import limits
from memoryhub.errors import Conflict
from memoryhub.journal.models import Session
from memoryhub.phrases import phrase
from memoryhub.skills.guards.api import router as guards_router
from memoryhub.skills.learning import jobs
from memoryhub.skills.lessons.api import router as lessons_router
from memoryhub.skills.library import health, sharing
from memoryhub.skills.library.browsing import Filters, browse
from memoryhub.skills.library.shelves import Skill, gather
from memoryhub.text.cleaning import storable
from memoryhub.web.routes import Listing, Where, caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

router = Router(tags=["skills"])
router.add_router("", lessons_router)
router.add_router("", guards_router)


class SkillListing(Listing):
    owner: Literal["distilled", "hand-written", "all"] = "distilled"


class Export(Where):
    owner: Literal["distilled", "hand-written", "all"] = "all"
    portable: bool = False


class Reflection(Where):
    session: str = Field(max_length=limits.QUERY_CHARS, description="The host's id for the session.")


@router.get("/skills")
def list_skills(request: HttpRequest, listing: Query[SkillListing]) -> dict[str, Any]:
    """Approved skills with their files. `problems` names unreadable folders; `held`, skills unfit to copy."""
    skills, problems = gather(listing.workspaces(request), with_user=False)
    held = {
        skill.name: cause for skill in skills if (skill.owned or skill.error) and (cause := sharing.obstacle(skill))
    }
    listed = [
        skill for skill in _owned_by(skills, listing.owner) if listing.owner != "distilled" or skill.name not in held
    ]
    return listing.page(listed, sharing.described) | {"problems": problems, "held": held}


@router.get("/skills/health")
def list_concerns(request: HttpRequest, listing: Query[Listing]) -> dict[str, Any]:
    """Skills that overlap, go unused or cannot be loaded."""
    uses, problems = browse(caller_of(request), listing.workspaces(request), Filters())
    return listing.page(health.concerns(uses), _concern) | {"problems": problems}


@router.get("/skills/export")
def export(request: HttpRequest, wanted: Query[Export]) -> FileResponse:
    """The skills as a zip."""
    skills, _problems = gather(wanted.workspaces(request), with_user=False)
    return FileResponse(
        sharing.as_zip(_owned_by(skills, wanted.owner), portable=wanted.portable),
        as_attachment=True,
        filename="skills.zip",
    )


@router.post("/skills/reflect", response={202: dict[str, str]})
def reflect(request: HttpRequest, body: Reflection) -> Status[dict[str, str]]:
    """Review a session now, however few its new messages."""
    sessions = Session.objects.filter(workspace__in=body.workspaces(request))
    session = access.get(caller_of(request), sessions, Role.REVIEWER, key=storable(body.session))
    jobs.reflect_now(session)
    return Status(202, {"workspace": session.workspace.slug, "session": session.key})


@router.get("/skills/backlog")
def show_backlog(request: HttpRequest, where: Query[Where]) -> dict[str, int]:
    """The sessions that no model has read, and an estimate of what reading them would take."""
    return jobs.estimate_backlog(list(where.workspaces(request)))


@router.post("/skills/backlog", response={202: dict[str, int]})
def read_backlog(request: HttpRequest, where: Where) -> Status[dict[str, int]]:
    """Have the chosen model read them. This consents to the calls, also where an import declined them."""
    workspaces = (
        [where.one(request, Role.REVIEWER)]
        if where.cwd or where.workspace
        else list(access.visible(caller_of(request), Role.REVIEWER))
    )
    estimate = jobs.estimate_backlog(workspaces)
    if not jobs.read_backlog(workspaces) and estimate["sessions"]:
        raise Conflict(phrase("No model is chosen. Choose one under Models."))
    return Status(202, estimate)


def _owned_by(skills: list[Skill], owner: str) -> list[Skill]:
    return [skill for skill in skills if owner == "all" or skill.owned == (owner == "distilled")]


def _concern(concern: health.Concern) -> dict[str, Any]:
    return {
        "name": concern.skill.name,
        "workspace": concern.skill.shelf.workspace.slug,
        "trouble": concern.trouble.value,
        "cause": concern.cause,
        "other": concern.other and concern.other.name,
    }
