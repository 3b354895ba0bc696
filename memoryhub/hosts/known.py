"""The hosts. Each is a folder here whose `host.py` holds its record, `HOST`."""

from importlib import import_module
from pathlib import Path

from memoryhub.hosts.record import Host

_FOLDERS = sorted(path.parent.name for path in Path(__file__).parent.glob("*/host.py"))
HOSTS: dict[str, Host] = {
    host.name: host for host in (import_module(f"{__package__}.{folder}.host").HOST for folder in _FOLDERS)
}
