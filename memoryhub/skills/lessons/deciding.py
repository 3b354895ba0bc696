"""What people do to lessons. Pages, the API and `autoApply` all come through here."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy

from django.contrib.auth.models import User
from django.utils import timezone

from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, Invalid, TooLarge
from memoryhub.files import conflicts, storage
from memoryhub.phrases import phrase
from memoryhub.review.models import Proposal, State
from memoryhub.skills.document import check_name
from memoryhub.skills.lessons import checks, files, items, proposals, reading
from memoryhub.skills.library.shelves import Scope, shelf_of
from memoryhub.skills.models import Guard, Lesson, LessonState
from memoryhub.skills.sticking import remedies, stale
from memoryhub.store.models import Cause
from memoryhub.text.cleaning import one_line, storable
from memoryhub.workspaces.models import Workspace

LESSON_CHARS = 10_000


def version_of(lesson: Lesson) -> str:
    """Changes with what approving it would do, but not when it is merely said again."""
    return storage.revision_of(f"{lesson.text}\n{lesson.replaces_id}".encode())[:16]


def checked_text(workspace: Workspace, text: str) -> str:
    if len(text) > LESSON_CHARS:
        raise TooLarge(phrase("This is too long: the limit is %(limit)s.", limit=LESSON_CHARS))
    conflicts.refuse_markers(text)  # once it is indented under its bullet, they would pass
    if not (text := items.normal(redactor_for(workspace)(storable(text)))):
        raise Invalid(phrase("text is empty. Write the rule, or reject the lesson."))
    return text


def approve(
    lesson: Lesson,
    user: User | None,
    *,
    text: str | None = None,
    skill: str = "",
    everywhere: bool | None = None,
    version: str = "",
) -> None:
    """Write it into its skill, or into `skill`. With `everywhere`, it is for all the user's projects.

    An approved lesson is reworded or moved in this way too, and a retired one brought back.
    """
    with _deciding(lesson, version):
        if lesson.state == LessonState.REJECTED or (lesson.retires and not lesson.is_open):
            raise _decided(lesson)
        was, rival = copy(lesson), None
        _note_how_filed(lesson)
        if not lesson.retires:
            lesson.text = lesson.text if text is None else checked_text(lesson.workspace, text)
            lesson.user = lesson.user if everywhere is None else user if everywhere else None
            if skill and skill != lesson.skill:
                lesson.skill, lesson.heading, lesson.wording = check_name(skill), "", {}
            rival = _new_rival(lesson, was)
        if rival and was.state != LessonState.APPROVED and not in_force_before(lesson):
            lesson.replaces, rival = rival, None
        old = was if was.state == LessonState.APPROVED else in_force_before(lesson)
        before, after = _write(lesson, old, Cause.APPROVED if user else Cause.AUTOMATIC, user)
        if rival:
            take_out(rival, Cause.APPROVED, user)
        with write_transaction():
            if old and was.state == LessonState.RETIRED:  # an undo must bring back only the one that it replaces now
                lesson.outdated.exclude(approved_at=None).update(outdated_by=old)
            if rival:
                outdate(rival, lesson)
            if was.state == LessonState.APPROVED:
                lesson.save()
                stale.note_present([lesson])
                if lesson.text != was.text:
                    remedies.remedied(lesson)
                return
            mark_approved(lesson, user)
            if not lesson.user_id and before != after:
                proposals.record(lesson, State.APPROVED, before, after, user)


def reject(lesson: Lesson, user: User, reason: str = "", *, version: str = "") -> None:
    with _deciding(lesson, version):
        if not lesson.is_open:
            raise _decided(lesson)
        shelf = files.shelf_with(lesson)
        base = files.text_of(shelf, lesson.skill)
        content = files.with_all(base, [lesson], shelf)
        _note_how_filed(lesson)
        with write_transaction():
            mark_rejected(lesson, user, redactor_for(lesson.workspace)(storable(reason).strip())[:2000])
            proposals.record(lesson, State.REJECTED, base, content, user)


def retire(lesson: Lesson, user: User | None) -> None:
    """Take it out of its skill. Unlike a rejected lesson, it is proposed again if someone says it again."""
    with _deciding(lesson):
        if lesson.state == LessonState.REJECTED:
            raise _decided(lesson)
        if lesson.state == LessonState.APPROVED:
            take_out(lesson, Cause.EDITED, user)
        if lesson.state != LessonState.RETIRED:
            _mark(lesson, LessonState.RETIRED, user)


def undo(lesson: Lesson, user: User) -> None:
    """Take the last decision back. Other lessons of the skill may have been approved since."""
    with _deciding(lesson):
        if lesson.is_open:
            raise Conflict(phrase("“%(name)s” has not been decided, so there is nothing to undo.", name=_name(lesson)))
        if lesson.state == LessonState.RETIRED and lesson.approved_at and not lesson.retires:
            approve(lesson, user)
            return
        replaced = list(lesson.outdated.exclude(approved_at=None).filter(state=LessonState.RETIRED))
        for old in replaced:
            _write(old, None if lesson.retires else lesson, Cause.UNDONE, user)
        if lesson.state == LessonState.APPROVED and not replaced:
            take_out(lesson, Cause.UNDONE, user)
        with write_transaction():
            decided = Proposal.objects.filter(pk=lesson.proposal_id or 0).exclude(state=State.PENDING)
            if not Lesson.objects.filter(proposal=lesson.proposal_id).exclude(pk=lesson.pk).exists():
                decided.delete()
            lesson.proposal = None
            reopen(lesson)


def in_force_before(lesson: Lesson) -> Lesson | None:
    """The approved lesson that approving this one takes out."""
    old = lesson.replaces
    return old if old and old.state == LessonState.APPROVED and old.user_id in (None, lesson.user_id) else None


def take_out(lesson: Lesson, cause: Cause, user: User | None) -> None:
    files.change(files.shelf_with(lesson), lesson.skill, lambda text: files.without_lesson(text, lesson), cause, user)


def mark_approved(lesson: Lesson, user: User | None) -> None:
    lesson.approved_at, lesson.outdated_by = lesson.approved_at or timezone.now(), None
    _mark(lesson, LessonState.RETIRED if lesson.retires else LessonState.APPROVED, user)
    stale.note_present([lesson])
    if (old := lesson.replaces) and (old.is_open or in_force_before(lesson)):
        outdate(old, lesson)


def mark_rejected(lesson: Lesson, user: User | None, reason: str) -> None:
    """What it had pushed out of the inbox comes back."""
    lesson.reason = reason
    _mark(lesson, LessonState.REJECTED, user)
    lesson.outdated.filter(state=LessonState.RETIRED, approved_at=None).update(state=LessonState.PENDING)


def outdate(old: Lesson, newer: Lesson) -> None:
    old.outdated_by = newer
    _mark(old, LessonState.RETIRED, None)


def reopen(lesson: Lesson) -> None:
    """Back in the inbox as it was proposed, and what it replaced back in force."""
    lesson.outdated.filter(state=LessonState.PENDING).update(state=LessonState.RETIRED)
    replaced = lesson.outdated.filter(state=LessonState.RETIRED).exclude(approved_at=None)
    replaced.update(state=LessonState.APPROVED, outdated_by=None)
    lesson.state, lesson.text, lesson.held = LessonState.PENDING, lesson.proposed or lesson.text, True
    lesson.reason = ""
    for name, value in lesson.evidence.pop("filed", {}).items():
        setattr(lesson, name, value)
    if lesson.replaces and lesson.replaces.user_id:
        lesson.replaces = None
    lesson.user = lesson.decided_by = lesson.decided_at = lesson.approved_at = lesson.outdated_by = None
    lesson.save()
    Guard.objects.filter(lesson=lesson).pause()


def rebuild_around(workspace: Workspace, lessons: list[Lesson]) -> None:
    """The proposals of the skills that these lessons, or those that they bear on, belong to."""
    related = [*lessons, *Lesson.objects.filter(outdated_by__in=lessons), *(each.replaces for each in lessons)]
    rebuild(workspace, {(each.scope, each.skill) for each in related if each})


def rebuild(workspace: Workspace, skills: set[tuple[str, str]]) -> None:
    """The proposals of these skills, each a scope and a name."""
    for scope, name in sorted(skills):
        proposals.rebuild(shelf_of(workspace, Scope(scope)), name)


@contextmanager
def _deciding(lesson: Lesson, version: str = "") -> Iterator[None]:
    with files.holding(lesson.workspace):
        reading.sync(lesson.workspace, [lesson.user_id] if lesson.user_id else [])
        lesson.refresh_from_db()
        if version and version != version_of(lesson):
            raise Conflict(phrase("%(name)s changed meanwhile. Look at it again, then retry.", name=_name(lesson)))
        was = copy(lesson)
        yield
        rebuild_around(lesson.workspace, [was, lesson])


def _note_how_filed(lesson: Lesson) -> None:
    """For `reopen`."""
    if lesson.is_open and lesson.proposed:
        filed = {name: getattr(lesson, name) for name in ("state", "skill", "heading", "wording")}
        lesson.evidence = lesson.evidence | {"filed": filed}


def _new_rival(lesson: Lesson, was: Lesson) -> Lesson | None:
    """An approved lesson that it has come to contradict: by an edit, a move or a return, or while it waited."""
    is_same = (lesson.text, lesson.user_id) == (was.text, was.user_id)
    if is_same and (was.state == LessonState.APPROVED or in_force_before(lesson)):
        return None
    beside = Lesson.objects if lesson.user_id else lesson.workspace.lessons
    approved = beside.filter(user=lesson.user_id, state=LessonState.APPROVED).exclude(pk=lesson.pk)
    rivals = (each for each in approved if checks.contradicts(each.text, lesson.text))
    return next((each for each in rivals if each != in_force_before(lesson)), None)


def _write(lesson: Lesson, old: Lesson | None, cause: Cause, user: User | None) -> tuple[str, str]:
    """Put `lesson` where `old` stands or, if that is another file, add it first so that a failure loses nothing."""
    shelf = files.shelf_with(lesson)
    in_place = old if old and files.place_of(old) == files.place_of(lesson) else None
    texts = files.change(
        shelf, lesson.skill, lambda text: files.with_lesson(text, lesson, shelf, in_place), cause, user
    )
    if old and not in_place:
        take_out(old, cause, user)
    return texts


def _mark(lesson: Lesson, state: LessonState, user: User | None) -> None:
    lesson.state, lesson.decided_by, lesson.decided_at = state, user, timezone.now()
    lesson.save()
    if state != LessonState.APPROVED:
        Guard.objects.filter(lesson=lesson).pause()


def _decided(lesson: Lesson) -> Conflict:
    return Conflict(phrase("“%(name)s” has been decided already. Undo that first.", name=_name(lesson)))


def _name(lesson: Lesson) -> str:
    return one_line(lesson.text, 60)
