"""A chunk of a day's turns and log becomes at most three entries."""

from collections import Counter
from datetime import date
from functools import partial

from django.utils import timezone
from django.utils.translation import gettext_noop

from memoryhub.errors import Conflict, Refusal
from memoryhub.journal.models import Turn
from memoryhub.llm.calls import chars_that_fit
from memoryhub.memory.entries import editing
from memoryhub.memory.entries.editing import Fate
from memoryhub.memory.entries.proposals import Offer
from memoryhub.memory.folder import MEMORY, Folder, held
from memoryhub.memory.formats import entries, lines
from memoryhub.memory.formats.lifecycle import Draft
from memoryhub.memory.models import Trace
from memoryhub.memory.pipelines import activity, asking, cursors, instructions, replies, turns
from memoryhub.memory.pipelines.chunks import Chunk
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.text.cleaning import cut_middle, one_line
from memoryhub.text.likeness import overlap
from memoryhub.workspaces.models import Workspace

_TITLES, _ENTRY_CHARS = 80, 1500
_SOURCE_SHARE = 0.5  # of the best line's overlap, for another line to count as a source too


def distil(workspace: Workspace, settings: MemorySettings, day: date, chunk: Chunk) -> Counter[Fate]:
    """The cursor moves only on success."""
    settings = asking.fitted(settings)
    try:
        drafts, made_by = _ask(workspace, settings, day, chunk), str(asking.distil_route(settings))
        with held(Folder(workspace).log_path(day)) as log:
            if entries.fingerprint(log.text[: chunk.end]) != chunk.prefix_hash:
                raise Conflict(phrase("The log was edited while the model was reading it."))
            read = _turns_as_read(settings, chunk)
            offers = [_with_sources(workspace, day, chunk, read, draft, made_by) for draft in drafts]
            fates = Counter(editing.offer(workspace, settings, offers, chunk.receipt(day)))
            turns.finish(workspace, day, (turn.pk for turn in read))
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
    said = "\n\n".join(turn.text for turn in chunk.turns)
    parts = [f"Turns of {day}:\n{said}"] * bool(said) + [f"From the log of {day}:\n{chunk.text}"] * bool(chunk.text)
    route, purpose = asking.distil_route(settings), gettext_noop("Log distillation")
    known = _known(workspace, f"{said}\n{chunk.text}", settings.distill_max_input_chars // 2)
    room = chars_that_fit(route, "".join([instructions.DISTIL, *parts]), settings.distill_max_tokens, len(known))
    material = "\n\n".join([known[:room], *parts])
    read = partial(replies.read_entries, day=day)
    return asking.ask(route, settings, workspace, purpose, instructions.DISTIL, material, read, key=chunk.id)


def _known(workspace: Workspace, news: str, room: int) -> str:
    """The entries closest to the news with their text, while there is room, and then only titles."""
    current = entries.parse(Folder(workspace).read(MEMORY).text).current
    scored = [(overlap(entry.title, news) + overlap(entry.body, news), entry) for entry in current]
    shown = []
    for score, entry in sorted(scored, key=lambda each: -each[0])[:_TITLES]:
        body = cut_middle(lines.visible(entry.body).strip(), _ENTRY_CHARS)
        body = body if score and len(body) <= room else ""
        room -= len(body)
        shown.append(f"## {one_line(entry.title, 160)}\n{body}".strip())
    return "Entries in the memory:\n" + ("\n".join(shown) or "(none)")


def _turns_as_read(settings: MemorySettings, chunk: Chunk) -> list[Turn]:
    rows = Turn.objects.select_related("session").in_bulk([turn.pk for turn in chunk.turns])
    if any(turn.pk not in rows or turns.told(rows[turn.pk], settings) != turn for turn in chunk.turns):
        raise Conflict(phrase("A turn was changed or forgotten while the model was reading it."))
    return [rows[turn.pk] for turn in chunk.turns]


def _with_sources(workspace: Workspace, day: date, chunk: Chunk, read: list[Turn], draft: Draft, made_by: str) -> Offer:
    """A chunk mixes sessions. An entry is put down to those whose turns and lines it shares most words with."""
    traces = Trace.objects.filter(workspace=workspace, day=day, turn__isnull=False).select_related("turn__session")
    said = [(told.text, turn) for told, turn in zip(chunk.turns, read, strict=True)]
    said += [(trace.said, trace.turn) for trace in traces if trace.turn and trace.said in chunk.text]
    best = max(overlap(text, draft.text) for text in (*chunk.text.split("\n"), *(text for text, _turn in said)))
    sources = list(dict.fromkeys(turn for text, turn in said if overlap(text, draft.text) >= best * _SOURCE_SHARE))
    return Offer(draft, sorted({turn.session.key for turn in sources}), sources, made_by)
