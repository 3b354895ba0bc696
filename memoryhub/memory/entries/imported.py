"""Facts from another program's memory, or from a folder that has gone. Each waits in the inbox."""

import re
from collections.abc import Iterator, Sequence

from django.utils import timezone

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Refusal
from memoryhub.memory.entries import candidates, editing, resemblance
from memoryhub.memory.folder import COLD, MEMORY, PINNED, PLACE, Folder
from memoryhub.memory.formats import entries, lifecycle
from memoryhub.memory.formats.markers import Metadata
from memoryhub.memory.models import Trace
from memoryhub.memory.schema import MemorySettings
from memoryhub.notes import Note
from memoryhub.phrases import phrase
from memoryhub.review.models import Action, Proposal
from memoryhub.store import versions
from memoryhub.text.cleaning import cut_middle, one_line
from memoryhub.workspaces.models import Workspace

_MOST_LOST = 200
_PIN_START = re.compile(r"\A- (?:\[[\d-]+] )?")
_HEADING = re.compile(r"^(```.*?^```)|^ {0,3}#{1,2}(?=\s)", re.MULTILINE | re.DOTALL)


def propose_notes(caller: Caller, workspace: Workspace, notes: Sequence[Note]) -> int:
    settings, redact = store.load(MemorySettings, workspace), redactor_for(workspace)
    if not settings.enabled:
        return 0
    waiting, count = len(candidates.waiting(caller.user)), 0
    for note in (each for each in notes if each.kind != "rule"):
        text = redact(note.text).replace("<!--", "<! --")
        if note.kind == "profile" and len(one_line(text)) <= editing.MAX_LINE_CHARS:
            editing.propose_candidate(workspace, caller.user, text)
        else:
            title = one_line(redact(note.title) or text, 80).replace("<!--", "<! --")
            count += _propose(workspace, _draft(title, text, Metadata((), settings.day_of(timezone.now()))))
    return count + len(candidates.waiting(caller.user)) - waiting


def propose_lost(workspace: Workspace) -> None:
    """Offer again what was saved into a deleted checkout. We cannot know of hand edits there, so a person decides."""
    folder = Folder(workspace)
    texts = {name: folder.read(name).text for name in (MEMORY, PINNED, COLD)}
    present, titles = "\n".join(texts.values()), {entry.title for entry in entries.parse(texts[MEMORY]).entries}
    for draft, session in list(_saved(folder))[-_MOST_LOST:]:
        if draft.body not in present and draft.title not in titles:
            _propose(workspace, draft, session)


def _saved(folder: Folder) -> Iterator[tuple[lifecycle.Draft, str]]:
    """The last version has every correction and retraction. What was only added since has its trace."""
    last = versions.of(folder.key(folder.path(MEMORY))).first()
    for entry in entries.parse(last.text).current if last else ():
        if entry.heading_line is not None and entry.body:
            yield _draft(one_line(entry.title, 80), entry.body, entry.metadata), ""
    traces = Trace.objects.filter(workspace=folder.workspace, proposed=False).order_by("pk")
    for trace in traces.filter(kind__in=[Trace.Kind.ENTRY, Trace.Kind.PIN]):
        if (is_pin := trace.kind == Trace.Kind.PIN) or not last or trace.created_at > last.created_at:
            text = _PIN_START.sub("", trace.text) if is_pin else trace.text
            yield _draft(trace.title or one_line(text, 80), text, Metadata((), trace.day)), trace.session


def _draft(title: str, text: str, metadata: Metadata) -> lifecycle.Draft:
    """A whole file becomes the body of one entry."""
    body = cut_middle(_HEADING.sub(lambda match: match[1] or "###", text), lifecycle.MAX_BODY_CHARS)
    try:
        return lifecycle.draft(title, body, metadata)
    except Refusal:  # a fence that never closes
        quoted = "\n".join(f"> {line}" for line in body.splitlines())
        return lifecycle.draft(title, quoted[: lifecycle.MAX_BODY_CHARS], metadata)


def _propose(workspace: Workspace, draft: lifecycle.Draft, session: str = "") -> bool:
    mark, known = entries.fingerprint(draft.text), entries.parse(Folder(workspace).read(MEMORY).text)
    earlier = Proposal.objects.filter(workspace=workspace, plugin=MemorySettings.name, data__imported=mark)
    if earlier.exists() or resemblance.repeated(draft.title, draft.body, known.entries):
        return False
    proposal = Proposal(
        workspace=workspace,
        plugin=MemorySettings.name,
        action=Action.CREATE,
        name=draft.title,
        content=entries.render(draft.title, draft.body, draft.metadata),
        target="/".join((*PLACE, MEMORY)),
        made_by="import",
        data={"imported": mark, "sessions": [session] if session else []},
    )
    if rival := resemblance.contradicted(draft.body, known.current):
        title = redactor_for(workspace)(rival.entry.title)
        proposal.warnings = [phrase("It resembles “%(title)s”, which stays as it is.", title=title)]
    proposal.save()
    return True
