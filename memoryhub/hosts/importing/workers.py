"""Reading files ahead, on the other cores, while this process stores them in order."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import TYPE_CHECKING

import django
from django.db import connection
from django.utils import translation

from memoryhub import limits
from memoryhub.errors import Unavailable
from memoryhub.phrases import phrase

if TYPE_CHECKING:
    from memoryhub.hosts.importing.reading import Found, Reading

WORTH_BYTES = 16 * limits.MEGABYTE  # less is read before a worker has started
LARGEST_BYTES = 32 * limits.MEGABYTE  # a worker returns all of a file at once
MOST_WORKERS = 4

_reading: "Reading"  # in a worker


def read(reading: "Reading", sizes: dict[Path, int]) -> Iterator[tuple[Path, Iterable["Found"]]]:
    small = {file for file, size in sizes.items() if size <= LARGEST_BYTES}
    count = min(os.cpu_count() or 1, MOST_WORKERS)
    # A worker could not see what an open transaction has written.
    if count == 1 or connection.in_atomic_block or sum(sizes[file] for file in small) < WORTH_BYTES:
        yield from ((file, reading.of(file)) for file in sizes)
        return
    connection.close()  # a forked worker must open its own
    pool = ProcessPoolExecutor(count, initializer=_start, initargs=(translation.get_language(), pickle.dumps(reading)))
    waiting = deque(file for file in sizes if file in small)
    ahead: deque[Future[bytes]] = deque()
    try:
        for file in sizes:
            while waiting and len(ahead) < 2 * count:
                ahead.append(pool.submit(_read, waiting.popleft()))
            yield file, pickle.loads(ahead.popleft().result()) if file in small else reading.of(file)
    except BrokenProcessPool:
        raise Unavailable(phrase("A process that was reading files has been killed. Run the import again.")) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(language: str | None, reading: bytes) -> None:
    """A worker that was not forked can load `reading` only once Django is set up."""
    global _reading
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the command's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    django.setup()
    translation.activate(language or "en")
    _reading = pickle.loads(reading)


def _end_with_parent() -> None:
    """One that is killed cannot shut its pool down."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read(file: Path) -> bytes:
    """Pickled here, or the pool's own thread would load its messages, and in the wrong language."""
    return pickle.dumps(list(_reading.of(file)))
