"""From a reviewer's findings to proposals: nothing twice, nothing rejected, update before create."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count

from memoryhub.database import write_transaction
from memoryhub.errors import Conflict
from memoryhub.journal.models import Turn
from memoryhub.phrases import phrase
from memoryhub.review import decisions
from memoryhub.review.models import Action, Proposal, State
from memoryhub.skills.bodies import combined, extended, missing_from, with_rules
from memoryhub.skills.document import Document
from memoryhub.skills.evidence.assessment import (
    UNBACKED_TURNS,
    add_evidence,
    added_rules,
    assess,
    body_of,
    proposals_in,
    rules_of,
)
from memoryhub.skills.library.shelves import Scope, Shelf, Skill, gather
from memoryhub.skills.rules.finder import is_chinese
from memoryhub.skills.rules.kinds import Kind, kind_of
from memoryhub.skills.schema import DistillSettings
from memoryhub.skills.statements import statements
from memoryhub.text.likeness import same
from memoryhub.workspaces.models import Workspace

FULL_CHARS = 12_000  # a skill of quoted rules that is this long gets a sequel
_RULES_AT_ONCE = 50


class _DecidedMeanwhile(Exception):
    pass


def with_filer(workspace: Workspace, settings: DistillSettings, file: Callable[["Filer"], str]) -> str:
    """File findings, and again from a fresh filer if someone decides a proposal just as it is added to."""
    while True:
        with suppress(_DecidedMeanwhile):
            return file(Filer(workspace, settings))


class Filer:
    """A workspace's skills and open proposals at one moment. Hold the workspace's lock while using it."""

    def __init__(self, workspace: Workspace, settings: DistillSettings) -> None:
        self.workspace, self.settings = workspace, settings
        self.shelf = Shelf(workspace, Scope(settings.target_root), settings)
        pending = list(proposals_in(workspace, State.PENDING))  # first, so that one decided just now is still seen
        self.rejected = list(proposals_in(workspace, State.REJECTED))
        self.skills, _unreadable = gather([workspace], with_user=False)
        self.pending = list(filter(self._is_open, pending))

    def skill(self, name: str) -> Skill | None:
        named = [skill for skill in self.skills if name in skill.names]
        return min(named, key=lambda skill: (skill.shelf.folder != self.shelf.folder, skill.name != name), default=None)

    def proposal(self, name: str) -> Proposal | None:
        return next((proposal for proposal in self.pending if proposal.name == name), None)

    def can_update(self, skill: Skill) -> bool:
        return self.settings.allow_update and skill.owned and skill.shelf.folder == self.shelf.folder

    def file_rules(self, rules: Sequence[str], turns: Sequence[Turn]) -> str:
        """File rules that the user stated in `turns`. Returns what came of it."""
        settled = [rule for proposal in self.rejected for rule in rules_of(proposal)]
        for skill in [*self.skills, *self.shelf.other_side.skills()]:
            settled += statements(skill.document.body)
        waiting = [(rule, proposal) for proposal in self.pending for rule in rules_of(proposal)]
        backed: dict[str, Proposal] = {}
        by_kind: dict[Kind, list[str]] = defaultdict(list)
        for rule in rules:
            if twin := next((proposal for other, proposal in waiting if same(rule, other)), None):
                backed[twin.name] = twin
            elif not any(same(rule, other) for other in settled):
                by_kind[kind_of(rule)].append(rule)
                settled.append(rule)
        self._back_approved(rules, turns)
        names = [
            self._add_rules(kind, added[start : start + _RULES_AT_ONCE], turns)
            for kind, added in by_kind.items()
            for start in range(0, len(added), _RULES_AT_ONCE)
        ]
        names += [self._amend(twin, None, turns) for name, twin in backed.items() if name not in names]
        if not names:
            return phrase("Its rules are in the library already, or were rejected before.")
        return phrase("Proposed: %(names)s.", names=", ".join(dict.fromkeys(names)))

    def file_draft(self, action: str, draft: Document, turns: Sequence[Turn], model: str) -> str:
        """File a model's create or update. Returns what came of it."""
        skill = self.skill(draft.name)
        twin = self.proposal(skill.name if skill else draft.name)
        if refusal := self._refusal(action, draft, skill, twin):
            return refusal
        twin = twin or (None if skill else self._covering(draft))
        if twin:
            name = self._amend(twin, draft, turns, model)
        elif skill:
            body = draft.body if action == Action.UPDATE else extended(skill.document.body, draft.body)
            resembles = {} if action == Action.UPDATE else {"resembles": skill.name}
            name = self._propose(skill.document.revised(draft).with_body(body), skill, turns, model, **resembles)
        else:
            name = self._propose(draft, None, turns, model)
        return phrase("Proposed: %(names)s.", names=name)

    def _back_approved(self, rules: Sequence[str], turns: Sequence[Turn]) -> None:
        """A rule that is said again must outlive the forgetting of the session that first said it."""
        for proposal in proposals_in(self.workspace, State.APPROVED).defer("content", "base"):
            if any(same(rule, other) for rule in rules for other in rules_of(proposal)):
                with decisions.locked(proposal):
                    self._link(proposal, add_evidence(proposal, rules_of(proposal), turns), turns)

    def _refusal(self, action: str, draft: Document, skill: Skill | None, twin: Proposal | None) -> str:
        name = draft.name
        if not self.settings.allow_update and (skill or action == Action.UPDATE):
            return phrase("Skipped a change to %(name)s, because updates are switched off.", name=name)
        if skill and not self.can_update(skill):
            return phrase("Skipped a change to %(name)s, which distillation does not own.", name=name)
        if action == Action.UPDATE and not (skill or twin):
            return phrase("Skipped an update to %(name)s, which does not exist.", name=name)
        base = skill.document.body if skill else ""
        added = added_rules(draft.body, base)
        is_same = (
            statements(draft.body) == statements(base) and skill and draft.description == skill.document.description
        )
        if skill and (is_same if action == Action.UPDATE else not missing_from(base, draft.body)):
            return phrase("%(name)s says this already.", name=name)
        refused = with_rules("", [rule for proposal in self.rejected for rule in rules_of(proposal)])
        repeated = any(body_of(proposal.content).strip() == draft.body.strip() for proposal in self.rejected)
        if repeated or (added and not missing_from(refused, with_rules("", added))):
            return phrase("Skipped %(name)s, which was rejected before.", name=name)
        return ""

    def _covering(self, draft: Document) -> Proposal | None:
        return next((other for other in self.pending if not missing_from(body_of(other.content), draft.body)), None)

    def _is_open(self, proposal: Proposal) -> bool:
        """Whether more can be added to it: one whose file has changed since can no longer be approved."""
        if proposal.action == Action.MERGE or proposal.data["scope"] != self.shelf.scope:
            return False
        skill = self.skill(proposal.name)
        return proposal.base == (skill.file.text if skill else "")

    def _add_rules(self, kind: Kind, rules: list[str], turns: Sequence[Turn]) -> str:
        names = (kind.name if number == 1 else f"{kind.name}-{number}" for number in count(1))
        name = next(filter(self._has_room, names))
        if twin := self.proposal(name):
            return self._amend(twin, rules, turns)
        if skill := self.skill(name):
            return self._propose(skill.document.with_body(with_rules(skill.document.body, rules)), skill, turns)
        wording = kind.chinese if 2 * sum(map(is_chinese, rules)) > len(rules) else kind.english
        return self._propose(
            Document.new(name, wording.description, with_rules(f"# {wording.title}", rules)), None, turns
        )

    def _has_room(self, name: str) -> bool:
        skill, twin = self.skill(name), self.proposal(name)
        text = twin.content if twin else skill.file.text if skill else ""
        return len(text) < FULL_CHARS and (skill is None or (self.can_update(skill) and skill.name == name))

    def _propose(
        self, document: Document, skill: Skill | None, turns: Sequence[Turn], model: str = "", **data: str
    ) -> str:
        proposal = Proposal(
            workspace=self.workspace,
            plugin=DistillSettings.name,
            action=Action.UPDATE if skill else Action.CREATE,
            name=skill.name if skill else document.name,
            base=skill.file.text if skill else "",
            target=self.shelf.shown(skill.file.path if skill else self.shelf.file_for(document.name)),
            made_by=model,
            data={"scope": self.shelf.scope.value, **data},
        )
        self._save(proposal, document, turns)
        return self._offer(proposal)

    def _amend(
        self, proposal: Proposal, more: Document | list[str] | None, turns: Sequence[Turn], model: str = ""
    ) -> str:
        """Add a draft, rules or just evidence to a pending proposal."""
        with decisions.locked(proposal):
            if proposal.state != State.PENDING:
                raise _DecidedMeanwhile
            document = Document.parse(proposal.content)
            if isinstance(more, Document) and missing_from(document.body, more.body):
                join = extended if proposal.base else combined
                document, proposal.made_by = document.with_body(join(document.body, more.body)), model
            elif isinstance(more, list):
                document = document.with_body(with_rules(document.body, more))
            self._save(proposal, document, turns)
        return self._offer(proposal)

    def _save(self, proposal: Proposal, document: Document, turns: Sequence[Turn]) -> None:
        proposal.content, proposal.summary = document.text(portable=self.settings.portable), document.description
        self._link(proposal, assess(proposal, turns), turns)

    def _link(self, proposal: Proposal, backing: set[int], turns: Sequence[Turn]) -> None:
        sources = [turn for turn in turns if turn.pk in backing] or turns[-UNBACKED_TURNS:]
        with write_transaction():
            proposal.save()
            proposal.turns.add(*sources)
            proposal.support = proposal.turns.values("session").distinct().count()
            proposal.save(update_fields=["support"])

    def _offer(self, proposal: Proposal) -> str:
        if self.settings.auto_apply and not proposal.warnings and not proposal.data.get("undone"):
            with suppress(Conflict):  # it stays in the inbox, where approving it says why
                decisions.approve(proposal, None)
        return proposal.name
