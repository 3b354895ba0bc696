"""Getting from no service to a server that answers."""

from memoryhub.errors import Unavailable
from memoryhub.operations import local_server
from memoryhub.operations.service import installing
from memoryhub.phrases import phrase


def install_and_start(port: int, host: str | None = None) -> str:
    """Says what came of it. The service starts anew if it runs, but a server in a terminal is left alone."""
    host = host or installing.saved_settings().get("host") or local_server.LOOPBACK
    is_running = local_server.running() is not None
    if not is_running and not installing.is_installed():
        local_server.require_free(port, host)
    installing.install(host, port)
    if is_running and not installing.is_serving():
        return phrase("memoryhub starts at your next login. Until then, keep the running server open.")
    installing.MANAGER.start()
    if not (server := local_server.wait_until_running()):
        raise Unavailable(phrase("The service does not answer. See %(path)s.", path=installing.log_path()))
    return phrase("memoryhub is running at %(url)s, and starts at login.", url=server.url)
