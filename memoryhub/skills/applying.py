"""What approving, editing and undoing a skill proposal do.

Files are compared by their text, so a change of line ends by git is no conflict.
"""

from django.contrib.auth.models import User

from memoryhub.errors import Conflict, Invalid
from memoryhub.files import storage
from memoryhub.phrases import phrase
from memoryhub.review.models import Action, Proposal, State
from memoryhub.skills.document import Document, check_name, check_text, with_ownership
from memoryhub.skills.lessons import deciding, items, proposals, reading
from memoryhub.skills.lessons.filing import revises
from memoryhub.skills.lessons.proposals import obstacle_in, shelf_for
from memoryhub.skills.library import changes
from memoryhub.skills.library.shelves import Shelf, Skill
from memoryhub.skills.library.supporting import all_files_of
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.store import writes
from memoryhub.store.models import Cause, Source


def apply(proposal: Proposal, user: User | None) -> None:
    shelf = shelf_for(proposal)
    with changes.changing(shelf):
        skill = shelf.find(proposal.name)
        if skill is None and _empties(proposal):
            return
        done = skill is not None and skill.file.text == proposal.content
        if skill and skill.error:
            raise Conflict(obstacle_in(skill))
        if proposal.action == Action.CREATE and skill and not done:
            raise Conflict(
                phrase("A skill named %(name)s exists by now. Rename this one, or reject it.", name=proposal.name)
            )
        if proposal.action != Action.CREATE and not done:
            is_merge = proposal.action == Action.MERGE
            _unchanged(shelf, proposal.name, proposal.base, _merge_anew() if is_merge else _bring_up_to_date())
        absorbed = _absorbed(proposal, shelf, done)
        if absorbed and skill:
            _adopt_files(absorbed, skill)
        file = skill.file if skill else storage.read(shelf.file_for(proposal.name))
        cause = Cause.APPROVED if user else Cause.AUTOMATIC
        turns = [] if done else proposal.turns.values_list("pk", "session__key")
        sources = [Source(workspace=proposal.workspace, turn_id=pk, session=session) for pk, session in turns]
        key = shelf.key_of(proposal.name)
        writes.write(key, file, proposal.content, cause, sources, user=user, proposal=proposal.pk)
        if absorbed:
            proposal.data["absorbs"]["entry"] = changes.archive(absorbed)
        if _empties(proposal) and (emptied := shelf.find(proposal.name)):
            changes.remove(emptied)


def undo(proposal: Proposal, user: User) -> None:
    shelf = shelf_for(proposal)
    with changes.changing(shelf):
        if _empties(proposal) and not shelf.find(proposal.name):
            key, file = shelf.key_of(proposal.name), storage.read(shelf.file_for(proposal.name))
            writes.write(key, file, proposal.content, Cause.UNDONE, user=user, proposal=proposal.pk)
        advice = phrase("Make the change on the skill's own page instead.")
        skill = _unchanged(shelf, proposal.name, proposal.content, advice)
        entry = proposal.data.get("absorbs", {}).pop("entry", "")
        if entry and (absorbed := shelf.other_side.find(entry)):
            changes.bring_back(absorbed)
        if proposal.action == Action.CREATE:
            changes.remove(skill)
        else:
            writes.write(skill.key, skill.file, proposal.base, Cause.UNDONE, user=user, proposal=proposal.pk)
    proposal.data["undone"] = True


def edited(proposal: Proposal) -> None:
    shelf = shelf_for(proposal)
    portable = shelf.settings.portable
    if not Document.parse(proposal.content).keys:
        proposal.content = Document.new(proposal.name, proposal.summary, proposal.content).text(portable=portable)
    document = check_text(proposal.content)
    if proposal.action == Action.CREATE:
        proposal.name = check_name(document.name)
        proposal.target = shelf.shown(shelf.file_for(proposal.name))
    elif document.name not in (proposal.name, Document.parse(proposal.base).name):
        raise Invalid(phrase("The name must stay %(name)s.", name=proposal.name))
    proposal.content, proposal.summary = with_ownership(proposal.content, True, portable=portable), document.description


def decided(proposal: Proposal) -> None:
    """Its lessons follow it."""
    lessons = list(proposal.lessons.select_related("replaces").order_by("pk"))
    if proposal.state == State.APPROVED:
        _follow_content(proposal, lessons)
    for lesson in lessons:
        if proposal.state == State.REJECTED:
            deciding.mark_rejected(lesson, proposal.decided_by, proposal.reason)
        elif proposal.state == State.PENDING:
            lesson.skill = proposal.name
            deciding.reopen(lesson)
    reading.sync(proposal.workspace)
    if proposal.state == State.PENDING and lessons:
        proposals.rebuild(shelf_for(proposal), proposal.name, keep=proposal)
    deciding.rebuild_around(proposal.workspace, lessons)


def _follow_content(proposal: Proposal, lessons: list[Lesson]) -> None:
    """A lesson that was reworded before approval is approved, and one that was edited out is rejected."""
    written, user = items.texts(proposal.content), proposal.decided_by
    known = {*items.texts(proposal.base), *(lesson.text for lesson in lessons)}
    fresh = [text for text in written if text not in known]
    for lesson in lessons:
        if not lesson.retires and lesson.text not in written:
            lesson.text = next((text for text in fresh if revises(text, lesson.text)), lesson.text)
            fresh = [text for text in fresh if text != lesson.text]
        if (lesson.text in written) == lesson.retires:
            deciding.mark_rejected(lesson, user, "")
            continue
        lesson.skill, old = proposal.name, lesson.replaces
        if old and old.state == LessonState.APPROVED and (old.scope, old.skill) != (lesson.scope, lesson.skill):
            deciding.take_out(old, Cause.APPROVED, user)
        deciding.mark_approved(lesson, user)


def _empties(proposal: Proposal) -> bool:
    """A skill goes with its last item."""
    return bool(items.read(proposal.base)) and not items.read(proposal.content)


def _unchanged(shelf: Shelf, name: str, text: str, advice: str) -> Skill:
    skill = shelf.find(name)
    if skill and (cause := obstacle_in(skill)):
        raise Conflict(cause)
    if skill is None:
        raise Conflict(phrase("%(name)s was archived or removed meanwhile. %(advice)s", name=name, advice=advice))
    if skill.file.text != text:
        raise Conflict(phrase("%(name)s changed meanwhile, so it is left alone. %(advice)s", name=name, advice=advice))
    return skill


def _bring_up_to_date() -> str:
    return phrase("Press “Bring it up to date” on the proposal, and read it again.")


def _merge_anew() -> str:
    return phrase("Reject this, and propose the merge again.")


def _absorbed(proposal: Proposal, shelf: Shelf, done: bool) -> Skill | None:
    other = proposal.data.get("absorbs")
    if not other or (done and not shelf.find(other["name"])):
        return None
    return _unchanged(shelf, other["name"], other["text"], _merge_anew())


def _adopt_files(absorbed: Skill, keeper: Skill) -> None:
    """Copy the supporting files whose names are free. All of them also stay with the archived skill."""
    changes.require_copyable(absorbed)
    for file in [] if keeper.flat else all_files_of(absorbed):
        if not (keeper.location / file.name).exists():
            file.copy_into(keeper.location)
