"""Where a workspace's memory files and a user's profile are, and how they are read and changed."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from memoryhub.errors import Invalid, Unavailable
from memoryhub.files import conflicts, storage
from memoryhub.files.paths import inside, markdown_in
from memoryhub.files.storage import Snapshot
from memoryhub.memory.formats import logs
from memoryhub.phrases import phrase
from memoryhub.store import writes
from memoryhub.store.models import DATA, Cause, Key, Source
from memoryhub.text.caching import cached_by_size
from memoryhub.workspaces.models import Workspace

MEMORY, PINNED, COLD = "MEMORY.md", "PINNED.md", "MEMORY-archive.md"
HEAT, RETAINED = "heat.json", "memory-sink-retained.json"
ARCHIVE, TRASH = "archive", ".trash"
PROFILE, PROFILE_BACKUP = "USER.md", "USER.md.bak"
CANDIDATES, MERGED_CANDIDATES = "USER-CANDIDATES.md", "USER-CANDIDATES.log"
GITIGNORE = ".gitignore"
PLACE = (".workbuddy", "memory")
ACTION_BACKUP = re.compile(r"MEMORY\.lifecycle-(\d{13})-[0-9a-f]+\.md$")

_GITIGNORE = f"# Logs and bookkeeping stay on this machine.\n*\n!{MEMORY}\n!{PINNED}\n"
_ACTION_BACKUPS = 20
_SETTLED_SECONDS = 2  # the coarsest clock among file systems


class Folder:
    """A workspace's .workbuddy/memory/, as listed when first asked. Make one for each request or step."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.root = workspace.path(*PLACE)

    def path(self, *parts: str) -> Path:
        """Windows and macOS ignore a name's case, so a file saved there as memory.md is found here too."""
        if len(parts) == 1 and (found := self._top.get(parts[0].lower())):
            return self._checked(self._listing.get(parts[0], found))
        return inside(self.root, *parts)

    def read(self, name: str) -> Snapshot:
        return _merged(self.path(name))

    def read_json(self, name: str, empty: Any) -> Any:
        text = self.read(name).text
        try:
            value = json.loads(text) if text.strip() else empty
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, type(empty)):
            raise Invalid(phrase("%(name)s is damaged. Mend it or delete it.", name=name))
        return value

    def names(self, *within: str) -> list[str]:
        return sorted(_scan(self.path(*within)) if within else self._listing)

    def logs(self, *, archived: bool = False) -> dict[date, tuple[str, ...]]:
        """Each daily log's place, for `path`, newest first."""
        places = [*((ARCHIVE, name) for name in (self.names(ARCHIVE) if archived else ())), *zip(self._listing)]
        found = {day: place for place in places if (day := logs.day_of(place[-1]))}
        return dict(sorted(found.items(), reverse=True))

    def log_path(self, day: date) -> Path:
        return self.path(*self.logs(archived=True).get(day, (f"{day}.md",)))

    def create(self) -> None:
        keep_private(self.root)

    def key(self, path: Path) -> Key:
        return Key(self.workspace, "/".join((*PLACE, *path.relative_to(self.root).parts)))

    def write(self, file: Snapshot, text: str, cause: Cause = Cause.AUTOMATIC, **details: Any) -> str:
        self.create()
        return writes.write(self.key(file.path), file, text, cause, **details)

    def add(self, file: Snapshot, text: str, sources: Iterable[Source] = ()) -> None:
        """For a change that loses nothing."""
        writes.record(self.key(file.path), sources)
        if text != file.text:
            self.create()
            writes.add(file, text)

    def change(self, path: Path, change: Callable[[str], str]) -> None:
        self.create()
        change_file(path, change)

    def back_up(self, file: Snapshot, day: date | None = None) -> str:
        """Copy MEMORY.md to archive/, as wb-memory does. Of the copies from actions on entries, the latest stay."""
        stem = f"MEMORY.bak-{day}" if day else f"MEMORY.lifecycle-{epoch_ms()}-{file.revision[:12]}"
        if storage.read(self.path(ARCHIVE, f"{stem}.md")).revision not in (storage.ABSENT, file.revision):
            stem += f"-{file.revision[:12]}"
        storage.replace(self.path(ARCHIVE, f"{stem}.md"), file.data)
        for name in list(filter(ACTION_BACKUP.match, self.names(ARCHIVE)))[:-_ACTION_BACKUPS]:
            with reporting(path := self.path(ARCHIVE) / name):
                path.unlink(missing_ok=True)
        return f"{ARCHIVE}/{stem}.md"

    @cached_property
    def _listing(self) -> dict[str, os.DirEntry[str]]:
        return _scan(self.root)

    @cached_property
    def _top(self) -> dict[str, os.DirEntry[str]]:
        return {name.lower(): found for name, found in self._listing.items()}

    def _checked(self, found: os.DirEntry[str]) -> Path:
        return markdown_in(self.workspace.root, self.root, found.name) if found.is_symlink() else self.root / found.name


def keep_private(root: Path) -> None:
    """It ignores itself, so that it never stands in a merge's way. So no clone brings it, and each needs its own."""
    if not os.path.lexists(root / GITIGNORE):
        storage.replace(root / GITIGNORE, _GITIGNORE.encode())


def profile_path(user: User, name: str = PROFILE) -> Path:
    return settings.DATA_DIR / "profiles" / str(user.pk) / name


def profile_key(path: Path) -> Key:
    return Key(None, path.relative_to(settings.DATA_DIR).as_posix(), DATA)


def change_file(path: Path, change: Callable[[str], str]) -> None:
    """For a change that loses nothing."""
    with held(path) as file:
        if (text := change(file.text)) != file.text:
            writes.add(file, text)


@contextmanager
def held(path: Path) -> Iterator[Snapshot]:
    """The file as it is, while no other process of ours may change it."""
    with storage.locked(path):
        yield _merged(path)


def with_line(text: str, line: str) -> str:
    return (text.removesuffix("\n") + "\n" if text else "") + line + "\n"


def quick_text(path: Path) -> str:
    """A file's text, from memory if the file has not been touched since it was last read."""
    try:
        stat = path.stat()
    except OSError:
        return _merged(path).text
    if abs(time.time() - stat.st_mtime) < _SETTLED_SECONDS:  # another edit could still get the same time
        return _merged(path).text
    return _settled_text(str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def epoch_ms() -> int:
    return int(timezone.now().timestamp() * 1000)


@contextmanager
def reporting(path: Path) -> Iterator[None]:
    """For listing, moving and deleting, which `storage` does not do."""
    try:
        yield
    except OSError as error:
        raise Unavailable(phrase("Cannot use %(path)s: %(cause)s.", path=path, cause=error.strerror)) from None


@cached_by_size(16_000_000, per_place=True)
def _settled_text(path: str, *signature: int) -> str:
    return _merged(Path(path)).text


def _merged(path: Path) -> Snapshot:
    file = storage.read(path)
    conflicts.require_merged(path, file.text)
    return file


def _scan(path: Path) -> dict[str, os.DirEntry[str]]:
    if not path.is_dir():
        return {}
    with reporting(path), os.scandir(path) as found:
        return {entry.name: entry for entry in found}
