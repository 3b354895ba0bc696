"""Writing an archive while the server runs."""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
from django.conf import settings
from django.utils import timezone

from memoryhub import __version__, plugins
from memoryhub.errors import Conflict, Invalid, Refusal, Unavailable
from memoryhub.files import storage
from memoryhub.operations.backup import layout, tables
from memoryhub.operations.models import Archive
from memoryhub.operations.pausing import jobs_paused
from memoryhub.phrases import message_of, phrase
from memoryhub.store.erasing.folders import Folder
from memoryhub.text.cleaning import storable
from memoryhub.workspaces.models import Workspace

# At the top of the data folder: what is made again when missing.
_LEFT_OUT = ("locks", "address", "index", "models", "service")


@dataclass
class Saved:
    path: Path
    rows: int = 0
    files: int = 0
    skipped: list[str] = field(default_factory=list)


def back_up(destination: Path) -> Saved:
    """`destination` is a new file, or a folder to put one in."""
    saved = Saved(_free_path(destination))
    temporary = saved.path.with_name(f".{secrets.token_hex(6)}{storage.TEMP_SUFFIX}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as archive:
                _fill(archive, saved)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(saved.path)
    except OSError as error:
        raise Unavailable(phrase("Cannot write %(path)s: %(cause)s.", path=saved.path, cause=error.strerror)) from None
    finally:
        temporary.unlink(missing_ok=True)
    Archive.objects.create(path=str(saved.path))
    return saved


def _free_path(destination: Path) -> Path:
    path = destination.expanduser().resolve()
    if path.is_dir():
        path /= f"memoryhub-{timezone.localtime():%Y%m%d-%H%M%S}.zip"
    if path.is_relative_to(settings.DATA_DIR):
        raise Invalid(phrase("A backup inside the data folder would be lost with it. Name a place outside."))
    if path.exists():
        raise Conflict(phrase("%(path)s exists already. Choose another name.", path=path))
    return path


def _fill(archive: ZipFile, saved: Saved) -> None:
    # The rows are never newer than the files: the state that a crash leaves too, and that everything recovers from.
    with storage.locked(settings.DATA_DIR / "forget"), jobs_paused(), tables.snapshot():
        for path, member in _files(saved):
            try:
                archive.write(path, member)
                saved.files += 1
            except FileNotFoundError:
                continue
        rows = {}
        for label, table in tables.tables_of(apps).items():
            with archive.open(layout.table_member(label), "w", force_zip64=True) as file:
                rows[label] = tables.dump(table, file)
        migrations = tables.applied_migrations()
    manifest = layout.Manifest(version=__version__, created=timezone.now(), migrations=migrations, rows=rows)
    archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
    saved.rows = sum(rows.values())


def _files(saved: Saved) -> Iterator[tuple[Path, str]]:
    for top in sorted(settings.DATA_DIR.iterdir()):
        if top.name not in _LEFT_OUT and not top.name.startswith("memoryhub.sqlite3"):
            yield from _walk(top.resolve(), f"{layout.DATA}/{top.name}", saved)
    workspaces = list(Workspace.objects.all())
    for folder in (folder for plugin in plugins.installed() for folder in plugin.folders(workspaces, True)):
        if (project := folder.project) and project.is_linked:
            member = f"{layout.PROJECTS}/{project.slug}/{folder.path.relative_to(project.root).as_posix()}"
            try:
                yield from _walk(folder.resolved(), member, saved, folder)
            except Refusal as refusal:
                saved.skipped.append(message_of(refusal))
        elif not folder.path.is_relative_to(settings.DATA_DIR) and folder.path.exists():
            saved.skipped.append(phrase("%(path)s is outside the data folder. Back it up yourself.", path=folder.path))
    saved.skipped[:] = dict.fromkeys(saved.skipped)


def _walk(path: Path, member: str, saved: Saved, folder: Folder | None = None) -> Iterator[tuple[Path, str]]:
    try:
        if storable(member) != member:
            saved.skipped.append(phrase("The name of %(path)s is not UTF-8. Rename it.", path=storable(str(path))))
        elif path.is_symlink():
            yield from (linked := list(_markdown_behind(path, member, folder)) if folder else [])
            if path.is_dir() and linked:
                saved.skipped.append(phrase("%(path)s is a link, so only its Markdown files are kept.", path=path))
            elif not linked:
                saved.skipped.append(phrase("%(path)s is a link, so it is left out.", path=path))
        elif path.is_dir():
            for child in sorted(path.iterdir()):
                yield from _walk(child, f"{member}/{child.name}", saved, folder)
        elif path.is_file() and not path.name.endswith(storage.TEMP_SUFFIX):
            path.open("rb").close()  # an error of the archive's must not pass for one of this file's
            yield path, member
    except FileNotFoundError:
        pass
    except OSError as error:
        saved.skipped.append(phrase("Cannot read %(path)s: %(cause)s.", path=path, cause=error.strerror))


def _markdown_behind(link: Path, member: str, folder: Folder) -> Iterator[tuple[Path, str]]:
    """What the server itself reads and writes through a link within the project."""
    for path in sorted(link.glob("*.md")) if link.is_dir() else [link]:
        with suppress(Refusal):
            if (target := folder.resolved(path.relative_to(folder.resolved()).as_posix())).is_file():
                target.open("rb").close()
                yield target, member if path == link else f"{member}/{storable(path.name)}"
