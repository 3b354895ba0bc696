"""Making a proposal's change again on top of a skill that has changed since."""

from memoryhub.errors import Conflict, Refusal
from memoryhub.phrases import phrase
from memoryhub.review import decisions
from memoryhub.review.models import Action, Proposal, State
from memoryhub.skills.bodies import extended
from memoryhub.skills.evidence.assessment import assess, body_of, shelf_for
from memoryhub.skills.library.shelves import Skill
from memoryhub.skills.statements import statements, without_rules


def overtaking(proposal: Proposal) -> Skill | None:
    """The distilled skill whose present text keeps a pending create or update from being approved."""
    if proposal.state != State.PENDING or proposal.action == Action.MERGE:
        return None
    try:
        skill = shelf_for(proposal).find(proposal.name)
    except (Refusal, OSError):  # approving names the cause
        return None
    return skill if skill and skill.owned and skill.file.text not in (proposal.base, proposal.content) else None


def renew(proposal: Proposal) -> None:
    """It still adds and drops the same rules, and leaves the rest of the file as it is now."""
    with decisions.locked(proposal):
        if (skill := overtaking(proposal)) is None:
            raise Conflict(phrase("%(name)s changed meanwhile. Look at it again, then retry.", name=proposal.name))
        proposed = body_of(proposal.content)
        before = set(statements(body_of(proposal.base)))
        kept = without_rules(skill.document.body, before - set(statements(proposed)))
        document = skill.document.with_body(extended(kept, without_rules(proposed, before)))
        proposal.action, proposal.base, proposal.summary = Action.UPDATE, skill.file.text, document.description
        proposal.content = document.text(portable=skill.shelf.settings.portable)
        assess(proposal, [])
        proposal.save()
