"""From what a request says (a cwd, a remote, a slug) to a workspace."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.text import slugify

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.errors import Forbidden, Invalid
from memoryhub.files.paths import is_device_name
from memoryhub.phrases import phrase
from memoryhub.workspaces import access, locations, roots
from memoryhub.workspaces.models import Location, Membership, Role, Workspace

MAX_CWD_CHARS = 4096


@dataclass(frozen=True)
class _Place:
    project: PurePath
    local: Path | None  # the same folder, if it is on this machine and the caller may link it
    is_repository: bool
    remote: str

    @property
    def names(self) -> dict[str, str]:
        names = {locations.folder_key(self.project): str(self.project)}
        return names | {locations.remote_key(self.remote): self.remote} if self.remote else names

    @property
    def keys(self) -> list[str]:
        """Best match first."""
        above = [] if self.is_repository else locations.containing(self.project)
        return [*self.names, *map(locations.folder_key, above)]


def find(caller: Caller, cwd: str, *, git_root: str = "", git_remote: str = "") -> Workspace | None:
    """The workspace that `cwd` belongs to, if the caller has one. Changes nothing."""
    candidates = _candidates(_locate(caller, cwd, git_root, git_remote))
    visible = (workspace for workspace in candidates if access.allows(caller, workspace, Role.VIEWER))
    return _first_joined(caller, candidates) or next(visible, None)


def enter(
    caller: Caller, cwd: str, role: Role = Role.VIEWER, *, git_root: str = "", git_remote: str = "", link: bool = True
) -> Workspace:
    """The workspace for an agent working in `cwd`, made if there is none. Without `link`, a new one is hosted."""
    place = _locate(caller, cwd, git_root, git_remote, link)
    candidates = _candidates(place)
    if (workspace := _first_joined(caller, candidates)) is None:
        with write_transaction():
            list(User.objects.select_for_update().order_by("pk")[:1])  # one creation at a time, across processes
            return _first_joined(caller, _candidates(place)) or _create(caller, place)
    if role > Role.VIEWER:
        access.require(caller, workspace, role)
        if place.remote and not candidates[workspace].issuperset(place.names):
            _remember(workspace, place)
    return workspace


def foresee(caller: Caller, cwd: str, *, git_root: str = "", git_remote: str = "") -> Workspace:
    """What `enter` would give, without writing. One that it would make has the pk 0, which no row refers to."""
    place = _locate(caller, cwd, git_root, git_remote)
    if (workspace := _first_joined(caller, _candidates(place))) is None:
        workspace = _draft(caller, place)
        workspace.pk = 0
    return workspace


def named(
    caller: Caller,
    cwd: str | None,
    slug: str | None,
    role: Role = Role.VIEWER,
    *,
    git_root: str = "",
    git_remote: str = "",
) -> Workspace:
    """For routes that work on one workspace."""
    if slug:
        return access.by_slug(caller, slug, role)
    if not cwd:
        raise Invalid(phrase("Name a workspace: give cwd (a folder) or workspace (its slug)."))
    return enter(caller, cwd, role, git_root=git_root, git_remote=git_remote)


def scope(
    caller: Caller, cwd: str | None, slug: str | None, *, git_root: str = "", git_remote: str = ""
) -> QuerySet[Workspace]:
    """For routes that list: the named workspace, none for an unknown cwd, or all the caller's if none is named."""
    if not cwd and not slug:
        return access.visible(caller)
    workspace = (
        access.by_slug(caller, slug) if slug else find(caller, cwd or "", git_root=git_root, git_remote=git_remote)
    )
    return Workspace.objects.filter(pk=workspace.pk) if workspace else Workspace.objects.none()


def _locate(caller: Caller, cwd: str, git_root: str, git_remote: str, link: bool = True) -> _Place:
    if not cwd.strip() or max(len(cwd), len(git_root), len(git_remote)) > MAX_CWD_CHARS:
        raise Invalid(phrase("cwd must be a folder's path of at most %(limit)s characters.", limit=MAX_CWD_CHARS))
    folder, remote = locations.parse(cwd), locations.plain_remote(git_remote)
    local = locations.on_this_machine(folder) if link else None
    if local and _may_link(caller, local):
        top = locations.git_root(local)
        project = top if top and _may_link(caller, top) else local
        return _Place(project, project, project == top, remote)
    return _Place(locations.parse(git_root) if git_root else folder, None, bool(git_root), remote)


def _may_link(caller: Caller, folder: Path) -> bool:
    return caller.user.is_superuser or roots.covers(folder)


def _candidates(place: _Place) -> dict[Workspace, set[str]]:
    """Anyone's workspaces that `place` could mean, best match and then oldest first, with the keys that matched."""
    keys = place.keys
    found = Location.objects.filter(key__in=keys).select_related("workspace__created_by")
    candidates: dict[Workspace, set[str]] = {}
    for location in sorted(found, key=lambda location: (keys.index(location.key), location.workspace_id)):
        candidates.setdefault(location.workspace, set()).add(location.key)
    return candidates


def _first_joined(caller: Caller, candidates: Iterable[Workspace]) -> Workspace | None:
    """Where the caller's conversations may go. A site admin sees all, but must not join whoever claimed a name."""
    for workspace in candidates:
        trusted = workspace.is_linked or (workspace.created_by is not None and workspace.created_by.is_superuser)
        if access.allows(caller, workspace, Role.VIEWER) and (
            trusted or workspace.memberships.filter(user=caller.user).exists()
        ):
            return workspace
    return None


def _draft(caller: Caller, place: _Place) -> Workspace:
    if caller.is_scoped:
        raise Forbidden(phrase("This token is limited to other workspaces. Use one that covers this folder."))
    if place.local and any(workspace.is_linked for workspace in _candidates(place)):
        raise Forbidden(phrase("This folder belongs to a workspace that you are not in. Ask its admin to add you."))
    name = (place.project.name or str(place.project))[:200]
    return Workspace(
        slug=_free_slug(name), name=name, cwd=str(place.project), folder=str(place.local or ""), created_by=caller.user
    )


def _create(caller: Caller, place: _Place) -> Workspace:
    workspace = _draft(caller, place)
    workspace.save()
    Membership.objects.create(workspace=workspace, user=caller.user, role=Role.ADMIN)
    _remember(workspace, place)
    return workspace


def _remember(workspace: Workspace, place: _Place) -> None:
    rows = [Location(workspace=workspace, key=key, label=label) for key, label in place.names.items()]
    Location.objects.bulk_create(rows, ignore_conflicts=True)


def _free_slug(name: str) -> str:
    stem = slug = slugify(name, allow_unicode=True)[:50] or "workspace"
    while slug == "all" or is_device_name(slug) or Workspace.objects.filter(slug=slug).exists():
        slug = f"{stem}-{secrets.token_hex(2)}"
    return slug
