"""Claiming jobs. A lease is renewed while its worker lives, so that a dead worker's jobs come free soon."""

import functools
import logging
import secrets
import threading
import time
from datetime import timedelta

from django.db import DatabaseError, close_old_connections
from django.db.models import Exists, F, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from memoryhub.database import write_transaction
from memoryhub.jobs.kinds import KINDS
from memoryhub.jobs.models import Job, state_filters

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=30)
PAUSE = "operations.pause"  # while a job of this kind is leased, no other is claimed
held: set[str] = set()  # the claims of this process


def claim(lane: str, **only: str) -> Job | None:
    """The job that has been due longest, now leased to the caller."""
    due = _unpaused().filter(state_filters()["due"], lane=lane, **only)
    oldest = due.order_by("run_at").values_list("pk", flat=True)[:8]
    return next(filter(None, (_take(due, pk, requested=False) for pk in oldest)), None)


def claim_out_of_turn(pk: int) -> Job | None:
    """This job, whatever it waits for, unless it is running. A run that was asked for meanwhile is still owed."""
    return _take(_unpaused().exclude(state_filters()["running"]), pk)


def _unpaused() -> QuerySet[Job]:
    paused = Exists(Job.objects.filter(state_filters()["running"], kind=PAUSE))
    return Job.objects.filter(~paused, kind__in=list(KINDS))


def _take(jobs: QuerySet[Job], pk: int, **changes: bool) -> Job | None:
    token, until = secrets.token_hex(16), timezone.now() + LEASE
    lease = {"claim": token, "lease_until": until, "timed_at": until - LEASE}
    with write_transaction():
        if not jobs.filter(pk=pk).update(attempts=F("attempts") + 1, **lease, **changes):
            return None
        held.add(token)
        return Job.objects.select_related("workspace").get(pk=pk)


def release_all() -> None:
    """For the start of a single-process server: no other worker exists, so every lease is stale."""
    Job.objects.exclude(claim="").update(claim="", lease_until=None, attempts=Greatest(F("attempts") - 1, 0))


@functools.cache
def start_renewing() -> None:
    threading.Thread(target=_renew, name="leases", daemon=True).start()


def _renew() -> None:
    while True:
        time.sleep(LEASE.total_seconds() / 6)
        try:
            if claims := list(held):
                close_old_connections()
                Job.objects.filter(claim__in=claims).update(lease_until=timezone.now() + LEASE)
        except DatabaseError as error:
            log.warning("Cannot renew leases: %s", error)
