"""Saving, deleting and restoring whole files. Whatever is replaced or deleted goes to .trash/ first."""

import re
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict, NotFound, Refusal
from memoryhub.files import storage
from memoryhub.files.paths import is_device_name
from memoryhub.files.storage import Snapshot
from memoryhub.memory.entries.editing import require_revision
from memoryhub.memory.folder import ARCHIVE, MEMORY, TRASH, Folder, epoch_ms, held, reporting
from memoryhub.memory.formats import entries
from memoryhub.phrases import phrase
from memoryhub.store.models import Cause

_NAME = re.compile(r"(?!\.)[^/\\:*?\"<>|\x00-\x1f\ud800-\udfff]+\.md", re.IGNORECASE)
_STAMP = re.compile(r"[1-9][0-9]{0,12}")
_WITHIN = re.compile(rf"(?:{re.escape(TRASH)}/{_STAMP.pattern}/)?(?:{ARCHIVE}/)?")
_NAME_BYTES = 200


@dataclass(frozen=True)
class Listed:
    name: str  # with its folder, if that is archive/ or in the trash
    size: int
    created: datetime
    modified: datetime

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name) or is_device_name(name) or len(name.encode()) > _NAME_BYTES:
        raise Refusal(phrase("Give a file's name that ends in .md, without a folder."))
    return name


def place_of(name: str) -> tuple[str, ...]:
    """For reading: a file at the top, in archive/ or in the trash."""
    within = match[0] if (match := _WITHIN.match(name)) else ""
    return (*within.split("/")[:-1], checked_name(name.removeprefix(within)))


def listing(folder: Folder, *within: str) -> list[Listed]:
    found = []
    for name in filter(_NAME.fullmatch, folder.names(*within)):
        path = folder.root.joinpath(*within, name)
        with reporting(path):
            stat = path.lstat()
        times = (
            datetime.fromtimestamp(at, UTC) for at in (getattr(stat, "st_birthtime", stat.st_mtime), stat.st_mtime)
        )
        found.append(Listed("/".join((*within, name)), stat.st_size, *times))
    return found


def read(folder: Folder, *place: str) -> Snapshot:
    file = storage.read(folder.path(*place))
    if not file.exists:
        raise NotFound(phrase("There is no file named %(name)s.", name=place[-1]))
    return file


def save(folder: Folder, name: str, text: str, revision: str | None = None) -> None:
    """A writer who has not seen the file (no `revision`) may not replace entries that have ids; none may lose one."""
    text = redactor_for(folder.workspace)(text.removeprefix("\ufeff").replace("\r\n", "\n"))
    with held(folder.path(checked_name(name))) as file:
        if revision is not None:
            require_revision(file, revision)
        elif text != file.text and _ids(file.path, file.text):
            raise _ids_at_stake()
        _replace(folder, file, text, Cause.EDITED)


def _replace(folder: Folder, file: Snapshot, text: str, cause: Cause) -> None:
    if file.exists and text == file.text:
        return
    if not _ids(file.path, file.text) <= _ids(file.path, text):
        raise _ids_at_stake()
    if file.exists:
        storage.replace(folder.path(TRASH, _free_stamp(folder), *file.path.relative_to(folder.root).parts), file.data)
    folder.write(file, text, cause)


def discard(folder: Folder, *place: str) -> str:
    """Returns where it went."""
    path = folder.path(*place)
    with storage.locked(path):
        if not path.is_file():
            raise NotFound(phrase("There is no file named %(name)s.", name=place[-1]))
        if path.name.lower() == MEMORY.lower() and _ids(path, storage.read(path).text):
            raise _ids_at_stake()
        destination = (TRASH, _free_stamp(folder), *place)
        move(folder, place, destination)
    return "/".join(destination)


def trashed(folder: Folder) -> list[tuple[datetime, Listed]]:
    """The latest first."""
    return [
        (datetime.fromtimestamp(stamp / 1000, UTC), file)
        for stamp in reversed(stamps(folder))
        for file in (*listing(folder, TRASH, str(stamp)), *listing(folder, TRASH, str(stamp), ARCHIVE))
    ]


def stamps(folder: Folder) -> list[int]:
    return sorted(map(int, filter(_STAMP.fullmatch, folder.names(TRASH))))


def restore(folder: Folder, name: str) -> str:
    """Put a trashed file back. What is in its place goes to the trash."""
    place = place_of(name)
    if place[0] != TRASH or not folder.path(*place).is_file():
        raise NotFound(phrase("There is no file named %(name)s.", name=place[-1]))
    home = place[2:]
    with storage.locked(folder.path(*home)):
        if folder.path(*home).exists():
            trashed = read(folder, *place)
            with held(folder.path(*home)) as file:
                _replace(folder, file, trashed.text, Cause.RESTORED)
            storage.remove(trashed.path, expected=trashed.revision)
        else:
            move(folder, place, home)
    if not any(path.is_file() for path in folder.path(*place[:2]).rglob("*")):
        purge(folder, int(place[1]))
    return "/".join(home)


def purge(folder: Folder, stamp: int) -> None:
    path = folder.path(TRASH) / str(stamp)  # not followed: a link is removed, never what it leads to
    with reporting(path):
        if path.is_symlink() or path.is_file():
            path.unlink()
        else:
            shutil.rmtree(path)


def move(folder: Folder, source: tuple[str, ...], destination: tuple[str, ...]) -> None:
    old, new = folder.path(*source), folder.path(*destination)
    with reporting(old):
        new.parent.mkdir(parents=True, exist_ok=True)
        if old.is_symlink():  # a relative link would lead nowhere from its new place
            storage.replace(new, old.read_bytes())
            old.unlink()
        else:
            old.rename(new)


def _free_stamp(folder: Folder) -> str:
    stamp, taken = epoch_ms(), set(stamps(folder))
    while stamp in taken:
        stamp += 1
    return str(stamp)


def _ids(path: Path, text: str) -> set[str]:
    found = entries.parse(text).entries if path.name.lower() == MEMORY.lower() else ()
    return {entry.id for entry in found if entry.id}


def _ids_at_stake() -> Conflict:
    return Conflict(phrase("Entries in MEMORY.md have ids that this would lose. Correct or retract them instead."))
