"""The file that holds a lesson, and what the lesson does to its text."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings as site
from django.contrib.auth.models import User
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict
from memoryhub.files import storage
from memoryhub.phrases import phrase
from memoryhub.review import decisions
from memoryhub.skills.document import Document, check_text
from memoryhub.skills.lessons import items
from memoryhub.skills.lessons.kinds import wording_for
from memoryhub.skills.library import changes
from memoryhub.skills.library.shelves import FILE_NAME, Scope, Shelf, shelf_of
from memoryhub.skills.models import Lesson
from memoryhub.skills.schema import DistillSettings
from memoryhub.store import personal, writes
from memoryhub.store.models import DATA, Cause, Key
from memoryhub.workspaces.models import Workspace

PERSONAL = "lessons"  # in the data folder


@dataclass(frozen=True)
class PersonalShelf(Shelf):
    """A user's lessons for all projects. No agent looks here: they come with the context."""

    owner: int = 0

    @cached_property
    def home(self) -> Path:
        return Path(site.DATA_DIR) / PERSONAL

    @cached_property
    def folder(self) -> Path:
        return self.home / str(self.owner)

    def key_of(self, name: str) -> Key:
        return Key(None, f"{PERSONAL}/{self.owner}/{name}/{FILE_NAME}", DATA)


def personal_shelf(workspace: Workspace, owner: int) -> Shelf:
    return PersonalShelf(workspace, Scope.PROJECT, DistillSettings(), owner=owner)


@receiver(pre_delete, sender=User)
def _remove_personal_shelf(instance: User, **_: Any) -> None:
    personal.remove(Path(site.DATA_DIR, PERSONAL, str(instance.pk)))


def shelf_with(lesson: Lesson) -> Shelf:
    if lesson.user_id:
        return personal_shelf(lesson.workspace, lesson.user_id)
    return shelf_of(lesson.workspace, Scope(lesson.scope))


def place_of(lesson: Lesson) -> tuple[int | str, str]:
    """Equal for the lessons of one file."""
    return lesson.user_id or lesson.scope, lesson.skill


def holding(workspace: Workspace) -> AbstractContextManager[None]:
    """Whoever changes a workspace's lessons holds this."""
    return decisions.holding(workspace.pk, DistillSettings.name)


def item_of(text: str, lesson: Lesson) -> items.Item | None:
    """A row never holds a secret that someone wrote into the file, so its item may differ by that."""
    present = items.read(text)
    exact = next((item for item in present if item.text == lesson.text), None)
    if exact or "[" not in lesson.text:
        return exact
    redact = redactor_for(lesson.workspace)
    return next((item for item in present if redact(item.text) == lesson.text), None)


def with_lesson(text: str, lesson: Lesson, shelf: Shelf, instead_of: Lesson | None = None) -> str:
    """`text` once the lesson is approved. An empty text becomes a new skill."""
    old = item_of(text, instead_of) if instead_of else None
    if lesson.retires or item_of(text, lesson):
        return items.removed(text, old) if old and (lesson.retires or old.text != lesson.text) else text
    if old:
        return items.replaced(text, old, lesson.text)
    return items.added(text or _new_skill(lesson, shelf), lesson.text, lesson.heading)


def without_lesson(text: str, lesson: Lesson) -> str:
    item = item_of(text, lesson)
    return items.removed(text, item) if item else text


def with_all(text: str, lessons: Iterable[Lesson], shelf: Shelf) -> str:
    for lesson in lessons:
        text = with_lesson(text, lesson, shelf, lesson.replaces)
    return text


def text_of(shelf: Shelf, name: str) -> str:
    skill = shelf.find(name)
    return skill.file.text if skill and skill.owned else ""


def change(shelf: Shelf, name: str, edit: Callable[[str], str], cause: Cause, user: User | None) -> tuple[str, str]:
    """Returns the text before and after. A skill goes with its last item."""
    with _changing(shelf):
        skill = shelf.find(name)
        if skill and not skill.owned:
            raise Conflict(
                skill.error or phrase("%(name)s is hand-written, so it is left alone. Choose another skill.", name=name)
            )
        file = skill.file if skill else storage.read(shelf.file_for(name))
        text = edit(file.text)
        if text != file.text:
            if is_kept := bool(items.read(text)):
                check_text(text)
            writes.write(shelf.key_of(name), file, text, cause, user=user)
            if not is_kept and (emptied := shelf.find(name)):
                changes.remove(emptied)
    return file.text, text


@contextmanager
def _changing(shelf: Shelf) -> Iterator[None]:
    with storage.locked(shelf.folder) if isinstance(shelf, PersonalShelf) else changes.changing(shelf):
        yield


def _new_skill(lesson: Lesson, shelf: Shelf) -> str:
    stock, own = wording_for(lesson.skill, lesson.text), lesson.wording
    document = Document.new(
        lesson.skill,
        own.get("description") or stock.description,
        f"# {own.get('title') or stock.title}",
        own.get("whenToUse", ""),
    )
    return document.text(portable=shelf.settings.portable)
