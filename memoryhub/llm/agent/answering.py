"""An agent's side of the agent route: taking a task, and handing in the reply."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from memoryhub.accounts.callers import Caller
from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, Invalid, NotFound
from memoryhub.jobs import leases, runner
from memoryhub.jobs.kinds import Wait
from memoryhub.jobs.models import Job
from memoryhub.jobs.queue import CLOCK_TOLERANCE
from memoryhub.llm import meter, replies
from memoryhub.llm.agent import tasks
from memoryhub.llm.failures import Cause, ModelFailure, Usage
from memoryhub.llm.models import Call, Provider, Task
from memoryhub.phrases import message_of, phrase
from memoryhub.text.cleaning import estimate_tokens, one_line, storable
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

LEASE = timedelta(minutes=10)
PATIENCE_SECONDS = 8.0
_SOON = timedelta(seconds=3)
_UNATTENDED_LEASES = 3  # nobody watches the background, so a task that defeats the model must not cost for ever


def open_to(caller: Caller, workspace: Workspace | None = None) -> QuerySet[Task]:
    """The unanswered tasks that the caller may answer, in one workspace or all, and those about the caller."""
    allowed = access.visible(caller, Role.REVIEWER)
    theirs = Q(workspace__in=allowed.filter(pk=workspace.pk) if workspace else allowed)
    return tasks.unanswered().filter(theirs if caller.is_scoped else theirs | Q(user=caller.user))


def free(waiting: QuerySet[Task]) -> QuerySet[Task]:
    """A lease that would end later than a new one was given before the clock was put back."""
    now = timezone.now()
    return waiting.exclude(leased_until__gt=now, leased_until__lte=now + LEASE + CLOCK_TOLERANCE)


def is_preparing(caller: Caller, workspace: Workspace | None) -> bool:
    """Whether a job that may yet ask something runs, or is about to."""
    soon = timezone.now() + _SOON
    jobs = Job.objects.filter(workspace__in=[workspace] if workspace else access.visible(caller, Role.REVIEWER))
    near = Q(held_until=None) | Q(held_until__lte=soon) | Q(lease_until__gt=timezone.now())
    return (
        Provider.objects.filter(protocol=Provider.Protocol.AGENT).exists()
        and jobs.filter(near, failed=False, run_at__lte=soon).exists()
    )


def take(caller: Caller, workspace: Workspace | None, *, unattended: bool) -> tasks.Asked | None:
    """Leases the oldest task, those that were never handed out first. Raises Wait at the daily cap."""
    for _ in _patiently():
        preparing = is_preparing(caller, workspace)  # asked first, or a job that ends in between would be missed
        waiting = free(open_to(caller, workspace))
        waiting = waiting.filter(leases__lt=_UNATTENDED_LEASES) if unattended else waiting
        candidates = list(waiting.order_by("leases", "pk").values_list("job", flat=True)[:20])
        for job in filter(None, map(leases.claim_out_of_turn, candidates)):
            if isinstance(asked := runner.run(job), tasks.Asked) and _lease(asked):
                return asked
        if not (candidates or preparing):
            break
    return None


def submit(caller: Caller, pk: int, reply: str, usage: Usage | None, model: str) -> None:
    """Raises Invalid, and leaves the task with the caller, if the job cannot use the reply."""
    task, call = _leased(caller, pk)
    text = replies.redact_reply(storable(reply), redactor_for(task.workspace))
    job = next(filter(None, (leases.claim_out_of_turn(task.job_id) for _ in _patiently())), None)
    if job is None:
        raise Conflict(phrase("The server is busy with this task. Submit the reply again shortly."))
    with write_transaction():
        is_first = Task.objects.filter(pk=pk, call=call).update(reply=text, call=None)
        Job.objects.filter(pk=job.pk).update(held_until=None)  # should this process die, a worker takes the reply
    outcome = runner.run(job)
    if not is_first:
        raise _gone()
    problem = outcome.problem if isinstance(outcome, tasks.Asked) else None
    _settle(call, usage or Usage(call.input_tokens, estimate_tokens(text)), usage is None, model, problem)
    if not isinstance(outcome, Wait):
        with write_transaction():
            Task.objects.filter(job=task.job_id, reply__isnull=False).delete()
    elif isinstance(outcome, tasks.Asked) and problem:
        with suppress(Wait):  # the next reply hears of the cap
            _reserve(outcome)
        raise Invalid(phrase("%(cause)s Mend it, and submit it again.", cause=message_of(problem)))


def give_up(caller: Caller, pk: int, error: str, model: str) -> None:
    """The agent's own model failed. The task comes free when its lease ends."""
    task, call = _leased(caller, pk)
    with write_transaction():
        if not Task.objects.filter(pk=pk, call=call).update(call=None):
            raise _gone()
    cause = one_line(redactor_for(task.workspace)(storable(error)), 300)
    failure = ModelFailure(phrase("The agent's model failed: %(cause)s", cause=cause), Cause.REJECTED)
    _settle(call, Usage(0, 0), True, model, failure)


def _patiently() -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    yield
    while time.monotonic() < deadline:
        time.sleep(0.1)
        yield


def _lease(asked: tasks.Asked) -> bool:
    row = Task.objects.filter(pk=asked.task.pk)
    with write_transaction():
        if not free(row).update(leased_until=timezone.now() + LEASE):
            return False
    _reserve(asked)
    with write_transaction():
        row.update(leases=F("leases") + 1)
    return True


def _reserve(asked: tasks.Asked) -> None:
    row = Task.objects.filter(pk=asked.task.pk)
    try:
        meter.reserve(asked.call, LEASE.total_seconds())
    except Wait:
        with write_transaction():
            row.update(leased_until=timezone.now())
        raise
    with write_transaction():
        row.update(call=asked.call, leased_until=timezone.now() + LEASE)


def _leased(caller: Caller, pk: int) -> tuple[Task, Call]:
    task = Task.objects.filter(pk=pk).select_related("workspace", "call").first()
    if task and task.workspace:
        access.require(caller, task.workspace, Role.REVIEWER)
    elif task is None or task.user_id != caller.user.pk or caller.is_scoped:
        raise _gone()
    if task.call is None:
        raise _gone()
    return task, task.call


def _settle(call: Call, usage: Usage, estimated: bool, model: str, failure: ModelFailure | None) -> None:
    call.estimated, call.model = estimated, storable(model) or call.model
    meter.settle(call, usage, failure)


def _gone() -> NotFound:
    return NotFound(phrase("This task is not open: it was answered, or its material has changed. Call learn_next."))
