"""A chunk of a daily log becomes at most three entries."""

from collections import Counter
from datetime import date
from functools import partial

from django.utils import timezone
from django.utils.translation import gettext_noop

from memoryhub.errors import Conflict, Refusal
from memoryhub.memory.entries import editing
from memoryhub.memory.entries.editing import Fate
from memoryhub.memory.entries.proposals import Offer
from memoryhub.memory.folder import MEMORY, Folder, held
from memoryhub.memory.formats import entries, lines
from memoryhub.memory.formats.lifecycle import Draft
from memoryhub.memory.models import Trace
from memoryhub.memory.pipelines import activity, asking, cursors, instructions, replies
from memoryhub.memory.pipelines.chunks import Chunk
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.text.cleaning import one_line
from memoryhub.text.likeness import overlap
from memoryhub.workspaces.models import Workspace

_TITLES = 80
_SOURCE_SHARE = 0.5  # of the best line's overlap, for another line to count as a source too


def distil(workspace: Workspace, settings: MemorySettings, day: date, chunk: Chunk) -> Counter[Fate]:
    """The cursor moves only on success."""
    try:
        drafts, made_by = _ask(workspace, settings, day, chunk), str(asking.distil_route(settings))
        with held(Folder(workspace).log_path(day)) as log:
            if entries.fingerprint(log.text[: chunk.end]) != chunk.prefix_hash:
                raise Conflict(phrase("The log was edited while the model was reading it."))
            offers = [_with_sources(workspace, day, chunk, draft, made_by) for draft in drafts]
            fates = Counter(editing.offer(workspace, settings, offers, chunk.receipt(day)))
            cursors.move(workspace, day, log.text[: chunk.end], done_at=timezone.now(), added=fates[Fate.SAVED])
    except Refusal as refusal:
        refusal.args = (phrase("Log of %(day)s: %(cause)s", day=day, cause=message_of(refusal)),)
        raise  # itself, since the queue heeds a provider's `retry_after`
    message = phrase(
        "Log of %(day)s: %(saved)s added, %(proposed)s sent for review, %(known)s known already.",
        day=day,
        saved=fates[Fate.SAVED],
        proposed=fates[Fate.PROPOSED],
        known=fates[Fate.KNOWN] + fates[Fate.REJECTED],
    )
    activity.note(workspace, activity.Stage.DISTIL, message)
    return fates


def _ask(workspace: Workspace, settings: MemorySettings, day: date, chunk: Chunk) -> list[Draft]:
    current = entries.parse(Folder(workspace).read(MEMORY).text).current
    related = sorted(current, key=lambda entry: -overlap(entry.title, chunk.text))[:_TITLES]
    titles = "\n".join(f"- {one_line(entry.title, 160)}" for entry in related) or "(none)"
    material = f"Titles in the memory:\n{titles}\n\nFrom the log of {day}:\n{lines.visible(chunk.text)}"
    route, purpose = asking.distil_route(settings), gettext_noop("Log distillation")
    read = partial(replies.read_entries, day=day)
    return asking.ask(route, settings, workspace, purpose, instructions.DISTIL, material, read, key=chunk.prefix_hash)


def _with_sources(workspace: Workspace, day: date, chunk: Chunk, draft: Draft, made_by: str) -> Offer:
    """A chunk mixes sessions. An entry is put down to those whose lines it shares most words with."""
    traces = Trace.objects.filter(workspace=workspace, day=day, turn__isnull=False).select_related("turn")
    best = max(overlap(line, draft.text) for line in chunk.text.split("\n"))
    sources = [
        trace
        for trace in traces
        if trace.said in chunk.text and overlap(trace.said, draft.text) >= best * _SOURCE_SHARE
    ]
    return Offer(draft, sorted({t.session for t in sources}), [t.turn for t in sources if t.turn], made_by)
