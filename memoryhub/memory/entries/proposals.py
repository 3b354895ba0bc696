"""What this plugin puts in the review inbox, and how that is applied and undone."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from memoryhub.config import store
from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict, Invalid, Refusal
from memoryhub.files import storage
from memoryhub.files.storage import Snapshot
from memoryhub.journal.models import Turn
from memoryhub.memory.entries import candidates
from memoryhub.memory.entries.resemblance import Likeness, is_start_of, says
from memoryhub.memory.folder import MEMORY, PLACE, Folder, held
from memoryhub.memory.formats import entries, lifecycle
from memoryhub.memory.formats.entries import Entry, fingerprint
from memoryhub.memory.formats.lifecycle import Draft
from memoryhub.memory.formats.markers import MAX_REASON_CHARS
from memoryhub.memory.pipelines import condensing
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.review import decisions
from memoryhub.review.models import Action, Proposal, State
from memoryhub.store import versions
from memoryhub.store.models import Cause
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces.models import Workspace

_TARGET = "/".join((*PLACE, MEMORY))
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)]) +")
_REASON = "Approved in the review inbox"


@dataclass(frozen=True)
class Offer:
    """A new entry, and where it came from."""

    draft: Draft
    sessions: Sequence[str] = ()
    turns: Sequence[Turn] = ()
    made_by: str = ""


def propose_entry(workspace: Workspace, new: Offer, likeness: Likeness, *, correctable: bool) -> bool:
    """A correction of the entry that `new` resembles or, where that cannot be corrected, an entry beside it.

    Returns whether it now waits, which it does not if the same change to the same text was rejected.
    """
    old, redact = likeness.entry, redactor_for(workspace)
    earlier = Proposal.objects.filter(workspace=workspace, plugin=MemorySettings.name, data__text=fingerprint(old.text))
    for twin in earlier.exclude(state=State.APPROVED).filter(action__in=(Action.CREATE, Action.CORRECT)):
        if any(says(alone, new.draft.title, new.draft.body) for alone in entries.parse(twin.data["alone"]).entries):
            return twin.state == State.PENDING
    corrected = _corrected(old, new.draft, likeness) if correctable and old.heading_line is not None else None
    draft = corrected or new.draft
    proposal = Proposal(
        workspace=workspace,
        plugin=MemorySettings.name,
        action=Action.CORRECT if corrected else Action.CREATE,
        name=redact(draft.title),
        content=redact(entries.render(draft.title, draft.body, draft.metadata)),
        base=redact(entries.render(old.title, old.body, old.metadata)) if corrected else "",
        target=_TARGET,
        made_by=new.made_by,
        data={
            "text": fingerprint(old.text),
            "sessions": list(new.sessions),
            "alone": entries.render(new.draft.title, new.draft.body, new.draft.metadata),
        },
    )
    if corrected:
        proposal.warnings = [phrase("It resembles this entry but differs. Approving keeps the old text as history.")]
    elif old.is_current:
        proposal.warnings = [phrase("It resembles “%(title)s”, which stays as it is.", title=redact(old.title))]
    else:
        proposal.warnings = [phrase("It resembles “%(title)s”, which was withdrawn.", title=redact(old.title))]
    with transaction.atomic():
        proposal.save()
        proposal.turns.set(new.turns)
    return True


def propose_retraction(workspace: Workspace, entry: Entry, reason: str, session: str) -> Proposal:
    """It may be an earlier one: what was rejected is not asked again while the entry stays the same."""
    redact, text = redactor_for(workspace), fingerprint(entry.text)
    about = {"workspace": workspace, "plugin": MemorySettings.name, "action": Action.RETRACT}
    with decisions.holding(workspace.pk, MemorySettings.name):
        earlier = Proposal.objects.filter(data__text=text, **about).exclude(state=State.APPROVED).first()
        return earlier or Proposal.objects.create(
            name=redact(entry.title)[: lifecycle.MAX_TITLE_CHARS],
            summary=one_line(redact(reason), MAX_REASON_CHARS),
            base=redact(entries.render(entry.title, entry.body, entry.metadata)),
            target=_TARGET,
            made_by="agent",
            data={"text": text, "sessions": [session] if session else []},
            **about,
        )


def propose_compaction(workspace: Workspace, file: Snapshot, result: condensing.Condensed, made_by: str) -> Proposal:
    redact = redactor_for(workspace)
    proposal = Proposal(
        workspace=workspace,
        plugin=MemorySettings.name,
        action=Action.COMPACT,
        name=MEMORY,
        content=redact(result.text),
        base=redact(file.text),
        base_revision=file.revision,
        target=_TARGET,
        made_by=made_by,
        data={"length": len(file.text), "text": fingerprint(file.text), "masked": redact(file.text) != file.text},
    )
    edited(proposal)
    proposal.save()
    return proposal


def keep_both(proposal: Proposal) -> None:
    """For a likeness that is no correction: the new entry is then added beside the old one."""
    with decisions.locked(proposal):
        if (proposal.state, proposal.action) != (State.PENDING, Action.CORRECT):
            raise Conflict(phrase("Only a correction that is still pending can be turned into a separate entry."))
        proposal.action, proposal.content, proposal.base = Action.CREATE, proposal.data["alone"], ""
        proposal.warnings = []
        edited(proposal)
        proposal.save()


def edited(proposal: Proposal) -> None:
    if proposal.is_personal:
        return
    if proposal.action == Action.RETRACT:
        raise Invalid(phrase("A retraction has no text to edit. To change the entry, correct it on its own page."))
    if proposal.action != Action.COMPACT:
        proposal.name = _draft_in(proposal).title
        return
    if not condensing.keeps_history(proposal.base, proposal.content):
        raise Invalid(phrase("An entry's id is missing or doubled."))
    lost = condensing.lost_between(proposal.base, proposal.content)
    masked: list[str] = [phrase("The file holds secrets, which this masks.")] if proposal.data["masked"] else []
    proposal.warnings = [condensing.lost_anchors(lost), *masked] if lost else masked


def apply(proposal: Proposal, user: User | None) -> None:
    if proposal.is_personal:
        candidates.apply(proposal, user)
        return
    folder = Folder(proposal.workspace)
    with held(folder.path(MEMORY)) as file:
        if file.revision == proposal.data.get("after"):
            return
        compacts = proposal.action == Action.COMPACT
        text = _compacted(proposal, file.text) if compacts else _with_entry(proposal, file.text)
        if compacts:
            today = store.load(MemorySettings, proposal.workspace).day_of(timezone.now())
            proposal.data["backup"] = folder.back_up(file, today)
        # Saved first, so that after a crash the next try knows its own work.
        before = versions.keep(folder.key(file.path), file.text, Cause.FOUND)
        proposal.data |= {"before": before.pk, "after": storage.revision_of(file.encode(text))}
        proposal.save(update_fields=["data"])
        folder.write(file, text, Cause.APPROVED if user else Cause.AUTOMATIC, user=user, proposal=proposal.pk)


def undo(proposal: Proposal, user: User) -> None:
    if proposal.is_personal:
        candidates.undo(proposal, user)
        return
    folder = Folder(proposal.workspace)
    with held(folder.path(MEMORY)) as file:
        text = _text_before(proposal, folder, file)
        if text is None or (file.revision != proposal.data["after"] and file.text != text):
            raise Conflict(phrase("MEMORY.md has changed since. Retract or restore the entry on its own page."))
        folder.write(file, text, Cause.UNDONE, user=user, proposal=proposal.pk)
    del proposal.data["after"]


def _text_before(proposal: Proposal, folder: Folder, file: Snapshot) -> str | None:
    """A backup comes first: it has the secrets that a compaction masked, and approvals by 0.1.0 have nothing else."""
    if (name := proposal.data.get("backup")) and (backup := storage.read(folder.path(*name.split("/")))).exists:
        return backup.text
    version = versions.of(folder.key(file.path)).filter(pk=proposal.data.get("before", 0)).first()
    return versions.unmasked(version, file.text) if version else None


def _corrected(old: Entry, new: Draft, likeness: Likeness) -> Draft | None:
    """In an entry that lists many facts, only the one that is in question gives way."""
    if likeness.passage is None:
        return replace(new, metadata=new.metadata.correcting(old.metadata))
    start, end = likeness.passage.span
    if old.body.startswith("|", start):  # prose cannot stand in for a table's row
        return None
    bullet = _BULLET.match(old.body, start)
    fact = new.body
    labelled = fact if is_start_of(fact, new.title) else f"**{new.title}**: {fact}"
    title = new.title if start == 0 and is_start_of(old.body, old.title) else old.title  # or it would keep the old fact
    if bullet:
        fact = bullet[0] + textwrap.indent(labelled, " " * len(bullet[0])).lstrip()
    try:
        return lifecycle.draft(title, old.body[:start] + fact + old.body[end:], old.metadata)
    except Refusal:
        return None


def _draft_in(proposal: Proposal) -> Draft:
    found = entries.parse(proposal.content).entries
    if len(found) != 1 or found[0].heading_line is None:
        raise Invalid(phrase("Keep this to one entry: a ## heading, then its body."))
    try:
        return lifecycle.draft(found[0].title, found[0].body, found[0].metadata)
    except Refusal as refusal:
        raise Invalid(message_of(refusal)) from None


def _with_entry(proposal: Proposal, text: str) -> str:
    now = timezone.now()
    if proposal.action == Action.CREATE:
        return lifecycle.add(text, _draft_in(proposal), _REASON, now).text
    # Forgetting masks the entry and the proposal's copy of it alike.
    known = {proposal.data["text"], *(fingerprint(entry.text) for entry in entries.parse(proposal.base).entries)}
    unchanged = (entry for entry in entries.parse(text).current if fingerprint(entry.text) in known)
    if (old := next(unchanged, None)) is None:
        name = one_line(proposal.name, 80)
        raise Conflict(phrase("The entry “%(name)s” changed meanwhile. Reject this, and correct it there.", name=name))
    if proposal.action == Action.RETRACT:
        return lifecycle.retract(text, old.key, proposal.summary or _REASON, now).text
    return lifecycle.correct(text, old.key, _draft_in(proposal), _REASON, now).text


def _compacted(proposal: Proposal, text: str) -> str:
    """Entries that were appended since it was proposed are kept."""
    then, since = text[: proposal.data["length"]], text[proposal.data["length"] :].lstrip("\n")
    if fingerprint(then) != proposal.data["text"] or (since and not since.startswith(("## ", "<!--"))):
        raise Conflict(phrase("%(name)s changed meanwhile. Reject this, and ask for a new one.", name=MEMORY))
    return entries.append(proposal.content, since) if since else proposal.content
