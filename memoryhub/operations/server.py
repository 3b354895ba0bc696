"""Running the site, the worker and beat in one process."""

import ctypes
import gc
import os
import platform
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from celery.beat import EmbeddedService
from django.conf import settings
from filelock import FileLock, Timeout

from memoryhub import afterwards, plugins
from memoryhub.celery import app
from memoryhub.errors import Conflict, Invalid
from memoryhub.jobs import leases, tasks
from memoryhub.phrases import phrase

_GRACE_SECONDS = 3
_ALLOCATIONS_A_COLLECTION = 20_000
_M_ARENA_MAX = -8  # from malloc.h
_EVERY_ADDRESS = ("0.0.0.0", "::")


def is_single_process() -> bool:
    return settings.BROKER_URL.startswith("memory:")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = os.strerror(number) if (number := getattr(error, "errno", None) or 0) > 0 else error
        raise Conflict(
            phrase(
                "Cannot listen on %(host)s port %(port)s: %(cause)s. Choose another with --port.",
                host=host,
                port=port,
                cause=cause,
            )
        ) from None
    # asyncio sets this only on sockets that it made; without it every answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, host: str) -> str:
    """Also allows that name in the Host header."""
    name = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    return settings.PUBLIC_URL or f"http://{name}:{listener.getsockname()[1]}"


def take_data_folder() -> FileLock:
    """Be the only server on this folder, which lets interrupted jobs resume without waiting out their leases."""
    lock = FileLock(settings.DATA_DIR / "locks" / "serve", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise Conflict(phrase("memoryhub is already running on %(path)s.", path=settings.DATA_DIR)) from None
    if "sqlite" in str(settings.DATABASES["default"]["ENGINE"]):
        leases.release_all()
    return lock


def require_broker() -> None:
    if is_single_process():
        raise Invalid(phrase("Set CELERY_BROKER_URL first. Without a broker, “memoryhub serve” does all the work."))


def share_free_memory() -> None:
    """glibc gives each new thread a heap that keeps its peak size, and our threads take turns at big batches."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def start_plugins() -> None:
    for plugin in plugins.installed():
        if plugin.started:
            plugin.started()


def start_worker() -> None:
    worker = app.WorkController(without_heartbeat=True, without_mingle=True, without_gossip=True)
    threading.Thread(target=worker.start, name="worker", daemon=True).start()


def start_beat() -> None:
    EmbeddedService(app, thread=True, scheduler_cls=app.conf.beat_scheduler).start()  # it ignores that setting


def run_site(listener: socket.socket) -> None:
    config = uvicorn.Config(
        "memoryhub.asgi:application",
        # On Windows' default loop, a connection that is reset as it arrives closes the listener (cpython#93821).
        loop="asyncio:SelectorEventLoop",
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    config.load()
    # By default the collector would walk every loaded module several times a second, with all requests waiting.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    uvicorn.Server(config).run([listener])


def until_stopped(main: Callable[[], object]) -> None:
    """Run `main` until Ctrl-C or SIGTERM, give running jobs a moment, and exit."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        main()
    tasks.stopping.set()
    deadline = time.monotonic() + _GRACE_SECONDS
    while leases.held and time.monotonic() < deadline:
        time.sleep(0.05)
    afterwards.finish(_GRACE_SECONDS)
    sys.stdout.flush()
    # Celery's own shutdown would wait for a model call; an unfinished job is safe in the database.
    os._exit(0)


def idle() -> None:
    while True:
        time.sleep(1)
