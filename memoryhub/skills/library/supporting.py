"""The other files of a skill, such as references/ and scripts/."""

import os
import shutil
import stat
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from memoryhub.errors import TooLarge, Unavailable
from memoryhub.files import storage
from memoryhub.files.paths import inside
from memoryhub.limits import MEGABYTE
from memoryhub.phrases import phrase
from memoryhub.skills.library.shelves import Skill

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


def files_of(skill: Skill) -> list[SupportingFile]:
    """Regular files only: links are never followed. Stops just past MAX_FILES."""
    # A skill that is a link to the project's root does not bring the whole project with it.
    if skill.flat or not skill.file.exists or skill.shelf.folder.is_relative_to(skill.location.resolve()):
        return []
    paths = (Path(folder, name) for folder, _, names in os.walk(skill.location) for name in names)
    files = []
    for path in islice(
        (path for path in paths if path.name != skill.file.path.name or path.parent != skill.location), MAX_FILES + 1
    ):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and not path.name.endswith(storage.TEMP_SUFFIX):
            name = path.relative_to(skill.location).as_posix()
            files.append(SupportingFile(name, path, status.st_size, bool(status.st_mode & stat.S_IXUSR)))
    return sorted(files, key=lambda file: file.name)


def all_files_of(skill: Skill) -> list[SupportingFile]:
    """For a copy, which must be whole or not happen."""
    files = files_of(skill)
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
