"""The other files of a skill, such as references/ and scripts/."""

import os
import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from memoryhub.errors import TooLarge, Unavailable
from memoryhub.files import storage
from memoryhub.files.paths import inside
from memoryhub.limits import MEGABYTE
from memoryhub.phrases import phrase
from memoryhub.skills.library.shelves import Skill
from memoryhub.text.cleaning import storable

MAX_FILES = 500
MAX_BYTES = 20 * MEGABYTE


@dataclass(frozen=True)
class SupportingFile:
    name: str  # relative, with forward slashes
    path: Path
    size: int
    executable: bool

    def read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise Unavailable(
                phrase("Cannot read %(path)s: %(cause)s.", path=self.path, cause=error.strerror)
            ) from None

    def copy_into(self, folder: Path) -> None:
        target = inside(folder, self.name)
        storage.replace(target, self.read())
        if self.executable:
            shutil.copymode(self.path, target)


def files_of(skill: Skill, on_trouble: Callable[[str], object] = str) -> list[SupportingFile]:
    """Regular files only: links are never followed. Stops just past MAX_FILES. `on_trouble` hears what is left out."""

    def unreadable(error: OSError) -> None:
        on_trouble(phrase("Cannot read %(path)s: %(cause)s.", path=storable(error.filename), cause=error.strerror))

    # A skill that is a link to the project's root does not bring the whole project with it.
    if skill.flat or not skill.file.exists or skill.shelf.folder.is_relative_to(skill.location.resolve()):
        return []
    paths = (Path(folder, name) for folder, _, names in os.walk(skill.location, onerror=unreadable) for name in names)
    paths = (path for path in paths if ".git" not in map(str.lower, path.relative_to(skill.location).parts))
    files = []
    for path in islice(
        (path for path in paths if path.name != skill.file.path.name or path.parent != skill.location), MAX_FILES + 1
    ):
        name = path.relative_to(skill.location).as_posix()
        try:
            if storable(name) != name:
                on_trouble(phrase("The name of %(path)s is not UTF-8. Rename it.", path=storable(str(path))))
            elif "\\" in name:
                on_trouble(phrase("The name of %(path)s holds a backslash. Rename it.", path=path))
            elif stat.S_ISREG((status := path.lstat()).st_mode) and not name.endswith(storage.TEMP_SUFFIX):
                path.open("rb").close()
                files.append(SupportingFile(name, path, status.st_size, bool(status.st_mode & stat.S_IXUSR)))
        except FileNotFoundError:
            continue
        except OSError as error:
            unreadable(error)
    return sorted(files, key=lambda file: file.name)


def all_files_of(skill: Skill) -> list[SupportingFile]:
    """For a copy, which must be whole or not happen."""
    troubles: list[str] = []
    files = files_of(skill, troubles.append)
    if troubles:
        raise Unavailable(troubles[0])
    if len(files) > MAX_FILES or sum(file.size for file in files) > MAX_BYTES:
        raise TooLarge(
            phrase(
                "%(name)s has more than %(files)s supporting files or %(size)s MB of them. Move some out.",
                name=skill.name,
                files=MAX_FILES,
                size=MAX_BYTES // MEGABYTE,
            )
        )
    return files
