"""Asking for work, and seeing what is owed."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Case, Count, Q, QuerySet, Value, When
from django.utils import timezone

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.jobs import waking
from memoryhub.jobs.kinds import JobKind, Lane
from memoryhub.jobs.leases import LEASE
from memoryhub.jobs.models import Job, state_filters
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

log = logging.getLogger(__name__)

CLOCK_TOLERANCE = timedelta(minutes=1)  # machines that share a database never agree exactly


def enqueue(
    kind: JobKind,
    key: str | int = "",
    *,
    workspace: Workspace | None = None,
    payload: dict[str, Any] | None = None,
    delay: float = 0,
) -> None:
    """Ask for a run in `delay` seconds; call it in the transaction that makes the work necessary.

    One job runs at a time per kind and key. Asking again replaces the time and payload, and if the job is running it
    runs once more.
    """
    enqueue_all([new_job(kind, key, workspace=workspace, payload=payload, delay=delay)])


def new_job(
    kind: JobKind,
    key: str | int = "",
    *,
    workspace: Workspace | None = None,
    payload: dict[str, Any] | None = None,
    delay: float = 0,
) -> Job:
    return Job(
        kind=kind.name,
        key=str(key),
        lane=kind.lane,
        workspace=workspace,
        payload=payload or {},
        periodic=kind.every is not None and key == "",
        run_at=timezone.now() + timedelta(seconds=delay),
    )


def enqueue_all(jobs: Iterable[Job]) -> None:
    """Many requests in one statement."""
    distinct = {(job.kind, job.key): job for job in jobs}
    ordered = [distinct[key] for key in sorted(distinct)]  # one order everywhere, or PostgreSQL could deadlock
    renewed = ["run_at", "timed_at", "payload", "requested", "gave_up"]
    Job.objects.bulk_create(ordered, update_conflicts=True, unique_fields=["kind", "key"], update_fields=renewed)
    now = timezone.now()
    lanes = {job.lane for job in distinct.values() if job.run_at <= now}
    transaction.on_commit(lambda: waking.wake(lanes))


def retry(jobs: QuerySet[Job]) -> int:
    """Run these now, whatever they were waiting for."""
    now = timezone.now()
    count = jobs.update(run_at=now, timed_at=now, held_until=None, gave_up=False, attempts=0, requested=True)
    transaction.on_commit(waking.wake)
    return count


def start_now(job: Job) -> None:
    """For what a user asks for: it does not sit out the wait or backoff of an earlier request."""
    enqueue_all([job])
    retry(Job.objects.filter(kind=job.kind, key=job.key))


def release_held() -> None:
    """A setting or provider has changed, so jobs that wait or failed try again. One that gave up gets one more try."""
    Job.objects.filter(held_until__isnull=False).update(held_until=None, gave_up=False)
    transaction.on_commit(waking.wake)


def follow_the_clock() -> None:
    """After it was put back, a job waits as long as it was meant to, and not until the old time comes again."""
    now = timezone.now()
    ahead = Job.objects.filter(timed_at__gt=now + CLOCK_TOLERANCE)
    if not (jobs := list(ahead.only("run_at", "timed_at"))):
        return
    log.warning("The clock was put back by %s or more. Jobs follow it.", max(job.timed_at for job in jobs) - now)
    with write_transaction():
        ahead.filter(lease_until__gt=now).update(lease_until=now + LEASE)
        for job in jobs:
            ahead.filter(pk=job.pk).update(run_at=now + (job.run_at - job.timed_at), timed_at=now, held_until=None)


def visible_jobs(caller: Caller, workspaces: QuerySet[Workspace] | None = None) -> QuerySet[Job]:
    """The jobs of `workspaces` (default: all the caller's), and for a site admin those of the site."""
    theirs = Q(workspace__in=access.visible(caller) if workspaces is None else workspaces)
    return Job.objects.filter(theirs | Q(workspace=None) if caller.is_site_admin else theirs)


def retriable_jobs(caller: Caller) -> QuerySet[Job]:
    return visible_jobs(caller, access.visible(caller, Role.REVIEWER))


def listed(jobs: QuerySet[Job], state: str | None = None) -> QuerySet[Job]:
    """Each with its `state`, failures first."""
    label = Case(*(When(match, then=Value(name)) for name, match in state_filters().items()))
    jobs = jobs.annotate(state=label).select_related("workspace").order_by("-failed", "run_at", "pk")
    return jobs.filter(Q(state=state) if state else Q(state__isnull=False))


def summary(jobs: QuerySet[Job]) -> dict[str, int]:
    counts = jobs.aggregate(**{f"n_{state}": Count("pk", filter=match) for state, match in state_filters().items()})
    return {name.removeprefix("n_"): count for name, count in counts.items()}


def is_stalled() -> bool:
    """Whether work has been due for a minute with nobody running any."""
    states, long_ago = state_filters(), timezone.now() - timedelta(minutes=1)
    overdue = Job.objects.filter(states["due"], run_at__lt=long_ago).exclude(held_until__gt=long_ago)
    return overdue.filter(lane=Lane.FAST).exists() and not Job.objects.filter(states["running"]).exists()
