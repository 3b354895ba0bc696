"""Copies of folders, kept in step with their originals without touching what a person wrote or changed.

They are copies because Windows has no dependable links. Each holds a manifest of the files that we wrote, with their
hashes. Nothing here needs the database, so `memoryhub pull` and the server share it.
"""

import json
import os
import subprocess
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import count
from pathlib import Path, PurePosixPath

from django.conf import settings

from memoryhub.errors import Forbidden, Invalid, Refusal
from memoryhub.files import storage
from memoryhub.files.git import NO_WINDOW
from memoryhub.files.paths import inside
from memoryhub.phrases import phrase

MANIFEST = ".memoryhub-copy.json"
_OLD_MANIFEST = ".memoryhub-pulled.json"  # 0.1.0's `pull` kept one for all copies, beside them
_GITIGNORE = ".gitignore"
# Git refuses a merge that brings a file which is here untracked, unless it is ignored.
_IGNORE_ALL = b"# A copy made by memoryhub. Delete this file to commit the copy.\n*\n"


class Result(Enum):
    ADDED = auto()
    UPDATED = auto()
    REMOVED = auto()
    CURRENT = auto()
    EDITED = auto()
    FOREIGN = auto()


@dataclass(frozen=True)
class Original:
    source: str  # `source_of` the folder that it lies in
    files: Mapping[str, bytes]  # by relative path, with forward slashes
    executable: Collection[str] = ()


@dataclass(frozen=True)
class Copy:
    """A folder that we made, as its manifest describes it."""

    folder: Path
    source: str = ""  # blank if the manifest does not say
    hashes: dict[str, str] = field(default_factory=dict)
    pulled: bool = False
    is_old: bool = False  # made by 0.1.0, which did not hide its copies from git


def source_of(folder: Path) -> str:
    """Names a folder of originals without giving its path away."""
    return storage.revision_of(os.fsencode(folder))[:16]


def roots_of(source: str) -> list[Path]:
    """Every folder on this machine that was given copies from `source`."""
    return sorted(Path(os.fsdecode(note.read_bytes())) for note in _notes(source).glob("[!.]*"))


def find(root: Path) -> dict[str, Copy]:
    """The copies in `root`, by the names that their folders have now."""
    found = {name: Copy(root / name, "", hashes, True, True) for name, hashes in _old_manifest(root).items()}
    for copy in (_read(path.parent) for path in root.glob(f"*/{MANIFEST}")):
        old = found.get(copy.folder.name)  # 0.1.0 could list a copy in both, and the last writer's is right
        if old is None or _hashes_in(old.folder, old.hashes) != old.hashes:
            found[copy.folder.name] = copy
    return {name: copy for name, copy in found.items() if copy.folder.is_dir() and not copy.folder.is_symlink()}


def sync(
    root: Path,
    originals: Mapping[str, Original],
    *,
    obsolete: Callable[[Copy], bool],
    pulled: bool = False,
    dry_run: bool = False,
) -> dict[str, Result]:
    """Make `root/name` a copy of each original, and remove the other copies that are `obsolete`.

    One that fails holds up no other: its error is raised at the end.
    """
    for name, original in originals.items():
        for path in original.files:
            _check(root, name, path)
    results, failures = {}, []
    with storage.locked(root):
        copies, tracked = find(root), _tracked(root)
        for name in sorted({*originals, *(name for name, copy in copies.items() if obsolete(copy))}):
            copy, original = copies.get(name), originals.get(name, Original("", {}))
            try:
                results[name] = _sync_one(root / name, copy, original, name in tracked, pulled=pulled, dry_run=dry_run)
            except (Refusal, OSError) as error:
                failures.append(error)
        if not dry_run:
            _trim_old_manifest(root, results)
    if failures:
        raise failures[0]
    return results


def release(root: Path, wanted: Callable[[Copy], bool]) -> None:
    """These copies become plain folders, which git sees and nothing keeps in step."""
    with storage.locked(root):
        for copy in filter(wanted, find(root).values()):
            _disown(copy)


def claim(folder: Path, source: str, names: Collection[str]) -> None:
    """A folder in which we wrote these files becomes a copy, unless git tracks it."""
    with storage.locked(folder.parent):
        if not (folder / MANIFEST).exists() and folder.name not in _tracked(folder.parent):
            _save(Copy(folder, source, _hashes_in(folder, names)))
            _hide(folder)


def is_bookkeeping(name: str, data: bytes) -> bool:
    return name == MANIFEST or data == _IGNORE_ALL


def scrub(copy: Copy, file: str, change: Callable[[str], str], rename: Callable[[str], str], *, dry_run: bool) -> bool:
    """Pass a copy's `file` and its folder's name through a change, edited or not. Returns whether either differs.

    A copy that was unedited still counts as unedited afterwards. If `change` leaves no text, the file goes.
    """
    root, old_name = copy.folder.parent, copy.folder.name
    with storage.locked(root):
        found = storage.read(inside(copy.folder, file))
        text, name = change(found.text) if found.exists else "", rename(old_name)
        if dry_run or (text, name) == (found.text, old_name):
            return (text, name) != (found.text, old_name)
        if not text:
            storage.remove(found.path, expected=found.revision)
        elif text != found.text:
            storage.write(found.path, text, expected=found.revision)
        if copy.hashes.get(file) == _hash(found.data):
            copy = replace(copy, hashes=copy.hashes | {file: _hash(found.encode(text))})
        _save(copy)
        _trim_old_manifest(root, [old_name])
        if not text and _compare(copy.folder, copy, Original("", {})) is Result.REMOVED:
            _write(copy, Original("", {}))
        elif name != old_name:
            places = (root / (name if number == 1 else f"{name}-{number}") for number in count(1))
            copy.folder.rename(next(place for place in places if not os.path.lexists(place)))
    return True


def _sync_one(
    folder: Path, copy: Copy | None, original: Original, is_tracked: bool, *, pulled: bool, dry_run: bool
) -> Result:
    if copy and _is_ignored(folder) and is_tracked:  # a merge has put git's own files here
        if not dry_run:
            _disown(copy)
        copy = None
    if copy and copy.is_old and not is_tracked and not dry_run:
        _hide(folder)
        copy = replace(copy, is_old=False)
    if original.source == source_of(folder.parent) and _is_original(folder):
        return Result.CURRENT
    result = _compare(folder, copy, original)
    if not dry_run and (result is Result.ADDED or (copy and result is not Result.EDITED)):
        _write(copy or Copy(folder, pulled=pulled), original)
    elif not dry_run and copy:
        _save(copy)
    return result


def _compare(folder: Path, copy: Copy | None, original: Original) -> Result:
    if _is_free(folder):
        return Result.ADDED
    wanted, written = _hashes(_files_for(folder, original)), copy.hashes if copy else {}
    found = _hashes_in(folder, {*wanted, *written})
    if wanted and found == wanted:
        return Result.CURRENT
    if copy is None:
        return Result.FOREIGN
    # A file that is missing, or new already, may be from a sync that was cut short.
    if any(value not in (written.get(name), wanted.get(name)) for name, value in found.items()):
        return Result.EDITED
    return Result.UPDATED if wanted else Result.REMOVED


def _write(copy: Copy, original: Original) -> None:
    folder = copy.folder
    if original.files and _is_free(folder):
        # First, so that a copy cut short by a crash is still ours.
        _save(replace(copy, source=original.source, hashes=_hashes(original.files)))
        _hide(folder)
    files = _files_for(folder, original)
    found = _hashes_in(folder, files)
    for name, data in files.items():
        path = inside(folder, name)
        if found.get(name) != _hash(data):
            storage.replace(path, data)
        if name in original.executable and not os.access(path, os.X_OK):
            path.chmod(path.stat().st_mode | 0o100)
    if files:
        _save(replace(copy, source=original.source, hashes=_hashes(files)))
    for name in copy.hashes.keys() - files.keys():
        inside(folder, name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                (folder / parent).rmdir()
    if not files:
        _disown(copy)


def _hide(folder: Path) -> None:
    if not os.path.lexists(folder / _GITIGNORE):
        storage.replace(folder / _GITIGNORE, _IGNORE_ALL)


def _disown(copy: Copy) -> None:
    if _is_ignored(copy.folder):
        (copy.folder / _GITIGNORE).unlink()
    (copy.folder / MANIFEST).unlink(missing_ok=True)
    with suppress(OSError):
        copy.folder.rmdir()


def _files_for(folder: Path, original: Original) -> dict[str, bytes]:
    ours = (MANIFEST, _GITIGNORE) if _is_ignored(folder) else (MANIFEST,)
    return {name: data for name, data in original.files.items() if name not in ours and data != _IGNORE_ALL}


def _is_free(folder: Path) -> bool:
    return not (folder.is_symlink() or folder.is_file() or any(folder.glob("*")))


def _is_original(folder: Path) -> bool:
    """Another machine's checkout can have the same path as the originals, but holds copies or nothing."""
    return (folder.exists() and not (folder / MANIFEST).exists()) or folder.with_name(f"{folder.name}.md").exists()


def _is_ignored(folder: Path) -> bool:
    return _hashes_in(folder, [_GITIGNORE]) == _hashes({_GITIGNORE: _IGNORE_ALL})


def _tracked(root: Path) -> set[str]:
    """The folders in `root` of which git tracks a file. A repository's fsmonitor setting would run a program."""
    with suppress(OSError):
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z"]
        listed = subprocess.run(command, cwd=root, capture_output=True, check=False, creationflags=NO_WINDOW).stdout
        return {os.fsdecode(path).partition("/")[0] for path in listed.split(b"\0")}
    return set()


def _read(folder: Path) -> Copy:
    """With a damaged manifest, a copy counts as edited unless it equals its original."""
    with suppress(ValueError, TypeError, KeyError, Invalid, Forbidden):
        manifest = json.loads(storage.read(inside(folder, MANIFEST)).text)
        for path in (hashes := dict(manifest["files"])):
            _check(folder.parent, folder.name, path)
        return Copy(folder, str(manifest["source"]), hashes, bool(manifest.get("pulled")), "pulled" not in manifest)
    return Copy(folder)


def _save(copy: Copy) -> None:
    root = copy.folder.parent
    if copy.source.isalnum() and not (note := _notes(copy.source) / source_of(root)).exists():
        storage.replace(note, os.fsencode(root))
    if _read(copy.folder) != copy:
        manifest = {"source": copy.source, "files": copy.hashes, "pulled": copy.pulled}
        storage.replace(copy.folder / MANIFEST, _as_json(manifest))


def _notes(source: str) -> Path:
    return Path(settings.DATA_DIR, "copies", source)


def _old_manifest(root: Path) -> dict[str, dict[str, str]]:
    with suppress(ValueError, TypeError, AttributeError, Invalid, Forbidden):
        record = {name: dict(hashes) for name, hashes in json.loads(storage.read(root / _OLD_MANIFEST).text).items()}
        for name, hashes in record.items():
            for path in hashes or [MANIFEST]:
                _check(root, name, path)
        return record
    return {}


def _trim_old_manifest(root: Path, settled: Collection[str]) -> None:
    record = _old_manifest(root)
    left = {name: hashes for name, hashes in record.items() if name not in settled and (root / name).exists()}
    if left and left != record:
        storage.replace(root / _OLD_MANIFEST, _as_json(left))
    elif record and not left:
        (root / _OLD_MANIFEST).unlink()


def _check(root: Path, name: str, path: str) -> None:
    """Names come from a server or from a manifest, and a manifest can come with any clone."""
    parts = [name, *path.replace("\\", "/").split("/")]
    if Path(name).name != name or any(part.lower() in ("", ".", "..", ".git") or Path(part).drive for part in parts):
        raise Forbidden(
            phrase("%(path)s leads outside %(root)s, so it is left alone.", path=f"{name}/{path}", root=root)
        )


def _as_json(value: object) -> bytes:
    return json.dumps(value, indent=1, sort_keys=True).encode() + b"\n"


def _hashes_in(folder: Path, names: Collection[str]) -> dict[str, str]:
    """Of the files that are there. A link is someone's own, so it matches nothing."""
    found = {}
    for name in names:
        if (path := folder / name).resolve() != folder.resolve() / name:
            found[name] = "link"
        elif path.is_file():
            found[name] = _hash(path.read_bytes())
    return found


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: _hash(data) for name, data in files.items()}


def _hash(data: bytes) -> str:
    """Blind to line ends, which git changes on Windows."""
    return storage.revision_of(data.replace(b"\r\n", b"\n"))
