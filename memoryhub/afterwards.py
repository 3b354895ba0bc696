"""Writes that a reader must not wait for. A server does them on one thread, and tries again until they succeed."""

import logging
import threading
import time
from collections.abc import Callable, Hashable

from django.db import OperationalError, close_old_connections

log = logging.getLogger(__name__)

_GATHER_SECONDS = 0.02  # a burst of requests becomes one transaction
_RETRY_SECONDS = 1
_MOST_WAITING = 10_000
_waiting: dict[Hashable, Callable[[], object]] = {}
_signal = threading.Event()
_working = threading.Lock()


def do(key: Hashable, write: Callable[[], object]) -> None:
    """It replaces what waits under the same key, and may run twice. Outside a server it runs at once."""
    if len(_waiting) < _MOST_WAITING:
        _waiting[key] = write
    if _writer.is_alive():
        _signal.set()
    else:
        _work()


def start() -> None:
    if not _writer.is_alive():
        _writer.start()


def finish(patience: float) -> None:
    """Waits until all is written, or for so many seconds."""
    deadline = time.monotonic() + patience
    while _writer.is_alive() and (_waiting or _working.locked()) and time.monotonic() < deadline:
        time.sleep(_GATHER_SECONDS)


def _work() -> bool:
    """False if the database takes no writes now."""
    with _working:
        for key in list(_waiting):
            write = _waiting.pop(key)
            try:
                write()
            except OperationalError as error:
                log.warning("A write must wait: %s", error)
                _waiting.setdefault(key, write)
                return False
            except Exception:
                log.exception("A write was given up")
    return True


def _keep_working() -> None:
    while _signal.wait():
        time.sleep(_GATHER_SECONDS)
        _signal.clear()
        close_old_connections()
        if not _work():
            time.sleep(_RETRY_SECONDS)
            _signal.set()


_writer = threading.Thread(target=_keep_working, name="afterwards", daemon=True)
