"""Deleting a workspace: its rows, and its files in the data folder. No file in a project is touched."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import Lane, job
from memoryhub.jobs.models import Job
from memoryhub.operations.workspaces import declared, taking_turns
from memoryhub.store.erasing.folders import File, Folder
from memoryhub.workspaces import access, naming
from memoryhub.workspaces.models import FormerSlug, Role, Workspace, hosted_root


def delete(caller: Caller, workspace: Workspace) -> None:
    access.require(caller, workspace, Role.ADMIN)
    taking_turns.run_next(queue.new_job(delete_workspace, workspace.pk, payload={"slug": workspace.slug}))


@job("workspaces.delete", _("Delete a workspace"), lane=Lane.MODEL)
def delete_workspace(job: Job) -> None:
    with taking_turns.alone():
        if workspace := Workspace.objects.filter(pk=job.key).first():
            for folder, path in list(_removable(workspace)):
                path.unlink(missing_ok=True)
                if path.parent != folder:
                    with suppress(OSError):
                        path.parent.rmdir()
            with write_transaction():
                workspace.delete()
                FormerSlug.objects.create(slug=workspace.slug)
                naming.tell_apart(workspace.name)
        slug = job.payload["slug"]
        if hosted_root(slug).is_dir() and not Workspace.objects.filter(slug=slug).exists():
            shutil.rmtree(hosted_root(slug))
        for moving in declared.by_package().values():
            if moving.deleted:
                moving.deleted()


def shared_files(workspace: Workspace) -> Iterator[tuple[Folder, str]]:
    """Its files in the folders that all workspaces share."""
    for folder in (folder for plugin in plugins.installed() for folder in plugin.folders([workspace], False)):
        if folder.workspace is None and folder.names:
            yield from ((folder, name) for name in folder.names())


def _removable(workspace: Workspace) -> Iterator[tuple[Path, Path]]:
    """Each with its folder. Outside the data folder only what we wrote goes, and nothing that lies in a project."""
    data = Path(settings.DATA_DIR).resolve()
    projects = [workspace.root, *map(Path, workspace.checkouts.values_list("path", flat=True))]
    for folder, name in shared_files(workspace):
        path = (root := folder.path.resolve()) / name
        if root.is_relative_to(data):
            yield root, path
        elif not any(map(path.is_relative_to, projects)):
            with suppress(Refusal):
                if not folder.foreign(File(name, storage.read(path).text)):
                    yield root, path
