"""Who is in a workspace, and the tokens that reach it."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from memoryhub.accounts import people, tokens
from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, NotFound
from memoryhub.phrases import phrase
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Membership, Role, Workspace


def find_user(caller: Caller, id: int) -> User:
    access.require_site_admin(caller)
    if (user := User.objects.filter(pk=id).first()) is None:
        raise NotFound(phrase("There is no such user."))
    return user


def set_member(caller: Caller, workspace: Workspace, name: str, role: Role | None) -> None:
    """None takes them out."""
    access.require(caller, workspace, Role.ADMIN)
    if (user := people.named(name)) is None:
        raise NotFound(phrase("There is no user named %(name)s. A site admin can add them.", name=name))
    if user == caller.user and not caller.is_site_admin:
        raise Conflict(phrase("You cannot change your own role. Ask another admin."))
    if role is None:
        if workspace.memberships.filter(user=user).delete()[0]:
            workspace.former_members.add(user)
    else:
        Membership.objects.update_or_create(workspace=workspace, user=user, defaults={"role": role})


def issue_token(user: User, name: str, slugs: Sequence[str]) -> str:
    """The secret of a new token, which reaches only the workspaces `slugs` if any are given."""
    workspaces = [access.by_slug(Caller(user), slug) for slug in slugs]
    with write_transaction():
        token, secret = tokens.issue(user, name, scoped=bool(workspaces))
        token.workspaces.set(workspaces)
    return secret
