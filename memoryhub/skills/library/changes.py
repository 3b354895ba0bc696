"""Every change to a skill's files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from django.contrib.auth.models import User
from django.db.models import QuerySet

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict, Forbidden, Invalid, Unavailable
from memoryhub.files import storage
from memoryhub.files.paths import inside
from memoryhub.phrases import phrase
from memoryhub.skills.document import check_text, with_ownership
from memoryhub.skills.library import mirror, sharing
from memoryhub.skills.library.shelves import REPEAT_MARK, Shelf, Skill
from memoryhub.skills.library.supporting import all_files_of
from memoryhub.store import versions, writes
from memoryhub.store.models import Cause, Version


@contextmanager
def changing(shelf: Shelf) -> Iterator[None]:
    """Hold a shelf, and bring its copies for Claude Code up to date afterwards."""
    active = shelf.other_side if shelf.archived else shelf
    with storage.locked(active.folder):
        yield
    mirror.refresh(active)


def versions_of(shelf: Shelf, name: str) -> QuerySet[Version]:
    return versions.of(shelf.key_of(name))


def own_versions_of(skill: Skill) -> QuerySet[Version]:
    """Namesakes in the archive share one history, in which each one's part ends with its own text."""
    history = versions_of(skill.shelf, skill.name)

    def end_of(each: Skill) -> int | None:
        return history.filter(text=versions.masked(each.key, each.file.text)).values_list("pk", flat=True).first()

    archive = skill.shelf if skill.shelf.archived else skill.shelf.other_side
    ends = [end for other in archive.skills() if other.name == skill.name and (end := end_of(other))]
    own = end_of(skill)
    return history.filter(pk__gt=max((end for end in ends if own is None or end < own), default=0))


def remove(skill: Skill) -> None:
    """Remove the SKILL.md, and its folder if nothing else is in it."""
    storage.remove(skill.file.path, expected=skill.file.revision)
    with suppress(OSError):
        skill.location.rmdir()


def edit(skill: Skill, text: str, revision: str, user: User) -> None:
    require_editable(skill)
    if revision != skill.file.revision:
        raise Conflict(phrase("%(name)s changed meanwhile. Look at it again, then retry.", name=skill.name))
    text = redactor_for(skill.shelf.workspace)(text)
    if check_text(text).name != skill.document.name:
        raise Invalid(phrase("The name must stay %(name)s.", name=skill.document.name))
    _save_owned(skill, text, Cause.EDITED, user)


def restore(skill: Skill, version: Version, user: User) -> None:
    require_editable(skill)
    _save_owned(skill, versions.unmasked(version, skill.file.text), Cause.RESTORED, user)


def set_owned(skill: Skill, owned: bool, user: User) -> None:
    """Hand a skill over to distillation, or take it back."""
    _require_readable(skill)
    check_text(skill.file.text)
    text = with_ownership(skill.file.text, owned, portable=skill.shelf.settings.portable)
    with changing(skill.shelf):
        writes.write(skill.key, skill.file, text, Cause.HANDED_OVER if owned else Cause.TAKEN_BACK, user=user)


def archive(skill: Skill) -> str:
    """Move it, with all its files, to where no agent looks. Returns its entry there."""
    require_editable(skill)
    archive = skill.shelf.other_side
    with changing(skill.shelf):
        entries = (skill.name if number == 1 else f"{skill.name}{REPEAT_MARK}{number}" for number in count(1))
        entry = next(entry for entry in entries if not _is_taken(archive, entry))
        move(skill, archive, entry)
        versions.keep(skill.key, skill.file.text, Cause.FOUND)
    return entry


def bring_back(skill: Skill) -> None:
    shelf = skill.shelf.other_side
    if not skill.shelf.archived:
        raise Conflict(phrase("%(name)s is not archived.", name=skill.name))
    with changing(shelf):
        move(skill, shelf, skill.name)


def move(skill: Skill, shelf: Shelf, entry: str) -> None:
    target = _free_place(shelf, entry, flat=skill.flat)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        skill.location.rename(target)
    except OSError as error:
        raise Unavailable(phrase("Cannot write %(path)s: %(cause)s.", path=target, cause=error.strerror)) from None


def copy(skill: Skill, shelf: Shelf, user: User) -> None:
    require_copyable(skill)
    files = all_files_of(skill)
    with changing(shelf):
        folder = _free_place(shelf, skill.name, flat=False)
        for file in files:
            file.copy_into(folder)
        empty = storage.read(shelf.file_for(skill.name))
        writes.write(
            shelf.key_of(skill.name), empty, skill.file.text, Cause.COPIED, user=user, copied_from=skill.shelf.workspace
        )


def require_editable(skill: Skill) -> None:
    _require_readable(skill)
    if not skill.owned:
        raise Forbidden(phrase("%(name)s is hand-written, so it is left alone. Hand it over first.", name=skill.name))
    if skill.shelf.archived:
        raise Conflict(phrase("%(name)s is archived. Bring it back first.", name=skill.name))


def require_copyable(skill: Skill) -> None:
    if cause := sharing.obstacle(skill):
        raise Invalid(cause)


def _require_readable(skill: Skill) -> None:
    if skill.error:
        raise Invalid(skill.error)


def _save_owned(skill: Skill, text: str, cause: Cause, user: User) -> None:
    text = with_ownership(text, True, portable=skill.shelf.settings.portable)
    with changing(skill.shelf):
        writes.write(skill.key, skill.file, text, cause, user=user)


def _is_taken(shelf: Shelf, entry: str) -> bool:
    place = shelf.folder / entry
    return place.is_symlink() or place.exists() or shelf.find(entry) is not None


def _free_place(shelf: Shelf, entry: str, *, flat: bool) -> Path:
    if _is_taken(shelf, entry):
        raise Conflict(phrase("%(path)s exists already, and is left alone.", path=shelf.folder / entry))
    return inside(shelf.folder, f"{entry}.md" if flat else entry)
