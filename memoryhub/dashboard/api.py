from typing import Any, Literal

from django.http import HttpRequest
from ninja import Body, Query, Router, Schema

from memoryhub.config import store
from memoryhub.dashboard import schemas
from memoryhub.errors import NotFound
from memoryhub.jobs import queue
from memoryhub.jobs.models import Job
from memoryhub.journal.models import Session, Turn
from memoryhub.llm import routes
from memoryhub.phrases import phrase
from memoryhub.web.routes import Id, Listing, Where, caller_of
from memoryhub.workspaces import resolve
from memoryhub.workspaces.describing import described
from memoryhub.workspaces.models import Role

router = Router()


class JobListing(Listing):
    state: Literal["due", "running", "waiting", "failed"] | None = None


class JobCounts(Schema):
    due: int
    running: int
    waiting: int
    failed: int


@router.get("/workspaces", tags=["workspaces"])
def list_workspaces(request: HttpRequest, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(listing.workspaces(request), described)


@router.get("/sessions", tags=["journal"])
def list_sessions(request: HttpRequest, listing: Query[Listing]) -> dict[str, Any]:
    sessions = Session.objects.filter(workspace__in=listing.workspaces(request)).select_related("workspace")
    return listing.page(sessions.order_by("-active_at", "-pk"), _session)


@router.get("/turns", tags=["journal"])
def list_turns(request: HttpRequest, session: str, listing: Query[Listing]) -> dict[str, Any]:
    """The turns of one session, as stored."""
    turns = Turn.objects.filter(session__workspace__in=listing.workspaces(request), session__key=session)
    return listing.page(turns.order_by("session", "number"), _turn)


@router.get("/jobs/summary", tags=["jobs"], response=JobCounts)
def summarise_jobs(request: HttpRequest, where: Query[Where]) -> dict[str, int]:
    """With `due` and `running` at 0, all that was ingested is captured and searchable."""
    return queue.summary(queue.visible_jobs(caller_of(request), where.workspaces(request)))


@router.get("/jobs", tags=["jobs"])
def list_jobs(request: HttpRequest, listing: Query[JobListing]) -> dict[str, Any]:
    jobs = queue.visible_jobs(caller_of(request), listing.workspaces(request))
    return listing.page(queue.listed(jobs, listing.state), _job)


@router.post("/jobs/{id}/retry", tags=["jobs"])
def retry_job(request: HttpRequest, id: Id) -> dict[str, int]:
    if not (count := queue.retry(queue.retriable_jobs(caller_of(request)).filter(pk=id))):
        raise NotFound(phrase("There is no such job of yours. It may have finished."))
    return {"retried": count}


@router.get("/settings/{plugin}", tags=["settings"])
def get_settings(request: HttpRequest, plugin: str, where: Query[Where]) -> dict[str, Any]:
    """The settings in force for distill, memory, stepwise, knowledge or models."""
    workspace = where.workspaces(request).first() if where.cwd or where.workspace else None
    return store.load(schemas.named(plugin), workspace).model_dump(mode="json", by_alias=True)


@router.patch("/settings/{plugin}", tags=["settings"])
def change_settings(
    request: HttpRequest, plugin: str, where: Query[Where], body: Body[schemas.Changes]
) -> dict[str, Any]:
    """Site-wide, unless the query or the body names a workspace. `null` brings back the inherited value."""
    schema = schemas.named(plugin)
    cwd, slug = where.cwd or body.cwd, where.workspace or body.workspace
    workspace = resolve.named(caller_of(request), cwd, slug, Role.ADMIN) if cwd or slug else None
    settings = routes.update_settings(caller_of(request), schema, body.model_extra or {}, workspace)
    return settings.model_dump(mode="json", by_alias=True)


def _session(session: Session) -> dict[str, Any]:
    return {
        "id": session.key,
        "workspace": session.workspace.slug,
        "turns": session.turn_count,
        "title": session.title,
        "host": session.host,
        "cwd": session.cwd,
        "parent": session.parent or None,
        "started": session.started_at,
        "active": session.active_at,
    }


def _turn(turn: Turn) -> dict[str, Any]:
    return {
        "turn": turn.number,
        "user": turn.question,
        "assistant": turn.answer,
        "time": turn.time,
        "outcome": turn.outcome,
        "tools": turn.tools,
    }


def _job(job: Job) -> dict[str, Any]:
    return {
        "id": job.pk,
        "kind": job.kind,
        "key": job.key,
        "workspace": job.workspace.slug if job.workspace else None,
        "state": job.state,  # type: ignore[attr-defined]
        "attempts": job.attempts,
        "reason": job.reason,
        "next_try": job.next_try,
    }
