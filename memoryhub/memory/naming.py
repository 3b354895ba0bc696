"""Workspaces by the name of their folder, as wb-memory's routes and agents name them."""

import os
from pathlib import Path

from django.db.models import Q
from django.utils.text import slugify

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.errors import NotFound
from memoryhub.memory.folder import reporting
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.workspaces import access, resolve
from memoryhub.workspaces.models import Role, Workspace


def find(caller: Caller, name: str, role: Role = Role.VIEWER) -> Workspace:
    """By slug, else by name in any letter case."""
    theirs = access.visible(caller).order_by("pk")
    workspace = theirs.filter(slug=name).first() or theirs.filter(name__iexact=name).first()
    if workspace is None:
        folder = next((folder for folder in _project_folders(caller) if folder.name.lower() == name.lower()), None)
        if folder is None:
            raise NotFound(phrase("You have no workspace named “%(name)s”.", name=name[:100]))
        workspace = resolve.enter(caller, str(folder))
    access.require(caller, workspace, role)
    return workspace


def exists(name: str, configured_root: str | None) -> bool:
    """Whether `find` would find it for a site admin."""
    if Workspace.objects.filter(Q(slug=name) | Q(name__iexact=name)).exists():
        return True
    root = projects_root(configured_root)
    return root is not None and any(folder.name.lower() == name.lower() for folder in folders_in(root))


def name_of(workspace: Workspace) -> str:
    """Its folder's name, unless an older workspace has that too."""
    return workspace.name if slugify(workspace.name, allow_unicode=True) == workspace.slug else workspace.slug


def names(caller: Caller) -> list[str]:
    known = [*map(name_of, access.visible(caller)), *(folder.name for folder in _project_folders(caller))]
    return sorted(set(known), key=str.lower)


def projects_root(configured: object = None) -> Path | None:
    root = os.environ.get("DSH_WORKSPACE_ROOT") or configured or store.load(MemorySettings).workspace_root
    return Path(str(root)).expanduser() if root else None


def folders_in(root: Path) -> list[Path]:
    with reporting(root):
        found = sorted(root.iterdir()) if root.is_dir() else []
        return [path for path in found if path.is_dir() and not path.name.startswith(".")]


def _project_folders(caller: Caller) -> list[Path]:
    root = projects_root() if caller.is_site_admin else None
    return folders_in(root) if root else []
