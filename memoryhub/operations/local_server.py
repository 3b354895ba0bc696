"""The server of this data folder, as another command sees it."""

import time
from urllib.parse import urlsplit

from django.conf import settings

from memoryhub.errors import Conflict, Refusal
from memoryhub.files import storage
from memoryhub.files.paths import owner_token_file
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.setup.connection import Connection
from memoryhub.operations import server
from memoryhub.operations.service import installing

USUAL_PORT = 8000
LOOPBACK = "127.0.0.1"
_START_SECONDS = 90


def connection_to(url: str) -> Connection:
    return Connection(url, token_file=str(owner_token_file()))


def running() -> Connection | None:
    if not (address := _last_address()):
        return None
    try:
        connection_to(address).get("tools")
    except Refusal:
        return None
    return connection_to(address)


def wait_until_running() -> Connection | None:
    deadline = time.monotonic() + _START_SECONDS
    while not (found := running()) and time.monotonic() < deadline:
        time.sleep(0.3)
    return found


def port() -> int:
    """The one that the service or the agents know, else a free one: other development servers like 8000 too."""
    saved = filter(None, (Connection.load(host.folder) for host in HOSTS.values()))
    addresses = [*(each.url for each in saved if each.is_to_this_folder), _last_address()]
    known = filter(None, [installing.saved_settings().get("port"), *(urlsplit(each).port for each in addresses)])
    return next(known, None) or next(filter(_is_free, range(USUAL_PORT, USUAL_PORT + 100)), USUAL_PORT)


def require_free(port: int, host: str = LOOPBACK) -> None:
    server.listen(host, port).close()


def _is_free(port: int) -> bool:
    try:
        require_free(port)
    except Conflict:
        return False
    return True


def _last_address() -> str:
    return storage.read(settings.DATA_DIR / "address").text.strip()
