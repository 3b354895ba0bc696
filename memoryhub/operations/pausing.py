"""Keeping every worker, in any process, away from the data for a moment."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.errors import Unavailable
from memoryhub.jobs import leases, queue, runner, waking
from memoryhub.jobs.kinds import Lane, job
from memoryhub.jobs.models import Job, state_filters
from memoryhub.phrases import phrase

# Longer than a lease, so that a dead worker's job is outlasted.
_QUICK_JOBS_SECONDS = leases.LEASE.total_seconds() + 15
_SLOW_JOBS_SECONDS = 2


@job("operations.pause", _("Hold other jobs back for a backup or for forgetting"))
def pause(job: Job) -> None:
    """Runs only if whoever held the pause died. Finishing clears the row away."""


@contextmanager
def jobs_paused() -> Iterator[None]:
    """No job starts within the block, and quick ones have ended. One that waits for a model may still be running."""
    # The pause is a leased job itself, so it ends even if this process dies.
    holder = queue.new_job(pause, secrets.token_hex(8))
    holder.claim, holder.lease_until = holder.key, timezone.now() + leases.LEASE
    holder.save()
    row, over = Job.objects.filter(kind=holder.kind, key=holder.key), threading.Event()
    threading.Thread(target=_renew, args=(row.all(), over), daemon=True).start()
    try:
        if not _wait_for(Lane.FAST, _QUICK_JOBS_SECONDS):
            raise Unavailable(phrase("A job is still writing, so nothing was done. Try again shortly."))
        _wait_for(Lane.MODEL, _SLOW_JOBS_SECONDS)
        yield
    finally:
        over.set()
        row.delete()
        waking.wake()


def _wait_for(lane: Lane, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    others = Job.objects.exclude(kind=pause.name).exclude(pk=getattr(runner.current.get(), "pk", 0))
    while others.filter(state_filters()["running"], lane=lane).exists():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _renew(row: QuerySet[Job], over: threading.Event) -> None:
    while not over.wait(leases.LEASE.total_seconds() / 3):
        with suppress(DatabaseError):
            row.update(lease_until=timezone.now() + leases.LEASE)
        connection.close()
