"""The folders that hold documents, and the names of the files in them."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from memoryhub.config import store
from memoryhub.config.models import Overrides
from memoryhub.files import storage
from memoryhub.files.paths import inside, safe_name
from memoryhub.knowledge.schema import KnowledgeSettings, folder_of
from memoryhub.text.cleaning import storable
from memoryhub.workspaces.models import Workspace

MAX_DEPTH = 4
_TITLE_BYTES = 60  # Windows allows 260 characters for a whole path
_SUFFIXES = (".md", ".markdown")


class Listed(NamedTuple):
    path: str
    stamp: int
    error: OSError | None = None  # a folder that cannot be listed


@dataclass(frozen=True)
class Root:
    folder: Path

    @classmethod
    def of(cls, config: KnowledgeSettings) -> "Root":
        return cls(folder_of(config.root))

    @classmethod
    def by_key(cls, key: str) -> "Root":
        return cls(settings.DATA_DIR.resolve() / key)

    @property
    def key(self) -> str:
        """How rows name it: relative if it is in the data folder, so that this can be moved or restored elsewhere."""
        home = settings.DATA_DIR.resolve()
        return (self.folder.relative_to(home) if self.folder.is_relative_to(home) else self.folder).as_posix()

    def locked(self) -> AbstractContextManager[None]:
        """Held by whoever changes its files or their rows."""
        return storage.locked(self.folder)

    def file(self, path: str) -> Path:
        return inside(self.folder, path)

    def remove(self, path: str) -> None:
        """Delete a file, and its folder if that was the last one."""
        file = self.file(path)
        file.unlink(missing_ok=True)
        if file.parent != self.folder:
            with suppress(OSError):
                file.parent.rmdir()

    def walk(self, skip: frozenset[str] = frozenset(), below: str = "") -> Iterator[Listed]:
        """Markdown files and our own temporary ones. Linked and hidden folders and those in `skip` are not entered."""
        try:
            with os.scandir(f"{self.folder}/{below}") as entries:
                for entry in entries:
                    name = entry.name
                    if name[0] == "." and not name.endswith(storage.TEMP_SUFFIX):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        if below.count("/") < MAX_DEPTH and name != "node_modules" and not self._is_in(skip, entry):
                            yield from self.walk(skip, f"{below}{name}/")
                    elif name[0] == "." or name.lower().endswith(_SUFFIXES):
                        with suppress(FileNotFoundError):
                            yield Listed(below + name, stamp_of(entry.stat(follow_symlinks=False)))
        except FileNotFoundError:
            return
        except OSError as error:
            yield Listed(storable(below), 0, error)

    @staticmethod
    def _is_in(folders: frozenset[str], entry: os.DirEntry[str]) -> bool:
        return bool(folders) and os.path.normpath(entry.path) in folders


def stamp_of(stat: os.stat_result) -> int:
    """Differs whenever the file has changed. On Windows a listing's ctime and inode are not those of `stat`."""
    return hash((stat.st_size, stat.st_mtime_ns, *(() if os.name == "nt" else (stat.st_ctime_ns, stat.st_ino))))


def in_use() -> dict[Root, Workspace | None]:
    """Each root in force, with the workspace that has it to itself, if one does."""
    roots: dict[Root, Workspace | None] = {Root.of(store.load(KnowledgeSettings)): None}
    rows = Overrides.objects.filter(schema=KnowledgeSettings.name, values__has_key="root").exclude(workspace=None)
    for row in rows.select_related("workspace"):
        root = Root(folder_of(row.values["root"]))
        roots[root] = None if root in roots else row.workspace
    return roots


def id_prefix(session: str) -> str:
    return safe_name(session[:8]).lower() or "session"


def short_digest(*texts: str) -> str:
    return hashlib.sha256("\x00".join(texts).encode()).hexdigest()[:8]


def path_for(session: str, id: str, title: str) -> str:
    """`<session>/<id>-<title>.md`, in names that every system accepts."""
    folder = safe_name(session)
    if folder != session or folder.lower().endswith(_SUFFIXES):
        folder = f"{safe_name(session, 60)}-{short_digest(session)}".lstrip("-")
    name = "-".join(filter(None, (safe_name(id), safe_name(title, _TITLE_BYTES))))
    return f"{folder or 'notes'}/{name}.md"
