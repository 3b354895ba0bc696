"""Connect and disconnect. Every change is worked out before the first is made, so a refusal leaves nothing behind."""

import difflib
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from django.utils import translation
from django.utils.translation import gettext as _

from memoryhub.errors import Conflict, Invalid
from memoryhub.files import storage
from memoryhub.files.storage import Snapshot
from memoryhub.hosts.client import state
from memoryhub.hosts.record import PACKAGE_PARENT, PYTHON, Host, SettingsFile
from memoryhub.hosts.setup.connection import FILE_NAME, Connection
from memoryhub.hosts.setup.own_files import learning_skill, settings_files
from memoryhub.phrases import phrase

BACKUP_SUFFIX = ".memoryhub-backup"
_WRITTEN = "written.json"
_OF_ONE_SERVER = ("cursors", "guards", "firings", "pulls")

T = TypeVar("T")


@dataclass(frozen=True)
class Change:
    before: Snapshot
    data: bytes | None  # None: remove the file
    backup: Path | None = None
    is_ours: bool = False  # the whole file, which may hold a token

    @property
    def diff(self) -> str:
        """With no lines of context, since settings often hold keys."""
        after = (self.data or b"").decode("utf-8-sig").splitlines()
        lines = difflib.unified_diff(self.before.text.splitlines(), after, n=0, lineterm="")
        return "" if self.is_ours else "\n".join(list(lines)[2:])


def plan_connect(host: Host, connection: Connection, files: list[SettingsFile] | None = None) -> list[Change]:
    with translation.override(connection.language or "en"):
        down = _("memoryhub is not answering, so nothing is recalled for now. `memoryhub doctor` says why.")
    program = {"python": PYTHON, "package": str(PACKAGE_PARENT)}  # for a plugin that starts `pull`
    saved = json.dumps({"host": host.name, **asdict(connection), "down": down, **program}, indent=2).encode()
    own = {".gitignore": b"*\n", FILE_NAME: saved} | {name: path.read_bytes() for name, path in host.own_files.items()}
    changes = [Change(storage.read(host.folder / name), data, is_ours=True) for name, data in own.items()]
    for file in settings_files(host) if files is None else files:
        before = storage.read(file.path.resolve())  # a link into a dotfiles repository stays a link
        text = _edited(file.with_ours, before)
        if text != before.text:
            keeps_backup = not before.exists or _edited(file.has_ours, before)
            changes.append(Change(before, before.encode(text), None if keeps_backup else _backup_of(file)))
    return [change for change in changes if change.data != change.before.data]


def plan_disconnect(host: Host) -> list[Change]:
    changes = []
    for file in settings_files(host):
        before, backup = storage.read(file.path.resolve()), storage.read(_backup_of(file))
        if "memoryhub" not in before.text or not _edited(file.has_ours, before):  # we need not parse what is not ours
            continue
        text = _edited(file.without_ours, before)
        if backup.exists and _gives(file, backup.text, before.text):
            changes += [Change(before, backup.data), Change(backup, None, is_ours=True)]
        else:
            was_made_by_us = not backup.exists and text.strip() == file.blank
            changes.append(Change(before, None if was_made_by_us else before.encode(text)))
    return changes


def connect(host: Host, connection: Connection) -> list[Change]:
    changes, earlier = plan_connect(host, connection), Connection.load(host.folder)
    write(host, changes, settings_files(host))
    (host.folder / "trouble.json").unlink(missing_ok=True)
    if earlier and earlier.url != connection.url:
        for name in _OF_ONE_SERVER:
            shutil.rmtree(host.folder / name, ignore_errors=True)
    return changes


def write(host: Host, changes: list[Change], files: list[SettingsFile]) -> None:
    """Notes our entries in `files` too, so that an upgrade can tell the user's edits from them."""
    _apply(changes)
    earlier = written(host)
    noted = earlier | {str(file.path): entries_in(file) for file in files}
    if noted != earlier:
        storage.replace(host.folder / _WRITTEN, json.dumps(noted).encode(), private=True)


def written(host: Host) -> dict[str, list[dict[str, Any]]]:
    return state.load(str(host.folder / _WRITTEN))


def entries_in(file: SettingsFile) -> list[dict[str, Any]]:
    return _edited(file.entries, storage.read(file.path.resolve()))


def disconnect(host: Host, changes: list[Change]) -> None:
    _apply(changes)
    with suppress(OSError):  # unless the user has made it theirs
        learning_skill(host).path.parent.rmdir()
    if (host.folder / FILE_NAME).exists():
        shutil.rmtree(host.folder)


def describe(changes: list[Change], dry_run: bool) -> str:
    lines: list[str] = []
    for change in changes:
        path = change.before.path
        if change.data is None:
            lines.append(phrase("Remove %(path)s", path=path))
        elif change.backup:
            lines.append(phrase("Edit %(path)s (backup: %(backup)s)", path=path, backup=change.backup.name))
        else:
            lines.append(phrase("Write %(path)s", path=path))
        if dry_run and change.diff:
            lines.append(change.diff)
    if dry_run:
        lines.append(phrase("This was a dry run: nothing was changed."))
    return "\n".join(lines) if changes else phrase("Its settings need no change.")


def _apply(changes: list[Change]) -> None:
    for change in changes:
        path = change.before.path
        if storage.read(path).revision != change.before.revision:
            raise Conflict(phrase("%(name)s changed meanwhile. Look at it again, then retry.", name=path.name))
        if change.backup:
            storage.replace(change.backup, change.before.data, private=True)
        if change.data is None:
            path.unlink()
        else:
            storage.replace(path, change.data, private=change.is_ours or not change.before.exists)


def _gives(file: SettingsFile, original: str, current: str) -> bool:
    """Whether the user has changed nothing since we connected."""
    try:
        return file.without_ours(file.with_ours(original)) == file.without_ours(current)
    except ValueError:
        return False


def _edited(edit: Callable[[str], T], file: Snapshot) -> T:
    try:
        return edit(file.text)
    except (ValueError, RecursionError) as error:
        raise Invalid(
            phrase(
                "%(path)s cannot be parsed (%(cause)s). Nothing was changed. Mend the file, then try again.",
                path=file.path,
                cause=error,
            )
        ) from None


def _backup_of(file: SettingsFile) -> Path:
    return file.path.with_name(file.path.name + BACKUP_SUFFIX)
