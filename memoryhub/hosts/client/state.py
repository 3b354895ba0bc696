"""Small JSON files in the connection's folder. Of a conversation they hold only the calls that a guard matched."""

import os
import time

from memoryhub.files.sharing import patiently
from memoryhub.hosts.client import quick_json

DAY = 24 * 3600


def load(path: str) -> dict:
    try:
        with open(path, "rb") as file:
            values = quick_json.loads(file.read().decode().removeprefix("\ufeff"))
    except (OSError, ValueError):
        return {}
    return values if isinstance(values, dict) else {}


def save(path: str, values: dict) -> None:
    temporary = f"{path}.{os.getpid()}.tmp"
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(temporary, "wb") as file:
        file.write(quick_json.dumps(values).encode())
    patiently(lambda: os.replace(temporary, path))


def remove(path: str) -> None:
    try:  # noqa: SIM105
        patiently(lambda: os.remove(path))
    except FileNotFoundError:  # hooks run side by side
        pass


def path_of(folder: str, kind: str, key: str) -> str:
    """Safe on any system, whatever the key holds."""
    return os.path.join(folder, kind, key.encode(errors="replace")[-100:].hex() + ".json")


def entries(folder: str, kind: str) -> list[os.DirEntry]:
    path = os.path.join(folder, kind)
    return [entry for entry in os.scandir(path) if entry.name.endswith(".json")] if os.path.isdir(path) else []


def drop_old(folder: str, kind: str) -> None:
    for entry in entries(folder, kind):
        if time.time() - entry.stat().st_mtime > 30 * DAY:
            remove(entry.path)
