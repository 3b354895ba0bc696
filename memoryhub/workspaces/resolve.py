"""From what a request says (a cwd, a remote, a slug) to a workspace."""

from typing import TypedDict, Unpack

from django.contrib.auth.models import User
from django.db.models import QuerySet

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.errors import Forbidden, Invalid
from memoryhub.files import kept_out
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import storable
from memoryhub.workspaces import access, checkouts, matching, naming, places
from memoryhub.workspaces.checkouts import Visit
from memoryhub.workspaces.matching import Match
from memoryhub.workspaces.models import FormerSlug, Membership, Role, Sign, Workspace
from memoryhub.workspaces.places import Place


class Git(TypedDict, total=False):
    """What a client reports of the repository around its cwd."""

    git_root: str
    git_remote: str
    git_commit: str


def find(caller: Caller, cwd: str, **git: Unpack[Git]) -> Workspace | None:
    """The workspace that `cwd` belongs to, if the caller has one. Changes nothing."""
    place = places.locate(caller, cwd, **git)
    match, others = _choose(caller, place)
    if match:
        return checkouts.visit(caller, place, match).foreseen()
    return next((each for each in others if access.allows(caller, each, Role.VIEWER)), None)


def enter(caller: Caller, cwd: str, role: Role = Role.VIEWER, *, link: bool = True, **git: Unpack[Git]) -> Workspace:
    """The workspace for an agent working in `cwd`, made if there is none. Without `link`, a new one is hosted."""
    if kept_out.is_marked(cwd, git.get("git_root", "")):
        raise Forbidden(phrase("The user keeps this folder out of memoryhub, with %(file)s.", file=kept_out.MARKER))
    place = places.locate(caller, cwd, link=link, **git)
    visit = _visit(caller, place, role)
    if visit.has_news:
        with write_transaction():
            list(User.objects.select_for_update().order_by("pk")[:1])  # one change at a time, across processes
            visit = _visit(caller, place, role)
            if not visit.workspace.pk:
                _create(visit)
            checkouts.save(visit)
        checkouts.announce(visit)
    visit.workspace.here = visit.place.tops
    return visit.workspace


def foresee(caller: Caller, cwd: str, **git: Unpack[Git]) -> Workspace:
    """What `enter` would give, without writing. One that it would make has the pk 0, which no row refers to."""
    return _visit(caller, places.locate(caller, cwd, **git), Role.VIEWER).foreseen()


def named(caller: Caller, cwd: str | None, slug: str | None, role: Role = Role.VIEWER, **git: Unpack[Git]) -> Workspace:
    """For routes that work on one workspace."""
    if slug:
        return access.by_slug(caller, slug, role)
    if not cwd:
        raise Invalid(phrase("Name a workspace: give cwd (a folder) or workspace (its slug)."))
    return enter(caller, cwd, role, **git)


def scope(caller: Caller, cwd: str | None, slug: str | None, **git: Unpack[Git]) -> QuerySet[Workspace]:
    """For routes that list: the named workspace, none for an unknown cwd, or all the caller's if none is named."""
    if not cwd and not slug:
        return access.visible(caller)
    workspace = access.by_slug(caller, slug) if slug else find(caller, cwd or "", **git)
    return Workspace.objects.filter(pk=workspace.pk) if workspace else Workspace.objects.none()


def _visit(caller: Caller, place: Place, role: Role) -> Visit:
    match, others = _choose(caller, place)
    if match is None:
        match = Match(_draft(caller, place, others))
    elif role > Role.VIEWER:
        access.require(caller, match.workspace, role)
    return checkouts.visit(caller, place, match)


def _choose(caller: Caller, place: Place) -> tuple[Match | None, list[Workspace]]:
    """The workspace that the caller's conversations go to; else those that the place could mean."""
    others = []
    for search in (matching.by_folder_or_remote, matching.by_kinship):
        for match in search(caller.user, place):
            if _has_joined(caller, match.workspace):
                return match, []
            others.append(match.workspace)
            if match.checkouts and not access.allows(Caller(caller.user), match.workspace, Role.VIEWER):
                return None, others  # they were removed, and their words must not turn up in the next best
    return None, others


def _has_joined(caller: Caller, workspace: Workspace) -> bool:
    """A site admin sees all, but must not join whoever claimed a name."""
    trusted = workspace.is_linked or (workspace.created_by is not None and workspace.created_by.is_superuser)
    return access.allows(caller, workspace, Role.VIEWER) and (
        trusted or workspace.memberships.filter(user=caller.user).exists()
    )


def _draft(caller: Caller, place: Place, others: list[Workspace]) -> Workspace:
    if caller.is_scoped:
        raise Forbidden(phrase("This token is limited to other workspaces. Use one that covers this folder."))
    if not caller.user.is_superuser and any(_was_in(caller.user, each) for each in others):
        raise Forbidden(phrase("You are no longer in this project's workspace. Ask its admin to add you again."))
    if place.home and any(each.is_linked for each in others):
        raise Forbidden(phrase("This folder belongs to a workspace that you are not in. Ask its admin to add you."))
    cwd = storable(str(place.project))
    name = naming.NO_PROJECT if place.project == places.NO_PROJECT else storable(place.name)[: naming.NAME_CHARS]
    return Workspace(pk=0, slug=naming.free_slug(name), name=name, cwd=cwd, created_by=caller.user)


def _was_in(user: User, workspace: Workspace) -> bool:
    return workspace.former_members.contains(user) or workspace.checkouts.filter(user=user).exists()


def _create(visit: Visit) -> None:
    workspace, place = visit.workspace, visit.place
    workspace.pk, workspace.folder, visit.home = None, str(visit.home or ""), None
    workspace.save()
    FormerSlug.objects.filter(slug=workspace.slug).delete()
    Membership.objects.create(workspace=workspace, user=visit.caller.user, role=Role.ADMIN)
    if place.is_guessed:
        visit.signs.append(places.sign(Sign.GUESS, place.name.casefold()))
