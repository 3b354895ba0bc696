"""One workspace is moved, merged or deleted at a time, and no other job runs meanwhile."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy

from memoryhub.errors import Refusal, Unavailable
from memoryhub.files import storage
from memoryhub.jobs import runner
from memoryhub.jobs.models import Job
from memoryhub.operations.pausing import jobs_paused
from memoryhub.phrases import phrase
from memoryhub.workspaces.models import hosted_root

_PATIENCE_SECONDS = 10


@contextmanager
def alone() -> Iterator[None]:
    with storage.locked(hosted_root("")), jobs_paused():
        yield


def run_next(job: Job) -> None:
    """No job can be claimed during another change, a backup or forgetting, so this waits a little for those."""
    with storage.locked(hosted_root("")):
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                runner.run_now(copy(job))  # a try that is rolled back leaves an id on it
                return
            except runner.Busy:
                if time.monotonic() > give_up:
                    raise
                time.sleep(0.1)
            except (Refusal, OSError) as error:
                text = phrase("It is not finished, and will be tried again: see the Jobs page. %(cause)s", cause=error)
                raise Unavailable(text) from None
