"""Which lessons are in force. The files say, and the rows follow them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from django.db.models import Q
from django.utils import timezone

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.skills.lessons import files, items
from memoryhub.skills.library.shelves import Scope, Shelf
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.schema import DistillSettings
from memoryhub.text.cleaning import storable
from memoryhub.text.likeness import Relation, compare, same
from memoryhub.workspaces.models import Workspace

_REWORDED_AT_ONCE = 50


@dataclass
class _Reading:
    """What one shelf holds, as lessons that are not saved yet."""

    in_force: list[Lesson] = field(default_factory=list)
    changed: list[Lesson] = field(default_factory=list)


def in_force(caller: Caller, workspace: Workspace, *, with_twins: bool = False) -> list[Lesson]:
    """The workspace's lessons and the caller's own, most told first. It writes nothing and takes no lock.

    An item that was added by hand just now has no id yet. `with_twins` keeps an own lesson that the project has too.
    """
    found = [lesson for shelf in _shelves(workspace) for lesson in _read(shelf).in_force]
    own = _read(files.personal_shelf(workspace, caller.user.pk)).in_force
    # Where both speak of one thing, the project's word holds.
    beside = {Relation.UNRELATED, Relation.SAME} if with_twins else {Relation.UNRELATED}
    found += [each for each in own if all(compare(each.text, it.text) in beside for it in found)]
    return sorted(found, key=lambda lesson: -lesson.told)


def sync(workspace: Workspace, users: Iterable[int] = ()) -> None:
    """Save what hand edits have done to the lessons of the workspace, and to those of `users` for all projects."""
    for shelf in [*_shelves(workspace), *(files.personal_shelf(workspace, user) for user in users)]:
        if _read(shelf).changed:
            with files.holding(workspace), storage.locked(shelf.folder):
                changed = _read(shelf).changed
                with write_transaction():
                    for lesson in changed:
                        lesson.save()


def sync_for(caller: Caller, workspaces: Iterable[Workspace]) -> None:
    for index, workspace in enumerate(workspaces):
        sync(workspace, [] if index else [caller.user.pk])


def _shelves(workspace: Workspace) -> Iterator[Shelf]:
    """The user's shelf is private unless the workspace writes, or wrote, to it."""
    settings = store.load(DistillSettings, workspace)
    for scope in Scope:
        if scope != Scope.USER or settings.target_root == "user" or workspace.lessons.filter(scope=scope).exists():
            yield Shelf(workspace, scope, settings)


def _read(shelf: Shelf) -> _Reading:
    """What cannot be read is neither in force nor retired."""
    reading = _Reading()
    with suppress(Refusal, OSError):
        skills = shelf.skills()
        owner = getattr(shelf, "owner", None)
        theirs = Q(user=owner) if owner else Q(workspace=shelf.workspace, scope=shelf.scope, user=None)
        rows = Lesson.objects.filter(theirs, retires=False).exclude(state=LessonState.MAYBE).counted()
        unreadable = {skill.name for skill in skills if skill.error}
        known = [row for row in rows if row.skill not in unreadable]
        present = [(skill.name, item) for skill in skills if skill.owned for item in items.read(skill.file.text)]
        # A guess that stands in a file was approved by hand, or by a process that died before it could note that.
        if unknown := {item.text for _name, item in present} - {row.text for row in known}:
            guesses = Lesson.objects.filter(theirs, retires=False, state=LessonState.MAYBE).counted()
            known += [row for row in guesses if row.text in unknown]
        _match(reading, shelf, present, known)
    return reading


def _match(reading: _Reading, shelf: Shelf, present: list[tuple[str, items.Item]], known: list[Lesson]) -> None:
    now = timezone.now()
    approved = {(row.skill, row.text): row for row in known if row.state == LessonState.APPROVED}
    strange = [(name, item) for name, item in present if (name, item.text) not in approved]
    redact = redactor_for(shelf.workspace) if strange else str
    held = {(name, item.text): item for name, item in present if (name, item.text) in approved}
    held |= {(name, redact(storable(item.text))): item for name, item in strange}
    gone = [
        row
        for row in known
        if row.state == LessonState.APPROVED
        and ((row.skill, row.text) not in held or approved[row.skill, row.text] is not row)
    ]
    # What comes back, as with another git branch, or moves to another skill, is the lesson that it was.
    earlier = {row.text: row for row in [*(row for row in known if row.state != LessonState.APPROVED), *gone]}
    for (name, text), item in held.items():
        if (lesson := approved.get((name, text))) is None:
            reworded = (row for row in gone[:_REWORDED_AT_ONCE] if row.skill == name and same(row.text, text))
            lesson = earlier.get(text) or next(reworded, None)
            if lesson is None or lesson.state == LessonState.REJECTED:
                lesson = Lesson(workspace=shelf.workspace, scope=shelf.scope, user_id=getattr(shelf, "owner", None))
            earlier.pop(lesson.text, None)
            gone = [row for row in gone if row is not lesson]
            lesson.skill, lesson.text, lesson.heading = name, text, redact(storable(item.heading))
            lesson.state, lesson.outdated_by, lesson.decided_at = LessonState.APPROVED, None, now
            lesson.approved_at = lesson.approved_at or now
            reading.changed.append(lesson)
        reading.in_force.append(lesson)
    for lesson in gone:
        lesson.state, lesson.decided_by, lesson.decided_at = LessonState.RETIRED, None, now
        reading.changed.append(lesson)
