"""The view by skill: one pending proposal shows the file that a skill's pending lessons would make.

`proposal.data` holds:
- scope: the shelf that it writes to
- draft: a whole skill as a model wrote it, for its description and, while the file stays the same, its layout
- absorbs: for a merge, {"name", "text"} of the other skill, and "entry" once that is archived
- undone: true once a person has undone it, after which it is never applied automatically
"""

from collections.abc import Iterator, Sequence

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.database import write_transaction
from memoryhub.errors import Conflict, Refusal
from memoryhub.phrases import phrase
from memoryhub.review import decisions
from memoryhub.review.models import Action, Proposal, State
from memoryhub.skills.bodies import is_near_copy
from memoryhub.skills.document import Document
from memoryhub.skills.lessons import files, items, reading
from memoryhub.skills.library.shelves import Scope, Shelf, Skill, gather, shelf_of
from memoryhub.skills.models import Lesson, LessonState, Telling
from memoryhub.skills.schema import DistillSettings
from memoryhub.workspaces.models import Workspace


def proposals_in(workspace: Workspace, state: State) -> QuerySet[Proposal]:
    return Proposal.objects.filter(workspace=workspace, plugin=DistillSettings.name, state=state).order_by("-pk")


def shelf_for(proposal: Proposal) -> Shelf:
    return shelf_of(proposal.workspace, Scope(proposal.data["scope"]))


def open_for(shelf: Shelf, name: str) -> QuerySet[Proposal]:
    pending = proposals_in(shelf.workspace, State.PENDING).exclude(action=Action.MERGE)
    return pending.filter(name=name, data__scope=shelf.scope.value)


def pending_in(shelf: Shelf, name: str) -> list[Lesson]:
    lessons = shelf.workspace.lessons.filter(state=LessonState.PENDING, scope=shelf.scope, skill=name)
    return list(lessons.select_related("replaces").order_by("pk"))


def rebuild(shelf: Shelf, name: str, *, draft: str = "", keep: Proposal | None = None) -> Proposal | None:
    """Bring the skill's proposal up to date with its file and lessons. Returns it, if anything is left to propose."""
    lessons, base, earlier = pending_in(shelf, name), files.text_of(shelf, name), open_for(shelf, name)
    proposal = keep or earlier.first() or _new(shelf, name)
    if draft:
        proposal.data["draft"] = draft
    elif "draft" in proposal.data and (proposal.base != base or (proposal.parts and not lessons)):
        proposal.data["draft"] = _keys_left(proposal.data["draft"], proposal.base, base)
    content = files.with_all(_start(proposal.data.get("draft", ""), base, lessons, shelf), lessons, shelf)
    if not lessons and (not base or content == base):
        earlier.delete()
        return None
    _fill(proposal, lessons, base, content)
    proposal.parts = len(lessons)
    proposal.warnings = [*proposal.warnings, *_near_copies(proposal)]
    with write_transaction():
        _save(proposal, lessons)
        earlier.exclude(pk=proposal.pk).delete()
    return proposal


def is_overtaken(proposal: Proposal) -> bool:
    """Whether the distilled skill's present text keeps it from being approved."""
    if proposal.state != State.PENDING or proposal.action == Action.MERGE:
        return False
    try:
        skill = shelf_for(proposal).find(proposal.name)
    except (Refusal, OSError):  # approving names the cause
        return False
    if skill and obstacle_in(skill):
        return False
    return (skill.file.text if skill else "") not in (proposal.base, proposal.content)


def obstacle_in(skill: Skill) -> str:
    """Why no proposal can be written to it, however up to date, and what helps. Empty if one can."""
    if skill.error:
        path = skill.shelf.shown(skill.file.path)
        return phrase("%(path)s cannot be read. %(cause)s Mend the file, then retry.", path=path, cause=skill.error)
    if not skill.owned:
        return phrase("%(name)s is hand-written, so it is left alone. Hand it over first.", name=skill.name)
    return ""


def renew(proposal: Proposal) -> Proposal | None:
    """It still adds and drops the same lessons, and leaves the rest of the file as it is now."""
    with decisions.locked(proposal):
        if not is_overtaken(proposal):
            raise Conflict(phrase("%(name)s changed meanwhile. Look at it again, then retry.", name=proposal.name))
        reading.sync(proposal.workspace)
        return rebuild(shelf_for(proposal), proposal.name, keep=proposal)


def record(lesson: Lesson, state: State, base: str, content: str, user: User | None) -> None:
    """Keep the decision on one lesson in the view by skill. The last one of a proposal decides that."""
    shelf = shelf_of(lesson.workspace, Scope(lesson.scope))
    proposal = open_for(shelf, lesson.skill).filter(pk=lesson.proposal_id or 0, parts=1).first()
    if proposal is None or (base and "draft" in proposal.data):
        proposal = _new(shelf, lesson.skill)
    _fill(proposal, [lesson], base, content)
    proposal.state, proposal.decided_by, proposal.decided_at = state, user, timezone.now()
    proposal.reason, proposal.parts = lesson.reason, 0
    _save(proposal, [lesson])


def _new(shelf: Shelf, name: str) -> Proposal:
    skill = shelf.find(name)
    return Proposal(
        workspace=shelf.workspace,
        plugin=DistillSettings.name,
        name=name,
        target=shelf.shown(skill.file.path if skill else shelf.file_for(name)),
        data={"scope": shelf.scope.value},
    )


def _keys_left(draft: str, before: str, now: str) -> str:
    """A draft's front matter, less the keys that someone has changed in the file since."""
    document, old, new = Document.parse(draft).with_body(""), Document.parse(before), Document.parse(now)
    for key in list(document.keys) if before and now else ():
        document = document if old.keys.get(key) == new.keys.get(key) else document.with_key(key, None)
    return document.text(portable=False)


def _start(draft: str, base: str, lessons: Sequence[Lesson], shelf: Shelf) -> str:
    """The text to which the lessons are added: the file, or a draft less what is not to be proposed."""
    if not draft:
        return base
    document, old = Document.parse(draft), Document.parse(base)
    if not document.body.strip():
        return old.revised(document.with_body(old.body)).text(portable=shelf.settings.portable) if base else ""
    name = lessons[0].skill if lessons else document.name
    text = (old.revised(document) if base else document.with_key("name", name)).text(portable=shelf.settings.portable)
    wanted = {*items.texts(base), *(lesson.text for lesson in lessons)}
    for unwanted in [each for each in items.texts(text) if each not in wanted]:
        text = files.without_lesson(text, Lesson(workspace=shelf.workspace, text=unwanted))
    present = {*items.texts(text), *(lesson.replaces.text for lesson in lessons if lesson.replaces)}
    for item in items.read(base):
        text = text if item.text in present else items.added(text, item.text, item.heading)
    return text


def _fill(proposal: Proposal, lessons: Sequence[Lesson], base: str, content: str) -> None:
    proposal.action, proposal.base, proposal.content = Action.UPDATE if base else Action.CREATE, base, content
    proposal.summary = Document.parse(content).description
    proposal.made_by = next((lesson.made_by for lesson in reversed(lessons) if lesson.made_by), proposal.made_by)
    proposal.warnings = list(dict.fromkeys(warning for lesson in lessons for warning in lesson.warnings))


def _save(proposal: Proposal, lessons: Sequence[Lesson]) -> None:
    sources = Telling.objects.filter(lesson__in=lessons, workspace=proposal.workspace)
    proposal.support = sources.values("session").distinct().count()
    proposal.save()
    proposal.turns.set(sources.exclude(turn=None).values_list("turn", flat=True))
    proposal.lessons.set(lessons)


def _near_copies(proposal: Proposal) -> Iterator[str]:
    if proposal.action != Action.CREATE or "draft" not in proposal.data:
        return
    draft = Document.parse(proposal.data["draft"])

    def resembles(other: Document) -> bool:
        return is_near_copy(draft.description, other.description, 0.8) or is_near_copy(draft.body, other.body)

    for skill in gather([proposal.workspace], with_user=False)[0]:
        if resembles(skill.document):
            yield phrase("This is a near-copy of the skill %(name)s.", name=skill.name)
    for skill in gather([proposal.workspace], with_user=False, archived=True)[0]:
        if resembles(skill.document):
            yield phrase("This is a near-copy of the archived skill %(name)s.", name=skill.name)
    for other in proposals_in(proposal.workspace, State.PENDING).exclude(name=proposal.name):
        if resembles(Document.parse(other.content)):
            yield phrase("This is a near-copy of the pending proposal %(name)s.", name=other.name)
