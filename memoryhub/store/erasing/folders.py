"""Forgetting in files, their names, their versions and their copies."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.files.paths import markdown_in
from memoryhub.limits import MEGABYTE
from memoryhub.phrases import phrase
from memoryhub.store import copies
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.rows import key_of
from memoryhub.store.erasing.scrub import Scrub
from memoryhub.store.models import Source, Version
from memoryhub.workspaces.models import Workspace

_SEARCHED_BYTES = 20 * MEGABYTE


class File(NamedTuple):
    name: str  # within its folder, with forward slashes
    text: str


Change = Callable[[File], File | None]  # None removes the file


@dataclass(frozen=True)
class Folder:
    """A plugin's files in one place. Backups hold it, and forgetting goes through it."""

    path: Path  # with links unresolved
    place: str  # what the report calls its files
    erase: Callable[[File, Scrub], File]  # pure. A new name that differs only in its folder moves that whole folder
    workspace: Workspace | None = None  # None: it belongs to the site
    foreign: Callable[[File], str] = lambda file: ""  # why a file is not ours to change, if it is not; may raise that
    url: Callable[[str], str] | None = None  # of a file's page, by name. Without one, a preview quotes nothing
    versions: str = ""  # the path under which its files have versions
    versions_place: str = ""
    names: Callable[[], Iterable[str]] | None = None  # default: every file in it, without entering linked folders
    copied: Callable[[], Iterable[tuple[copies.Copy, str]]] = tuple  # each with the name of its main file
    rewritten: Callable[[storage.Snapshot, Callable[[str], str]], None] | None = None  # given the old file and change

    @property
    def project(self) -> Workspace | None:
        """The workspace in whose own folder it lies."""
        return self.workspace if self.workspace and self.path.is_relative_to(self.workspace.root) else None

    def resolved(self, name: str = "") -> Path:
        """Links may lead to Markdown elsewhere in the project, and to nothing else outside the folder."""
        folder = self.project.path(self.path) if self.project else self.path.resolve()
        return markdown_in(self.project.root if self.project else folder, folder, name).resolve()

    def entries(self) -> Iterator[str]:
        with suppress(OSError):
            yield from (path.stem.lower() for path in self.path.iterdir())


def erase(forgetting: Forgetting, folder: Folder, change: Change | None = None) -> None:
    """Pass all that is kept of a folder's files through `change`. Default: take the text out."""
    change = change or (lambda file: folder.erase(file, forgetting.scrub))
    with forgetting.trying(folder.path):
        folder.resolved()
        for copy, main in folder.copied():
            with forgetting.trying(copy.folder):
                _erase_copy(forgetting, copy, main, change)
        moves, found = {}, (path.relative_to(folder.path).as_posix() for path in folder.path.rglob("*"))
        for name in sorted(folder.names() if folder.names else found):
            with forgetting.trying(folder.path / name):
                moves.update(_erase_file(forgetting, folder, name, change))
        for old, new in moves.items():
            with forgetting.trying(old), storage.locked(folder.resolved()):
                _move(old, new)
    if folder.versions:
        _erase_versions(forgetting, folder, change)


def _erase_file(forgetting: Forgetting, folder: Folder, name: str, change: Change) -> dict[Path, Path]:
    """Returns the move of its folder, if one is owed."""
    if (folder.path / name).is_dir():
        list((folder.path / name).iterdir())  # so that one that cannot be read is listed
        return {}
    if not (path := folder.resolved(name)).is_file():
        return {}
    if path.stat().st_size > _SEARCHED_BYTES:
        raise Refusal(phrase("It is too large to search."))
    file = File(name, path.read_text("utf-8-sig", errors="replace"))
    if (new := change(file)) == file:
        return {}
    if why := folder.foreign(file):
        raise Refusal(why)
    with storage.locked(folder.resolved()), storage.locked(path):
        read = storage.read(path)
        new = new if read.text == file.text else change(File(name, read.text))
        if forgetting.note(folder.place, path) and folder.url and new:
            forgetting.quote(folder.place, read.text, new.text, folder.url(name))
        old, target = folder.path / name, folder.path / (new.name if new else name)
        if old != target and (old.is_symlink() or old.parent.is_symlink()):
            forgetting.cannot_reach(path, phrase("A link leads here, and keeps this name. Rename it yourself."))
        if forgetting.dry_run or not read.exists:
            return {}
        if new is None:
            path.unlink()
        else:
            # The name goes first: after a crash, the text still shows that there is work to do.
            storage.replace(_move(old, target).resolve() if old.name != target.name else path, read.encode(new.text))
            if folder.rewritten:
                folder.rewritten(read, lambda text: _text_after(change, name, text))
        if old.parent != folder.path:
            with suppress(OSError):
                old.parent.rmdir()
    return {old.parent: target.parent} if old.name == target.name and old != target else {}


def _move(old: Path, new: Path) -> Path:
    places = (new if number == 1 else new.with_stem(f"{new.stem}-{number}") for number in count(1))
    new.parent.mkdir(parents=True, exist_ok=True)
    return old.rename(next(place for place in places if not os.path.lexists(place)))


def _text_after(change: Change, name: str, text: str) -> str:
    return new.text if (new := change(File(name, text))) else ""


def _erase_copy(forgetting: Forgetting, copy: copies.Copy, main: str, change: Change) -> None:
    def changed(text: str) -> str:
        return _text_after(change, f"{copy.folder.name}/{main}", text)

    if copies.scrub(copy, main, changed, forgetting.scrub.name, dry_run=forgetting.dry_run):
        forgetting.note(phrase("copies of skills"), copy.folder)


def _erase_versions(forgetting: Forgetting, folder: Folder, change: Change) -> None:
    prefix = f"{folder.versions}/"
    theirs = {"path__startswith": prefix} | ({"workspace": folder.workspace} if folder.workspace else {})
    versions = Version.objects.filter(**theirs)
    for pk in list(versions.values_list("pk", flat=True)):
        row = versions.filter(pk=pk)
        for path, text in row.values_list("path", "text"):
            if (new := change(file := File(path.removeprefix(prefix), text))) == file:
                continue
            forgetting.note(folder.versions_place, key_of(Version, pk))
            if not forgetting.dry_run:
                row.update(path=prefix + new.name, text=new.text) if new else row.delete()
    sources = Source.objects.filter(**theirs)
    for path in [] if forgetting.dry_run else list(sources.values_list("path", flat=True).distinct()):
        name = folder.erase(File(path.removeprefix(prefix), ""), forgetting.scrub).name
        if prefix + name != path:
            sources.filter(path=path).update(path=prefix + name)
