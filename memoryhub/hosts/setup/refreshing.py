"""After an upgrade or a move, the entries of this machine's agents are written anew, unless the user changed them."""

from collections.abc import Iterator
from typing import Any

from memoryhub.errors import Refusal
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.record import PYTHON, Host, SettingsFile
from memoryhub.hosts.setup import wiring
from memoryhub.hosts.setup.connection import Connection
from memoryhub.hosts.setup.own_files import OwnFile, settings_files
from memoryhub.phrases import phrase


def refresh_all() -> Iterator[str]:
    """A line for each host that was changed, or could not be."""
    for host in HOSTS.values():
        if (saved := Connection.load(host.folder)) and saved.is_to_this_folder:
            try:
                every = settings_files(host)
                files = [file for file in every if _may_refresh(host, file)]
                wiring.write(host, changes := wiring.plan_connect(host, saved, files), files)
            except Refusal as refusal:
                yield phrase("%(host)s: %(cause)s", host=host.title, cause=refusal)
            else:
                if changes and len(files) < len(every):
                    yield phrase("%(host)s: only some entries were renewed. Run memoryhub doctor.", host=host.title)
                elif changes:
                    yield phrase("%(host)s: its entries were brought up to date.", host=host.title)


def _may_refresh(host: Host, file: SettingsFile) -> bool:
    found, current = wiring.entries_in(file), file.entries(file.with_ours(""))
    if host.asks_for_trust and any("event" in entry and entry not in current for entry in found):
        return False
    if (written := wiring.written(host).get(str(file.path))) is not None:
        return found == written
    # 0.1.0 kept no note of what it wrote, and had no skill.
    known = [*current, _first_mcp_entry(host)]
    return isinstance(file, OwnFile) or (bool(found) and all(entry in known for entry in found))


def _first_mcp_entry(host: Host) -> dict[str, Any]:
    return {"command": PYTHON, "args": ["-P", "-m", "memoryhub.hosts.mcp", "--connection", str(host.folder)]}
