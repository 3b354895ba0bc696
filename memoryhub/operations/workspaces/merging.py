"""Merging one workspace into another.

It is a job, so a crash only delays it: files are copied, which can be done twice; then one transaction moves every
row; only then is anything removed.
"""

from django.utils.translation import gettext_lazy as _

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.errors import Invalid
from memoryhub.ingest.jobs import follow_jobs
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import Lane, job
from memoryhub.jobs.models import Job
from memoryhub.operations.workspaces import bringing, declared, journals, rows, taking_turns
from memoryhub.phrases import phrase
from memoryhub.workspaces import access, checkouts, naming
from memoryhub.workspaces.models import FormerSlug, Role, Workspace


def check(caller: Caller, source: Workspace, target: Workspace) -> dict[str, str]:
    """Refuses what cannot be done. Returns what would become of the files."""
    for workspace in (source, target):
        access.require(caller, workspace, Role.ADMIN)
    if source == target:
        raise Invalid(phrase("A workspace cannot be merged into itself. Choose another."))
    return _bring(source, target, dry_run=True)


def merge(caller: Caller, source: Workspace, target: Workspace) -> Workspace:
    check(caller, source, target)
    payload = {"source": source.pk, "slug": source.slug, "folder": source.folder}
    taking_turns.run_next(queue.new_job(merge_workspaces, source.pk, workspace=target, payload=payload))
    return Workspace.objects.get(pk=target.pk)


def outcome(source: Workspace, target: Workspace) -> Workspace:
    """The target, with the folder that it will have: its own, unless only the source has one that is there."""
    takes_over = not (target.stays_hosted or (target.is_linked and not target.has_gone))
    if takes_over and source.is_linked and not source.has_gone:
        return target.at(source.folder)
    return target


@job("workspaces.merge", _("Merge two workspaces"), lane=Lane.MODEL)
def merge_workspaces(job: Job) -> None:
    assert job.workspace
    with taking_turns.alone():
        target = Workspace.objects.get(pk=job.workspace.pk)
        if source := Workspace.objects.filter(pk=job.payload["source"]).exclude(pk=target.pk).first():
            _bring(source, target)
            for moving in declared.by_package().values():
                if moving.before_merge:
                    moving.before_merge(source, target)
            _move_rows(source, target)
        # Again, for what a request wrote meanwhile.
        former = target.at(job.payload["folder"])
        former.slug = job.payload["slug"]
        bringing.bring(former, target)
        for hosted in (former, target):
            bringing.empty_hosted(hosted, target)
        for moving in declared.by_package().values():
            if moving.settle:
                moving.settle(target, True)
            if moving.merged:
                moving.merged(target)
        queue.retry(Job.objects.filter(workspace=target, failed=True).exclude(pk=job.pk))


def _bring(source: Workspace, target: Workspace, *, dry_run: bool = False) -> dict[str, str]:
    after = outcome(source, target)
    return bringing.bring(target, after, dry_run=dry_run) | bringing.bring(source, after, dry_run=dry_run)


def _move_rows(source: Workspace, target: Workspace) -> None:
    home = outcome(source, target).folder
    with write_transaction():
        pieced = journals.prepare(source, target)
        for moving in declared.by_package().values():
            if moving.merge:
                moving.merge(source, target)
        is_recording = not Workspace.objects.filter(pk__in=[source.pk, target.pk], recording=False).exists()
        rows.hand_over(source, target)
        Workspace.objects.filter(pk=source.pk).delete()
        FormerSlug.objects.create(slug=source.slug, workspace=target)
        Workspace.objects.filter(pk=target.pk).update(recording=is_recording)
        if home != target.folder:
            checkouts.set_home(target, source.root)
        journals.finish(target, pieced)
        for name in {source.name, target.name}:
            naming.tell_apart(name)
        queue.enqueue_all(follow_jobs(target))
