"""The folders that hold skills, read fresh each time."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from django.urls import reverse

from memoryhub.config import store
from memoryhub.errors import Refusal
from memoryhub.files import conflicts, storage
from memoryhub.files.paths import inside, markdown_in
from memoryhub.phrases import message_of, phrase
from memoryhub.skills.document import Document
from memoryhub.skills.schema import DistillSettings
from memoryhub.store.models import WORKSPACE, Key
from memoryhub.text.cleaning import storable
from memoryhub.workspaces.models import Workspace

FILE_NAME = "SKILL.md"
REPEAT_MARK = "~"  # `name~2` is the second archived skill of that name


class Scope(StrEnum):
    PROJECT = "project"
    DSH = "dsh"
    USER = "user"


@dataclass(frozen=True)
class Shelf:
    workspace: Workspace  # for the user's shelf, the one whose settings locate it
    scope: Scope
    settings: DistillSettings
    archived: bool = False

    @cached_property
    def home(self) -> Path:
        if self.scope != Scope.USER:
            return self.workspace.path()
        home = Path(self.settings.agents_home or os.environ.get("DSH_AGENTS_HOME") or "~").expanduser()
        return home.parent if home.name == ".agents" else home

    @cached_property
    def folder(self) -> Path:
        parts = (".dsh" if self.scope == Scope.DSH else ".agents", "skills-archive" if self.archived else "skills")
        # Links in the home folder are the owner's own; those in a project come with any clone.
        return self.home.joinpath(*parts).resolve() if self.scope == Scope.USER else inside(self.home, *parts)

    @cached_property
    def key(self) -> str:
        """Tells it from other shelves. Its archive has the same key."""
        if self.scope == Scope.USER:
            return f"user:{storage.revision_of(os.fsencode(self.home))[:32]}"
        return f"{self.scope.value}:{self.workspace.pk}"

    def key_of(self, name: str) -> Key:
        """A skill's history stays with it in the archive, and whichever way its file is named."""
        path = f"{'.dsh' if self.scope == Scope.DSH else '.agents'}/skills/{name}/{FILE_NAME}"
        return Key(self.workspace, path, self.key if self.scope == Scope.USER else WORKSPACE)

    @property
    def other_side(self) -> "Shelf":
        """Its archive, or the shelf that this is the archive of."""
        return Shelf(self.workspace, self.scope, self.settings, not self.archived)

    def url_of(self, entry: str) -> str:
        place = self.scope.value + ("-archive" if self.archived else "")
        return reverse("skills:skill", args=[self.workspace.slug, place, entry])

    def file_for(self, name: str) -> Path:
        return markdown_in(self.home, self.folder, name, FILE_NAME)

    def shown(self, path: Path) -> str:
        """A project's file by its place in the project, which holds for every clone."""
        return str(path) if self.scope == Scope.USER else path.relative_to(self.home).as_posix()

    def skills(self, on_trouble: Callable[[str], object] = str) -> list["Skill"]:
        """`on_trouble` hears of each entry that cannot even be looked into."""
        return [skill for entry in self._entries() if (skill := self._read(entry, on_trouble))]

    def find(self, name: str) -> "Skill | None":
        entries = (entry for entry in self._entries() if entry.lower() in (name.lower(), f"{name.lower()}.md"))
        return next(filter(None, map(self._read, sorted(entries, key=lambda entry: entry != name))), None)

    def _entries(self) -> list[str]:
        try:
            return sorted(path.name for path in self.folder.iterdir() if not path.name.startswith("."))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def _read(self, entry: str, on_trouble: Callable[[str], object] = str) -> "Skill | None":
        """`<name>/SKILL.md`, or `<name>.md` if it has front matter."""
        place = self.folder / entry
        if storable(entry) != entry:
            on_trouble(phrase("The name of %(path)s is not UTF-8. Rename it.", path=storable(str(place))))
            return None
        try:
            flat = entry.lower().endswith(".md") and not place.is_dir()
            path = place if flat else _file_in(place)
        except OSError as error:
            on_trouble(phrase("Cannot read %(path)s: %(cause)s.", path=place, cause=error.strerror))
            return None
        if path is None:
            return None
        name, file = entry[:-3] if flat else entry, storage.Snapshot(path, b"", "", storage.ABSENT)
        try:
            file = storage.read(markdown_in(self.home, self.folder, path))
            document = Document.parse(conflicts.require_merged(path, file.text))
        except Refusal as refusal:
            return Skill(self, name, flat, file, Document({}, file.text), message_of(refusal))
        return Skill(self, name, flat, file, document) if document.keys or not flat else None


@dataclass(frozen=True, eq=False)
class Skill:
    shelf: Shelf
    entry: str  # its folder, or its file without .md
    flat: bool
    file: storage.Snapshot
    document: Document
    error: str = ""  # why it could not be read

    @property
    def name(self) -> str:
        return self.entry.partition(REPEAT_MARK)[0] if self.shelf.archived else self.entry

    @property
    def names(self) -> set[str]:
        """Hosts know it by its folder or by its front matter."""
        return {self.name.lower(), self.document.name.lower()} - {""}

    @property
    def key(self) -> Key:
        return self.shelf.key_of(self.name)

    @property
    def owned(self) -> bool:
        return self.document.owned

    @property
    def location(self) -> Path:
        return self.file.path if self.flat else self.shelf.folder / self.entry

    @property
    def modified(self) -> datetime | None:
        try:
            return datetime.fromtimestamp(self.file.path.stat().st_mtime, UTC)
        except OSError:
            return None

    @property
    def url(self) -> str:
        return self.shelf.url_of(self.entry)


def shelf_of(workspace: Workspace, scope: Scope = Scope.PROJECT) -> Shelf:
    return Shelf(workspace, scope, store.load(DistillSettings, workspace))


def shelves_of(workspace: Workspace, settings: DistillSettings, *, with_user: bool = False) -> list[Shelf]:
    """The user's shelf is private unless the workspace writes to it."""
    scopes = [scope for scope in Scope if scope != Scope.USER or with_user or settings.target_root == "user"]
    return [Shelf(workspace, scope, settings) for scope in scopes]


def gather(
    workspaces: Iterable[Workspace], *, with_user: bool, archived: bool = False
) -> tuple[list[Skill], list[str]]:
    """The skills of many workspaces, and why any folder could not be read."""
    skills: list[Skill] = []
    problems: list[str] = []
    seen: set[Path] = set()
    for workspace, settings in store.load_each(DistillSettings, workspaces).items():
        for active in shelves_of(workspace, settings, with_user=with_user):
            shelf = active.other_side if archived else active
            try:
                skills += [] if shelf.folder in seen else shelf.skills(problems.append)
                seen.add(shelf.folder)
            except (Refusal, OSError) as error:
                problems.append(message_of(error))
    return skills, list(dict.fromkeys(problems))


def _file_in(folder: Path) -> Path | None:
    """The SKILL.md of a folder, in whatever letter case it was saved."""
    try:
        names = sorted(path.name for path in folder.iterdir() if path.name.lower() == FILE_NAME.lower())
    except (FileNotFoundError, NotADirectoryError):
        return None
    return folder / names[0] if names and (folder / names[0]).is_file() else None
