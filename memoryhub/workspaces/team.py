"""Changing who is on the site and in its workspaces."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from memoryhub.accounts import tokens
from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, Invalid, NotFound
from memoryhub.phrases import phrase
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Membership, Role, Workspace


def add_user(caller: Caller, name: str) -> User:
    access.require_site_admin(caller)
    user = User(username=name)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    user.save()
    return user


def find_user(caller: Caller, id: int) -> User:
    access.require_site_admin(caller)
    if (user := User.objects.filter(pk=id).first()) is None:
        raise NotFound(phrase("There is no such user."))
    return user


def change_user(caller: Caller, user: User, **flags: bool) -> None:
    """Set `is_active` or `is_superuser`."""
    access.require_site_admin(caller)
    if user == caller.user:  # which also keeps the site from losing its last admin
        raise Conflict(phrase("You cannot change your own standing. Ask another site admin."))
    User.objects.filter(pk=user.pk).update(**flags)


def set_member(caller: Caller, workspace: Workspace, name: str, role: Role | None) -> None:
    """None takes them out."""
    access.require(caller, workspace, Role.ADMIN)
    if (user := User.objects.filter(username=name).first()) is None:
        raise NotFound(phrase("There is no user named %(name)s. A site admin can add them.", name=name))
    if user == caller.user and not caller.is_site_admin:
        raise Conflict(phrase("You cannot change your own role. Ask another admin."))
    if role is None:
        workspace.memberships.filter(user=user).delete()
    else:
        Membership.objects.update_or_create(workspace=workspace, user=user, defaults={"role": role})


def issue_token(user: User, name: str, slugs: Sequence[str]) -> str:
    """The secret of a new token, which reaches only the workspaces `slugs` if any are given."""
    workspaces = [access.by_slug(Caller(user), slug) for slug in slugs]
    with write_transaction():
        token, secret = tokens.issue(user, name, scoped=bool(workspaces))
        token.workspaces.set(workspaces)
    return secret
