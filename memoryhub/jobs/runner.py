"""Running a claimed job and recording how it went."""

import logging
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.utils import timezone

from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, Refusal
from memoryhub.jobs import leases, queue
from memoryhub.jobs.kinds import KINDS, JobKind, Lane, Wait
from memoryhub.jobs.models import Job
from memoryhub.phrases import freeze, message_of, phrase

log = logging.getLogger(__name__)

current: ContextVar[Job | None] = ContextVar("job", default=None)  # the one that this thread runs

_DEFAULT_WAIT = timedelta(minutes=10)
_LONGEST_RETRY_AFTER = 24 * 3600


def backoff_seconds(attempts: int) -> int:
    return min(5 * 3 ** min(attempts - 1, 10), 3600)


def run_due() -> int:
    """Run jobs in this thread until none is due. Returns how many ran."""
    count = 0
    while job := next(filter(None, map(leases.claim, Lane)), None):
        run(job)
        count += 1
    return count


class Busy(Conflict):
    """The job is running elsewhere, or all jobs are paused."""


def run_now(job: Job) -> Any:
    """Run a new job in this thread, and return or raise what it does. If it fails or waits, it stays in the queue."""
    with write_transaction():
        queue.start_now(job)
        if (claimed := leases.claim(job.lane, kind=job.kind, key=job.key)) is None:
            raise Busy(phrase("This is under way already. Try again shortly."))
    if isinstance(outcome := run(claimed), Exception):
        raise outcome
    return outcome


def run(job: Job) -> object:
    """Returns what the job returned or raised."""
    kind, outer = KINDS[job.kind], current.set(job)
    try:
        if job.attempts > kind.max_attempts and not job.failed:
            raise Refusal(phrase("The worker stopped each time that it ran this job."))
        result = kind.run(job)
    except Wait as wait:
        until = wait.until or timezone.now() + _DEFAULT_WAIT
        attempts = min(job.attempts, kind.max_attempts) - 1  # a wait uses up no attempt, nor a job's one more try
        _settle(job, held_until=until, attempts=attempts, failed=False, stored_reason=_reason(job, wait))
        return wait
    except Exception as error:
        _fail(job, kind, error)
        return error
    else:
        _finish(job, kind)
        return result
    finally:
        current.reset(outer)
        leases.held.discard(job.claim)


def _finish(job: Job, kind: JobKind) -> None:
    with write_transaction():
        not_asked_again = Job.objects.filter(pk=job.pk, claim=job.claim, requested=False)
        if job.periodic and kind.every:
            not_asked_again.update(run_at=timezone.now() + timedelta(seconds=kind.every))
        elif done := not_asked_again.select_for_update().first():  # delete() reads first, then goes by id alone
            done.delete()
            return
        _settle(job, held_until=None, attempts=0, failed=False, stored_reason=None)


def _fail(job: Job, kind: JobKind, error: Exception) -> None:
    log.warning("%s %s failed: %s", job.kind, job.key, error, exc_info=not isinstance(error, Refusal))
    retry_after = min(getattr(error, "retry_after", None) or 0, _LONGEST_RETRY_AFTER)
    pause = timedelta(seconds=max(backoff_seconds(job.attempts), retry_after))
    # Only work that costs money is ever given up; the rest must get done once its cause is mended.
    gave_up = kind.lane == Lane.MODEL and not job.periodic and job.attempts >= kind.max_attempts
    _settle(job, held_until=timezone.now() + pause, failed=True, gave_up=gave_up, stored_reason=_reason(job, error))


def _settle(job: Job, **outcome: Any) -> None:
    with write_transaction():
        own = Job.objects.filter(pk=job.pk, claim=job.claim)
        own.update(claim="", lease_until=None, timed_at=timezone.now(), **outcome)


def _reason(job: Job, error: Exception) -> Any:
    message = message_of(error) if isinstance(error, Refusal | Wait) else f"{type(error).__name__}: {error}"
    redacted = redactor_for(job.workspace)(message)[:2000]
    return freeze(message) if redacted == message else redacted
