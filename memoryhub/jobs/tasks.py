"""The two Celery tasks. They carry no work themselves."""

import threading

from celery import shared_task
from django.db import close_old_connections

from memoryhub.jobs import leases, runner, waking
from memoryhub.jobs.kinds import KINDS, Lane
from memoryhub.jobs.models import Job, state_filters
from memoryhub.jobs.queue import follow_the_clock, new_job

SWEEP_TASK = "memoryhub.sweep"
THREADS = {Lane.FAST: 3, Lane.MODEL: 4}
stopping = threading.Event()
_slots = {lane: threading.Semaphore(count) for lane, count in THREADS.items()}


@shared_task(name=waking.DRAIN_TASK)
def drain(lane: str) -> None:
    slots = _slots[Lane(lane)]
    if not slots.acquire(blocking=False):
        return
    try:
        close_old_connections()
        while not stopping.is_set() and (job := leases.claim(lane)):
            if lane == Lane.MODEL:
                waking.wake([lane])  # another thread takes the next one while this one waits for its model
            runner.run(job)
    finally:
        slots.release()


@shared_task(name=SWEEP_TASK)
def sweep() -> None:
    close_old_connections()
    follow_the_clock()
    schedule_periodic()
    for lane in Job.objects.filter(state_filters()["due"]).values_list("lane", flat=True).distinct():
        drain.delay(lane)


def schedule_periodic() -> None:
    scheduled = set(Job.objects.filter(periodic=True).values_list("kind", flat=True))
    missing = [new_job(kind) for kind in KINDS.values() if kind.every and kind.name not in scheduled]
    Job.objects.bulk_create(missing, ignore_conflicts=True)
