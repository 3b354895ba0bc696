"""Declaring kinds of job. An app's `jobs` module is imported at start."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING

from memoryhub.jobs.models import Job

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Lane(StrEnum):
    """Each has its own threads, so that slow work never holds up capture."""

    FAST = "fast"
    MODEL = "model"  # model calls, downloads and all else that can take minutes


class Wait(Exception):
    """Raise when a job cannot go on yet. It is no failure; a change of settings or providers ends the wait."""

    def __init__(self, reason: str, until: datetime | None = None) -> None:
        super().__init__(reason)
        self.until = until


@dataclass(frozen=True)
class JobKind:
    name: str
    title: "StrOrPromise"
    run: Callable[[Job], object]
    lane: Lane
    max_attempts: int
    every: float | None


KINDS: dict[str, JobKind] = {}


def job(
    name: str, title: "StrOrPromise", *, lane: Lane = Lane.FAST, max_attempts: int = 8, every: float | None = None
) -> Callable[[Callable[[Job], object]], JobKind]:
    """Declare a job, which must be safe to run twice. With `every` (seconds) it also recurs by itself.

    An exception is a failure, retried with backoff and no sooner than its `retry_after` (seconds), if it has one.
    """

    def declare(run: Callable[[Job], object]) -> JobKind:
        KINDS[name] = JobKind(name, title, run, lane, max_attempts, every)
        return KINDS[name]

    return declare
