"""The Celery application: `celery -A memoryhub.celery worker --pool threads` works, as does `memoryhub worker`."""

import os
from typing import Any

from celery import Celery, beat, signals

os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"

from django.conf import settings

SWEEP_SECONDS = 1.0


class SteadyScheduler(beat.Scheduler):
    """Celery's own goes by the time of day, and so stands still for as long as the clock was put back."""

    def tick(self) -> float:
        self.apply_entry(self.schedule["sweep"], producer=self.producer)
        return SWEEP_SECONDS


app = Celery("memoryhub", broker=settings.BROKER_URL, include=["memoryhub.jobs.tasks"])
app.set_default()
app.conf.update(
    task_default_queue="memoryhub",
    task_ignore_result=True,
    accept_content=["json"],
    worker_pool="threads",
    worker_concurrency=9,  # the threads of both lanes, and room for the sweep
    worker_prefetch_multiplier=0,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"polling_interval": 0.05} if settings.BROKER_URL.startswith("memory:") else {},
    beat_scheduler="memoryhub.celery:SteadyScheduler",
    beat_schedule={"sweep": {"task": "memoryhub.sweep", "schedule": SWEEP_SECONDS, "options": {"expires": 30}}},
)


@signals.worker_init.connect
def _start_worker_threads(**details: Any) -> None:
    from memoryhub.jobs import leases, waking

    leases.start_renewing()
    waking.start()
