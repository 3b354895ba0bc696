"""Installing and removing the service. A user has one, and it belongs to one data folder."""

import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from memoryhub.errors import Conflict, Refusal
from memoryhub.files import storage
from memoryhub.hosts.client import state
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.record import PACKAGE_PARENT
from memoryhub.operations.service import launch
from memoryhub.operations.service.launchd import Launchd
from memoryhub.operations.service.manager import Manager
from memoryhub.operations.service.systemd import Systemd
from memoryhub.operations.service.windows import LogonTask
from memoryhub.phrases import phrase

MANAGER: Manager = {"win32": LogonTask(), "darwin": Launchd()}.get(sys.platform, Systemd())
_CODE = "import sys;sys.path.insert(0,sys.argv[1]);import memoryhub.operations.service.launch as s;s.main()"
# A service has none of the shell's variables. These are the ones that the server reads.
_PREFIXES = ("MEMORYHUB_", "HF_", "SSL_CERT_", "DSH_AGENTS_HOME", "DSH_KNOWLEDGE_ROOT", "DSH_WORKSPACE_ROOT")
_NAMES = {"DATABASE_URL", "CELERY_BROKER_URL", "FORWARDED_ALLOW_IPS", "TZ", "LANG"}
_NAMES |= {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", *(host.home_variable for host in HOSTS.values())}


def log_path() -> Path:
    return _own(launch.LOG)


def saved_settings() -> dict[str, Any]:
    return state.load(str(_own(launch.SETTINGS)))


def is_installed() -> bool:
    return MANAGER.path.is_file() and _mark() in MANAGER.path.read_text(MANAGER.encoding, errors="replace")


def is_serving() -> bool:
    try:
        with FileLock(_own(launch.RUNNING), timeout=0):
            return False
    except Timeout:
        return True


def install(host: str, port: int) -> None:
    """It starts at the next login, or with `MANAGER.start`. A first install that fails leaves nothing."""
    if (is_new := not is_installed()) and MANAGER.path.exists():
        raise Conflict(
            phrase("%(path)s is your own, or serves another data folder. Remove it first.", path=MANAGER.path)
        )
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    # These can hold passwords, so they are not in the manager's file, which others may read.
    saved = {"host": host, "port": port, "environment": _environment()}
    storage.replace(_own(launch.SETTINGS), json.dumps(saved, indent=2).encode(), private=True)
    words = [sys.executable, "-P", "-c", _CODE, str(PACKAGE_PARENT), str(settings.DATA_DIR)]
    try:
        storage.replace(MANAGER.path, MANAGER.describe(words, _mark()).encode(MANAGER.encoding))
        MANAGER.path.chmod(0o644)  # launchd refuses a file that a group may write
        MANAGER.register()
    except Refusal:
        if is_new:
            _remove_files()
        raise


def remove() -> None:
    if is_installed():
        MANAGER.unregister()
        _remove_files()


def _remove_files() -> None:
    MANAGER.path.unlink(missing_ok=True)
    _own(launch.SETTINGS).unlink(missing_ok=True)


def _own(name: str) -> Path:
    return settings.DATA_DIR / launch.FOLDER / name


def _mark() -> str:
    return f"memoryhub, data folder {hashlib.sha256(os.fsencode(settings.DATA_DIR)).hexdigest()[:12]}"


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name.startswith(_PREFIXES) or name.upper() in _NAMES}
    kept.pop("MEMORYHUB_TOKEN", None)  # a client's
    return kept
