"""Copying what a workspace keeps in one folder into another, losing nothing of either. It can be done twice."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from memoryhub import plugins
from memoryhub.errors import Invalid, TooLarge
from memoryhub.files import conflicts, storage
from memoryhub.operations.workspaces import declared
from memoryhub.store import writes
from memoryhub.workspaces.declarations import Brought, Moving
from memoryhub.workspaces.models import Workspace

ADDED, JOINED = "added", "joined"
_DOOMED = ".removed"


def bring(source: Workspace, target: Workspace, *, dry_run: bool = False) -> dict[str, str]:
    """Returns what became of each file that changed, by its path. Nothing of the source's is touched."""
    if source.root == target.root or not source.root.is_dir():
        return {}
    changes = {}
    for package, plugin in plugins.by_package().items():
        moving = declared.by_package().get(package, Moving())
        for file in list(moving.files(source, target) if moving.files else _files(plugin, source)):
            changes.update(_put(target, file, moving, dry_run))
    return changes


def empty_hosted(workspace: Workspace, target: Workspace) -> None:
    """What is left in the data folder goes to `target`, and is then removed. What no plugin declares stays."""
    hosted = workspace.at(None)
    if not hosted.root.is_dir() or hosted.root == target.root:
        return
    bring(hosted, target)
    for folder in (each for plugin in plugins.installed() for each in plugin.folders([hosted], False) if each.project):
        # Renamed first: half a folder, left by a crash, would be brought again as if it were another.
        if folder.path.is_dir():
            shutil.rmtree(doomed := hosted.root / _DOOMED, ignore_errors=True)
            folder.path.rename(doomed)
    shutil.rmtree(hosted.root / _DOOMED, ignore_errors=True)
    for parent, _folders, _names in os.walk(hosted.root, topdown=False):
        with suppress(OSError):
            Path(parent).rmdir()


def _files(plugin: plugins.Plugin, source: Workspace) -> Iterator[Brought]:
    for folder in (folder for folder in plugin.folders([source], False) if folder.project):
        for path in sorted(folder.path.rglob("*")):
            name = path.relative_to(folder.path).as_posix()
            if path.is_file() and not name.endswith(storage.TEMP_SUFFIX):
                with storage.locked(real := folder.resolved(name)):
                    data = real.read_bytes()
                yield Brought(path.relative_to(source.root).as_posix(), data)


def _put(target: Workspace, file: Brought, moving: Moving, dry_run: bool) -> dict[str, str]:
    wanted = PurePosixPath(file.path)
    for name in (str(wanted if n == 1 else wanted.with_stem(f"{wanted.stem}-{n}")) for n in count(1)):
        with storage.locked(path := target.path(name)):
            if not os.path.lexists(path):
                if not dry_run:
                    storage.replace(path, file.data)
                    path.chmod(path.stat().st_mode | (0o100 if file.is_executable else 0))
                return {name: ADDED}
            if path.is_file() and path.read_bytes() == file.data:
                return {}
            if name == file.path and path.is_file() and (both := _joined(path, file, moving)):
                kept, text = both
                if text != kept.text:
                    conflicts.require_merged(path, text)
                    if not dry_run:
                        writes.add(kept, text)
                return {name: JOINED} if text != kept.text else {}
    raise AssertionError


def _joined(path: Path, file: Brought, moving: Moving) -> tuple[storage.Snapshot, str] | None:
    try:
        kept, brought = storage.read(path), file.data.decode("utf-8-sig").replace("\r\n", "\n")
    except (Invalid, TooLarge, UnicodeDecodeError):
        return None
    text = kept.text if kept.text == brought else moving.join(file.path, kept.text, brought)
    return None if text is None else (kept, text)
