"""Changing the folder that holds a workspace's files, when an admin says so or its checkouts show it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, Forbidden, Invalid
from memoryhub.jobs import queue, runner
from memoryhub.jobs.kinds import Lane, job
from memoryhub.jobs.models import Job
from memoryhub.operations.workspaces import bringing, declared, taking_turns
from memoryhub.phrases import phrase
from memoryhub.workspaces import access, checkouts, locations, matching, naming, places
from memoryhub.workspaces.models import Role, Sign, Workspace, hosted_root
from memoryhub.workspaces.places import Place


@job("workspaces.settle", _("Bring a workspace's files to its checkouts"))
def settle(job: Job) -> None:
    assert job.workspace
    workspace, link, moved = job.workspace, job.payload.get("link"), job.payload["moved"]
    if link and not workspace.stays_hosted and not Workspace.objects.filter(folder=link).exists():
        # Its first name may be that of a worktree.
        is_unnamed = not workspace.is_linked and workspace.name == locations.name_of(locations.parse(workspace.cwd))
        _move(workspace, Path(link))
        if is_unnamed:
            naming.rename(workspace, locations.name_of(Path(link))[: naming.NAME_CHARS])
    for moving in declared.by_package().values():
        if moving.settle:
            moving.settle(workspace, moved)
    if moved:
        queue.retry(Job.objects.filter(workspace=workspace, failed=True).exclude(pk=job.pk))


@job("workspaces.empty", _("Move a linked workspace's files out of the data folder"), lane=Lane.MODEL)
def empty(job: Job) -> None:
    """A job that began before the move may have added to them since they were copied."""
    assert job.workspace
    with taking_turns.alone():
        job.workspace.refresh_from_db()
        bringing.empty_hosted(job.workspace, job.workspace)


@receiver(checkouts.changed)
def settle_now(workspace: Workspace, moved: bool, link: Path | None = None, **details: Any) -> None:
    """At once if that can be, so that the request already sees the outcome. A failure shows as the job's."""
    payload = {"moved": moved, "link": str(link or "")}
    new = queue.new_job(settle, f"{workspace.pk}{':moved' * moved}", workspace=workspace, payload=payload)
    if Job.objects.filter(kind=new.kind, key=new.key, failed=True).exists() or connection.in_atomic_block:
        queue.enqueue_all([new])
        return
    with suppress(Exception):
        try:
            runner.run_now(new)
        except runner.Busy:
            queue.enqueue_all([new])


def place_for(caller: Caller, workspace: Workspace, folder: str) -> Place | None:
    """Checks that the workspace may be linked to `folder`. None stands for the data folder."""
    access.require(caller, workspace, Role.ADMIN)
    if not folder.strip():
        return None
    if caller.is_scoped:
        access.require_site_admin(caller)
    local = locations.on_this_machine(locations.parse(folder))
    if not (caller.is_site_admin or (local and places.may_link(caller, local))):
        raise Forbidden(phrase("You can link only a folder that lies under a workspace root. Ask a site admin."))
    if local is None or not (place := places.locate(caller, str(local))).home:
        raise Invalid(phrase("%(path)s is not a project's folder on the server. Give its full path.", path=folder))
    if place.home.is_relative_to(Path(settings.DATA_DIR).resolve()):
        raise Invalid(phrase("%(path)s is in memoryhub's data folder. Give the project's own folder.", path=folder))
    if holder := Workspace.objects.filter(folder=str(place.home)).exclude(pk=workspace.pk).first():
        if not access.allows(caller, holder, Role.VIEWER):
            raise Conflict(phrase("This folder belongs to a workspace that you are not in. Ask its admin to add you."))
        raise Conflict(phrase("That folder is linked to %(workspace)s. Merge the two instead.", workspace=holder))
    return place


def relink(caller: Caller, workspace: Workspace, place: Place | None) -> None:
    """`place` is from `place_for`. The files in the old folder stay there."""
    home = place.home if place else None
    with taking_turns.alone():
        _move(workspace, home)
        with write_transaction():
            workspace.stays_hosted = home is None
            workspace.save(update_fields=["stays_hosted"])
            if place:
                checkouts.save(checkouts.visit(caller, place, matching.describe(caller.user, place, workspace)))
        bringing.empty_hosted(workspace, workspace)
    settle_now(workspace, moved=True)


def _move(workspace: Workspace, home: Path | None) -> None:
    bringing.bring(workspace, workspace.at(home))
    with write_transaction():
        checkouts.set_home(workspace, home)
        workspace.locations.filter(kind=Sign.LEFT).delete()
        if home and hosted_root(workspace.slug).is_dir():
            queue.enqueue(empty, workspace.pk, workspace=workspace)
