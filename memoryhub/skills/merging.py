"""Proposing that two overlapping skills become one. It needs no model."""

import re

from memoryhub.errors import Invalid
from memoryhub.phrases import phrase
from memoryhub.review.models import Action, Proposal, State
from memoryhub.skills.bodies import missing_from
from memoryhub.skills.document import Document, check_text
from memoryhub.skills.lessons.proposals import proposals_in
from memoryhub.skills.library.changes import require_editable
from memoryhub.skills.library.shelves import Skill
from memoryhub.skills.library.supporting import all_files_of
from memoryhub.skills.schema import DistillSettings
from memoryhub.skills.statements import statements, without_rules

_TITLE = re.compile(r"\A\s*# .*")


def propose_merge(keeper: Skill, other: Skill) -> Proposal:
    """`keeper` gains what only `other` says, and `other` is archived, once the proposal is approved."""
    require_editable(keeper)
    require_editable(other)
    shelf = keeper.shelf
    if other.shelf != shelf or other.entry == keeper.entry:
        raise Invalid(phrase("Choose another skill from the same folder."))
    content = _merged(keeper.document, other.document).text(portable=shelf.settings.portable)
    data = {"scope": shelf.scope.value, "absorbs": {"name": other.name, "text": other.file.text}}
    same = proposals_in(shelf.workspace, State.PENDING).filter(action=Action.MERGE, base=keeper.file.text)
    if twin := next((proposal for proposal in same if proposal.data["absorbs"] == data["absorbs"]), None):
        return twin
    proposal = Proposal(
        workspace=shelf.workspace,
        plugin=DistillSettings.name,
        action=Action.MERGE,
        name=keeper.name,
        summary=check_text(content).description,
        content=content,
        base=keeper.file.text,
        target=shelf.shown(keeper.file.path),
        support=0,
        data=data,
    )
    taken = {file.name for file in all_files_of(keeper)}
    proposal.warnings = [
        phrase(
            "%(file)s of %(name)s cannot be carried over, and stays in the archive.", file=file.name, name=other.name
        )
        for file in all_files_of(other)
        if keeper.flat or file.name in taken
    ]
    proposal.save()
    return proposal


def _merged(keeper: Document, other: Document) -> Document:
    missing = set(missing_from(keeper.body, other.body))
    if not missing:
        return keeper
    rest = without_rules(_TITLE.sub("", other.body), set(statements(other.body)) - missing)
    return keeper.with_body(f"{keeper.body.rstrip()}\n\n## {other.name}\n\n{rest.strip()}")
