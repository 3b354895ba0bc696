from functools import partial
from typing import Any

from django.core.cache import cache
from django.http import HttpRequest
from ninja import Query, Router, Schema

from memoryhub.review import decisions
from memoryhub.review.models import Proposal, State
from memoryhub.web.routes import Id, Listing, caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

router = Router(tags=["review"])

_REMEMBERED_SECONDS = 24 * 3600


class Approval(Schema):
    content: str | None = None
    version: str = ""


class Rejection(Schema):
    reason: str = ""
    version: str = ""


class ProposalListing(Listing):
    state: State | None = None
    plugin: str | None = None


@router.get("/proposals")
def list_proposals(request: HttpRequest, listing: Query[ProposalListing]) -> dict[str, Any]:
    proposals = Proposal.objects.shown_to(caller_of(request).user).select_related("workspace")
    proposals = proposals.filter(workspace__in=listing.workspaces(request))
    filters = {name: value for name in ("state", "plugin") if (value := getattr(listing, name))}
    return listing.page(decisions.in_order(proposals.filter(**filters)), partial(_read, request))


@router.get("/proposals/{id}")
def get_proposal(request: HttpRequest, id: Id) -> dict[str, Any]:
    proposal = _find(request, id, Role.VIEWER)
    sources = proposal.turns.order_by("time", "pk").values_list("session__key", "number")
    turns = [{"session": session, "turn": number} for session, number in sources]
    return _read(request, proposal) | {"base": proposal.base, "turns": turns}


@router.post("/proposals/{id}/approve")
def approve(request: HttpRequest, id: Id, body: Approval = Approval()) -> dict[str, Any]:  # noqa: B008
    """Write the change. `content` replaces its text; with `version`, 409 if the proposal has changed since."""
    proposal = _find(request, id)
    decisions.approve(proposal, caller_of(request).user, content=body.content, version=body.version)
    return _described(proposal)


@router.post("/proposals/{id}/reject")
def reject(request: HttpRequest, id: Id, body: Rejection = Rejection()) -> dict[str, Any]:  # noqa: B008
    """409 if it has changed since `version` or, without one, since you last read it."""
    proposal = _find(request, id)
    version = body.version or cache.get(_reading_key(request, proposal), "")
    decisions.reject(proposal, caller_of(request).user, body.reason, version=version)
    return _described(proposal)


@router.post("/proposals/{id}/undo")
def undo(request: HttpRequest, id: Id) -> dict[str, Any]:
    proposal = _find(request, id)
    decisions.undo(proposal, caller_of(request).user)
    return _read(request, proposal)


def _find(request: HttpRequest, id: int, role: Role = Role.REVIEWER) -> Proposal:
    proposal = access.get(caller_of(request), Proposal.objects.shown_to(caller_of(request).user), role, pk=id)
    if proposal.is_personal and role > Role.VIEWER:
        caller_of(request).require_unscoped()
    return proposal


def _read(request: HttpRequest, proposal: Proposal) -> dict[str, Any]:
    """A proposal grows, and a client that sends no version must not reject lessons that it never saw."""
    if proposal.state == State.PENDING:
        cache.set(_reading_key(request, proposal), decisions.version_of(proposal), _REMEMBERED_SECONDS)
    return _described(proposal)


def _reading_key(request: HttpRequest, proposal: Proposal) -> str:
    return f"read:{caller_of(request).user.pk}:{proposal.pk}:{proposal.created_at.timestamp()}"


def _described(proposal: Proposal) -> dict[str, Any]:
    plain = ("plugin", "action", "name", "summary", "content", "state", "warnings", "target", "support", "reason")
    return {
        "id": proposal.pk,
        "workspace": proposal.workspace.slug,
        **{name: getattr(proposal, name) for name in plain},
        "model": proposal.made_by or None,
        "version": decisions.version_of(proposal),
        "created": proposal.created_at,
    }
