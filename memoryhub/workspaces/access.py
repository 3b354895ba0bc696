"""The one place that decides who may do what."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from memoryhub.accounts.callers import Caller
from memoryhub.errors import Forbidden, NotFound
from memoryhub.phrases import phrase
from memoryhub.workspaces.models import Role, Workspace

Row = TypeVar("Row", bound=Model)


def visible(caller: Caller, role: Role = Role.VIEWER) -> QuerySet[Workspace]:
    """The workspaces in which the caller has at least `role`."""
    workspaces = Workspace.objects.all()
    if not caller.user.is_superuser:
        workspaces = workspaces.filter(memberships__user=caller.user, memberships__role__gte=role)
    return workspaces.filter(tokens=caller.token) if caller.is_scoped else workspaces


def allows(caller: Caller, workspace: Workspace, role: Role) -> bool:
    return caller.is_site_admin or visible(caller, role).filter(pk=workspace.pk).exists()


def require(caller: Caller, workspace: Workspace, role: Role) -> None:
    if allows(caller, workspace, role):
        return
    if not allows(caller, workspace, Role.VIEWER):
        raise _not_found()
    raise Forbidden(
        phrase("This needs the role “%(role)s” in %(workspace)s. Ask its admin.", role=role.label, workspace=workspace)
    )


def require_site_admin(caller: Caller) -> None:
    if not caller.is_site_admin:
        raise Forbidden(phrase("Only a site admin can do this, and not with a token that is limited to workspaces."))


def by_slug(caller: Caller, slug: str, role: Role = Role.VIEWER) -> Workspace:
    workspace = visible(caller).filter(slug=slug).first() or visible(caller).filter(former_slugs__slug=slug).first()
    if workspace is None:
        raise NotFound(phrase("You have no workspace named “%(slug)s”. GET /api/v1/workspaces lists yours.", slug=slug))
    if role > Role.VIEWER:
        require(caller, workspace, role)
    return workspace


def get(caller: Caller, rows: QuerySet[Row], role: Role = Role.VIEWER, **lookup: Any) -> Row:
    """One of `rows`, which have a `workspace`. What the caller may not see does not exist."""
    row = rows.filter(**lookup).select_related("workspace").first()
    if row is None:
        raise _not_found()
    require(caller, row.workspace, role)  # type: ignore[attr-defined]
    return row


def _not_found() -> NotFound:
    return NotFound(phrase("There is no such item in your workspaces."))
