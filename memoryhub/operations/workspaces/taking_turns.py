"""One workspace is moved, merged or deleted at a time, and no other job runs meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager

from memoryhub.files import storage
from memoryhub.jobs import runner
from memoryhub.jobs.models import Job
from memoryhub.operations.pausing import jobs_paused
from memoryhub.workspaces.models import hosted_root


@contextmanager
def alone() -> Iterator[None]:
    with storage.locked(hosted_root("")), jobs_paused():
        yield


def run_next(job: Job) -> None:
    """Waits for a change that is under way, during which no job can be claimed."""
    with storage.locked(hosted_root("")):
        runner.run_now(job)
