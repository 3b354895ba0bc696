"""A chunk of a daily log becomes at most three entries."""

from collections import Counter
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext_noop

from memoryhub.errors import Conflict, Refusal
from memoryhub.jobs.kinds import Wait
from memoryhub.llm.calls import Route
from memoryhub.memory.entries import editing
from memoryhub.memory.entries.editing import Fate
from memoryhub.memory.entries.proposals import Offer
from memoryhub.memory.folder import MEMORY, Folder, held
from memoryhub.memory.formats import entries, lines
from memoryhub.memory.formats.lifecycle import Draft
from memoryhub.memory.models import Trace
from memoryhub.memory.pipelines import activity, asking, instructions, replies
from memoryhub.memory.pipelines.cursors import Pending
from memoryhub.memory.recall.overlap import overlap
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces.models import Workspace

BACKOFF_HOURS = (2, 4, 8, 16, 24)
_TITLES = 80
_SOURCE_SHARE = 0.5  # of the best line's overlap, for another line to count as a source too


def distil(workspace: Workspace, settings: MemorySettings, route: Route, work: Pending) -> Counter[Fate]:
    """The cursor moves only on success. The pause is recorded before the call, so that a crash cannot make a loop."""
    cursor, now = work.cursor, timezone.now()
    attempts, retry_at = cursor.attempts, cursor.retry_at
    cursor.attempts, cursor.tried_at = attempts + 1, now
    cursor.retry_at = now + timedelta(hours=BACKOFF_HOURS[min(attempts, len(BACKOFF_HOURS) - 1)])
    cursor.save()
    try:
        drafts = _ask(workspace, settings, route, work)
        with held(Folder(workspace).log_path(work.day)) as log:
            if entries.fingerprint(log.text[: work.chunk.end]) != work.chunk.prefix_hash:
                raise Conflict(phrase("The log was edited while the model was reading it."))
            offers = [_with_sources(workspace, work, draft, str(route)) for draft in drafts]
            fates = Counter(editing.offer(workspace, settings, offers, work.chunk.receipt(work.day)))
            cursor.offset, cursor.prefix_hash = work.chunk.end, work.chunk.prefix_hash
            cursor.attempts, cursor.retry_at, cursor.done_at, cursor.added = 0, None, now, fates[Fate.SAVED]
            cursor.save()
    except Wait:  # no call was made
        cursor.attempts, cursor.retry_at = attempts, retry_at
        cursor.save(update_fields=["attempts", "retry_at"])
        raise
    except Refusal as refusal:
        raise Refusal(phrase("Log of %(day)s: %(cause)s", day=work.day, cause=message_of(refusal))) from None
    message = phrase(
        "Log of %(day)s: %(saved)s added, %(proposed)s sent for review, %(known)s known already.",
        day=work.day,
        **{fate.value: fates[fate] for fate in Fate},
    )
    activity.note(workspace, activity.Stage.DISTIL, message)
    return fates


def _ask(workspace: Workspace, settings: MemorySettings, route: Route, work: Pending) -> list[Draft]:
    current = entries.parse(Folder(workspace).read(MEMORY).text).current
    related = sorted(current, key=lambda entry: -overlap(entry.title, work.chunk.text))[:_TITLES]
    titles = "\n".join(f"- {one_line(entry.title, 160)}" for entry in related) or "(none)"
    material = f"Titles in the memory:\n{titles}\n\nFrom the log of {work.day}:\n{lines.visible(work.chunk.text)}"
    purpose = gettext_noop("Log distillation")
    return asking.ask(
        route,
        settings,
        workspace,
        purpose,
        instructions.DISTIL,
        material,
        lambda text: replies.read_entries(text, work.day),
    )


def _with_sources(workspace: Workspace, work: Pending, draft: Draft, made_by: str) -> Offer:
    """A chunk mixes sessions. An entry is put down to those whose lines it shares most words with."""
    traces = Trace.objects.filter(workspace=workspace, day=work.day, turn__isnull=False).select_related("turn")
    best = max(overlap(line, draft.text) for line in work.chunk.text.split("\n"))
    sources = [
        trace
        for trace in traces
        if trace.said in work.chunk.text and overlap(trace.said, draft.text) >= best * _SOURCE_SHARE
    ]
    return Offer(draft, sorted({t.session for t in sources}), [t.turn for t in sources if t.turn], made_by)
