"""Telling workers that there is work. A lost call costs only the wait for the next sweep."""

import functools
import logging
import threading
import time
from collections.abc import Iterable

from celery import current_app

from memoryhub.jobs.kinds import Lane

log = logging.getLogger(__name__)

DRAIN_TASK = "memoryhub.drain"
_GATHER_SECONDS = 0.1  # a burst of requests becomes one batch of work
_wanted: set[str] = set()
_signal = threading.Event()


def wake(lanes: Iterable[str] = tuple(Lane)) -> None:
    """Never blocks, so that a broker that is down cannot slow a request."""
    _wanted.update(lanes)
    _signal.set()


@functools.cache
def start() -> None:
    """In a process that does not call this, such as a command's, jobs wait for the sweep."""
    threading.Thread(target=_relay, name="waker", daemon=True).start()


def _relay() -> None:
    while _signal.wait():
        _signal.clear()
        try:
            while _wanted:
                current_app.send_task(DRAIN_TASK, [str(_wanted.pop())], retry=False)
        except Exception as error:
            log.warning("Cannot reach the broker; jobs stay in the database: %s", error)
            time.sleep(5)
        time.sleep(_GATHER_SECONDS)
