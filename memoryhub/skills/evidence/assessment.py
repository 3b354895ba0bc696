"""A proposal's evidence and warnings.

`proposal.data` holds:
- scope: the shelf that it writes to
- rules: for each rule that it adds, {"text", "origin", "turns"}; with no origin, the turns that were under review
- commands: for each command in it, {"text", "status", "turn"}
- resembles: the name of the skill, if a create became this update
- absorbs: for a merge, {"name", "text"} of the other skill, and "entry" once that is archived
- undone: true once a person has undone it, after which it is never applied automatically
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from memoryhub.journal.models import Turn
from memoryhub.phrases import phrase
from memoryhub.review.models import Action, Proposal, State
from memoryhub.skills.bodies import is_near_copy, missing_from
from memoryhub.skills.document import Document
from memoryhub.skills.evidence.commands import Status, Words, commands_in, matches, steps, unmarked_commands
from memoryhub.skills.evidence.journal import check_command, exchanges_of
from memoryhub.skills.evidence.support import AnalysedTurn, Origin, support_for
from memoryhub.skills.library.shelves import Scope, Shelf, gather, shelf_of
from memoryhub.skills.schema import DistillSettings
from memoryhub.skills.statements import statements
from memoryhub.text.cleaning import one_line
from memoryhub.text.likeness import same
from memoryhub.workspaces.models import Workspace

CHECKED_COMMANDS = 100
UNBACKED_TURNS = 10


def proposals_in(workspace: Workspace, state: State) -> QuerySet[Proposal]:
    return Proposal.objects.filter(workspace=workspace, plugin=DistillSettings.name, state=state).order_by("-pk")


def shelf_for(proposal: Proposal) -> Shelf:
    return shelf_of(proposal.workspace, Scope(proposal.data["scope"]))


def body_of(text: str) -> str:
    return Document.parse(text).body


def rules_of(proposal: Proposal) -> list[str]:
    return [rule["text"] for rule in proposal.data.get("rules", [])]


def added_rules(body: str, base: str) -> list[str]:
    known = set(statements(base))
    return [rule for rule in dict.fromkeys(statements(body)) if rule not in known]


def assess(proposal: Proposal, turns: Sequence[Turn]) -> set[int]:
    """Add what `turns` show to the evidence and renew the warnings, without saving. Returns the turns that back it."""
    body = body_of(proposal.content)
    added = [] if proposal.action == Action.MERGE else added_rules(body, body_of(proposal.base))
    backing = add_evidence(proposal, added, turns)
    ran = [call.command.strip() for exchange in exchanges_of(turns) for call in exchange.calls]
    earlier = {command["text"]: command for command in proposal.data.get("commands", [])}
    commands = _commands(body, [*earlier, *ran, *_guessed_commands(proposal)])
    ran_steps = {step for command in ran for step in steps(command)}
    proposal.data["commands"] = [
        _verdict(proposal.workspace, command, earlier.get(command), ran_steps)
        for command in commands[:CHECKED_COMMANDS]
    ]
    warnings = [
        *_from_evidence(proposal),
        *_dropped(proposal, body),
        *_near_copies(proposal, body),
        *_rejected(proposal),
    ]
    if len(commands) > CHECKED_COMMANDS:
        warnings.append(phrase("Only the first %(limit)s commands were checked.", limit=CHECKED_COMMANDS))
    proposal.warnings = warnings
    return backing


def add_evidence(proposal: Proposal, rules: list[str], turns: Sequence[Turn]) -> set[int]:
    analysed = [AnalysedTurn(exchange) for exchange in exchanges_of(turns, with_output=bool(proposal.made_by))]
    earlier = {rule["text"]: rule for rule in proposal.data.get("rules", [])}
    proposal.data["rules"] = [_evidence(rule, earlier.get(rule), analysed) for rule in rules]
    return {turn for rule in proposal.data["rules"] for turn in rule["turns"]}


def _commands(body: str, known: list[str]) -> list[str]:
    """Those marked as code, and those of `known` that the prose repeats word for word."""
    marked = commands_in(body)
    repeated = [text for text in dict.fromkeys(known) if " " in text and text in body and text not in marked]
    return marked + [text for text in repeated if steps(text) and not any(text in command for command in marked)]


def _guessed_commands(proposal: Proposal) -> list[str]:
    """Prose does not say where a command ends, so what a person stated is not put in doubt on a guess."""
    unstated = (rule["text"] for rule in proposal.data["rules"] if rule["origin"] != Origin.USER)
    return [command for text in unstated for command in unmarked_commands(text)]


def _verdict(workspace: Workspace, command: str, earlier: dict[str, Any] | None, ran: set[Words]) -> dict[str, Any]:
    """The journal is searched again only if the new turns could change the answer."""
    if earlier and not any(matches(step, other) for step in steps(command) for other in ran):
        return earlier
    status, turn = check_command(workspace, command)
    return {"text": command, "status": status.value, "turn": turn}


def _evidence(rule: str, earlier: dict[str, Any] | None, analysed: list[AnalysedTurn]) -> dict[str, Any]:
    """The most trusted origin wins, and equally good evidence adds up."""
    support = support_for(rule, analysed, quotes_only=bool(earlier and earlier["origin"] == Origin.USER))
    found = {"text": rule, "origin": support.origin.value, "turns": support.turns}
    if support.origin == Origin.NONE:
        return earlier or found | {"turns": [each.id for each in analysed[-UNBACKED_TURNS:]]}
    if earlier and earlier["origin"] == support.origin:
        return found | {"turns": sorted({*earlier["turns"], *support.turns})}
    return min(earlier or found, found, key=lambda evidence: list(Origin).index(Origin(evidence["origin"])))


def _from_evidence(proposal: Proposal) -> Iterator[str]:
    for command in proposal.data["commands"]:
        if command["status"] == Status.FAILED:
            yield phrase("The command “%(command)s” failed every time it ran.", command=command["text"])
        elif command["status"] == Status.UNSEEN:
            yield phrase("The command “%(command)s” was never seen in the journal.", command=command["text"])
    for rule in proposal.data["rules"]:
        if rule["origin"] == Origin.TOOL_OUTPUT:
            yield phrase("This comes only from tool output, not from a person: %(rule)s", rule=rule["text"])


def _dropped(proposal: Proposal, body: str) -> Iterator[str]:
    for text in (proposal.base, proposal.data.get("absorbs", {}).get("text", "")):
        for rule in missing_from(body, body_of(text)):
            yield phrase("The update would drop this rule: %(rule)s", rule=rule)


def _near_copies(proposal: Proposal, body: str) -> Iterator[str]:
    if name := proposal.data.get("resembles"):
        yield phrase("This was proposed as new, but resembles the skill %(name)s, so it became an update.", name=name)
    if proposal.action != Action.CREATE:
        return
    description = Document.parse(proposal.content).description

    def resembles(other: Document) -> bool:
        # Skills made without a model share their stock descriptions.
        same_purpose = proposal.made_by and is_near_copy(description, other.description, 0.8)
        return bool(same_purpose) or is_near_copy(body, other.body)

    for skill in gather([proposal.workspace], with_user=False)[0]:
        if resembles(skill.document):
            yield phrase("This is a near-copy of the skill %(name)s.", name=skill.name)
    for skill in gather([proposal.workspace], with_user=False, archived=True)[0]:
        if resembles(skill.document):
            yield phrase("This is a near-copy of the archived skill %(name)s.", name=skill.name)
    for other in proposals_in(proposal.workspace, State.PENDING).exclude(pk=proposal.pk):
        if resembles(Document.parse(other.content)):
            yield phrase("This is a near-copy of the pending proposal %(name)s.", name=other.name)


def _rejected(proposal: Proposal) -> Iterator[str]:
    rules = rules_of(proposal)
    for other in proposals_in(proposal.workspace, State.REJECTED).exclude(pk=proposal.pk):
        refused = rules_of(other)
        repeats = any(same(rule, old) for rule in rules for old in refused)
        if repeats or (proposal.made_by and is_near_copy("\n".join(rules), "\n".join(refused))):
            reason = one_line(other.reason, 200) or "—"
            yield phrase(
                "Part of this was rejected in %(name)s. The reason: %(reason)s", name=other.name, reason=reason
            )
