"""A job's side of the agent route.

No prompt is stored. A job is run again to hand out its task, so the prompt is never stale, and once more to take the
reply, so the job's own parser judges it.
"""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from memoryhub.database import write_transaction
from memoryhub.jobs import runner, waking
from memoryhub.jobs.kinds import Wait
from memoryhub.jobs.models import Job
from memoryhub.llm.failures import ModelFailure
from memoryhub.llm.models import Call, Task
from memoryhub.llm.protocols import Question
from memoryhub.phrases import phrase

T = TypeVar("T")

_REST = timedelta(days=1)


class Asked(Wait):
    """`call` is not yet saved. `problem` says why a reply was turned down, if one just was."""

    def __init__(self, task: Task, question: Question, call: Call, problem: ModelFailure | None) -> None:
        super().__init__(phrase("Waiting for an agent. Tell yours: “learn from my sessions”."), task.held_until)
        self.task, self.question, self.call, self.problem = task, question, call, problem


def answer(question: Question, call: Call, key: str, user_id: int | None, read: Callable[[str], T]) -> T:
    """What `read` makes of an agent's reply. Raises Asked until there is one that it accepts."""
    if (job := runner.current.get()) is None:
        raise Wait(phrase("An agent answers only background work, so this needs another provider."))
    digest = hashlib.sha256((key or f"{question.system}\0{question.prompt}").encode()).hexdigest()
    own, problem = Task.objects.filter(job=job), None
    if job.failed:  # the same replies would make it fail again
        job.failed = False
        with write_transaction():
            own.delete()
    if (reply := own.filter(key=digest).values_list("reply", flat=True).first()) is not None:
        try:
            return read(reply)
        except ModelFailure as failure:
            problem = failure
    details = {"workspace": call.workspace, "user_id": user_id, "tokens": call.input_tokens, "reply": None}
    with write_transaction():
        own.filter(reply=None).exclude(key=digest).delete()
        task, _ = Task.objects.update_or_create(
            job=job, key=digest, defaults=details | {"held_until": timezone.now() + _REST}
        )
    raise Asked(task, question, call, problem)


def unanswered() -> QuerySet[Task]:
    """Less those whose job has since come to wait for something else."""
    return Task.objects.filter(reply=None, job__held_until=F("held_until"))


def drop(tasks: QuerySet[Task]) -> None:
    """Their jobs ask anew, and a reply that is under way is turned down."""
    with write_transaction():
        Job.objects.filter(pk__in=tasks.values("job")).update(held_until=None)
        tasks.delete()
        transaction.on_commit(waking.wake)
