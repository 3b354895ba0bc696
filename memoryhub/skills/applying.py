"""What approving, editing and undoing a skill proposal do.

Files are compared by their text, so a change of line ends by git is no conflict.
"""

from django.contrib.auth.models import User

from memoryhub.errors import Conflict, Invalid
from memoryhub.files import storage
from memoryhub.phrases import phrase
from memoryhub.review.models import Action, Proposal
from memoryhub.skills.document import Document, check_name, check_text, with_ownership
from memoryhub.skills.evidence.assessment import assess, shelf_for
from memoryhub.skills.library import changes
from memoryhub.skills.library.shelves import Shelf, Skill
from memoryhub.skills.library.supporting import all_files_of
from memoryhub.store import writes
from memoryhub.store.models import Cause, Source

_REASSESSED_TURNS = 50


def apply(proposal: Proposal, user: User | None) -> None:
    shelf = shelf_for(proposal)
    with changes.changing(shelf):
        skill = shelf.find(proposal.name)
        done = skill is not None and skill.file.text == proposal.content
        if proposal.action == Action.CREATE and skill and not done:
            raise Conflict(
                phrase("A skill named %(name)s exists by now. Rename this one, or reject it.", name=proposal.name)
            )
        if proposal.action != Action.CREATE and not done:
            _unchanged(shelf, proposal.name, proposal.base)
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


def undo(proposal: Proposal, user: User) -> None:
    shelf = shelf_for(proposal)
    with changes.changing(shelf):
        skill = _unchanged(shelf, proposal.name, proposal.content)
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
    assess(proposal, list(proposal.turns.order_by("-pk")[:_REASSESSED_TURNS]))


def _unchanged(shelf: Shelf, name: str, text: str) -> Skill:
    skill = shelf.find(name)
    if skill is None or not skill.owned or skill.file.text != text:
        raise Conflict(
            phrase(
                "%(name)s changed meanwhile, so it is left alone. Bring the proposal up to date in the inbox, "
                "or change the skill on its own page.",
                name=name,
            )
        )
    return skill


def _absorbed(proposal: Proposal, shelf: Shelf, done: bool) -> Skill | None:
    other = proposal.data.get("absorbs")
    if not other or (done and not shelf.find(other["name"])):
        return None
    return _unchanged(shelf, other["name"], other["text"])


def _adopt_files(absorbed: Skill, keeper: Skill) -> None:
    """Copy the supporting files whose names are free. All of them also stay with the archived skill."""
    changes.require_copyable(absorbed)
    for file in [] if keeper.flat else all_files_of(absorbed):
        if not (keeper.location / file.name).exists():
            file.copy_into(keeper.location)
