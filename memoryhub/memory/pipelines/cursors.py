"""How far each day has been distilled, and what is still to do."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date
from itertools import chain

from django.utils import timezone

from memoryhub.errors import Refusal
from memoryhub.memory.folder import COLD, MEMORY, Folder, quick_text
from memoryhub.memory.formats import logs
from memoryhub.memory.formats.entries import fingerprint
from memoryhub.memory.formats.lines import visible
from memoryhub.memory.models import LogCursor
from memoryhub.memory.pipelines import asking, chunks, turns
from memoryhub.memory.pipelines.chunks import Chunk
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of
from memoryhub.workspaces.models import Workspace

_RECEIPTS_FILE = "distill-receipts.txt"  # where later versions of wb-memory keep them
_CHUNK_ID = re.compile(r"\b[0-9a-f]{64}\b")


def pending(workspace: Workspace, settings: MemorySettings) -> tuple[dict[date, Iterator[Chunk]], list[str]]:
    """The chunks that are ready in each day that has any, oldest first, and why any log could not be read."""
    folder, now = Folder(workspace), timezone.now()
    today, receipted = settings.day_of(now), _receipted(folder)
    cursors = {cursor.day: cursor for cursor in LogCursor.objects.filter(workspace=workspace)}
    places, with_turns = folder.logs(archived=True), turns.days(workspace)
    found: dict[date, Iterator[Chunk]] = {}
    problems = []
    for day in sorted({*places, *with_turns}):
        try:
            log = quick_text(path := folder.path(*places[day])) if day in places else ""
        except Refusal as refusal:
            problems.append(message_of(refusal))
            continue
        if day >= today:
            is_quiet = not log or (now.timestamp() - path.stat().st_mtime) * 1000 >= settings.daily_distill_idle_ms
            if day > today or not settings.daily_distill or not is_quiet:
                continue
        start = chunks.consumed(log, cursor.offset, cursor.prefix_hash) if (cursor := cursors.get(day)) else 0
        if day in with_turns or log[start:].strip():
            ready = _chunks(workspace, settings, day, log, start, receipted, is_growing=day == today)
            if first := next(ready, None):
                found[day] = chain([first], ready)
    return found, problems


def owed(
    workspace: Workspace, settings: MemorySettings, day: date, end: int, only: Collection[int] | None
) -> Iterator[Chunk]:
    """What is not distilled yet of a day's log as far as `end`, and of `only` these turns of it."""
    folder = Folder(workspace)
    log = quick_text(folder.log_path(day))
    return _chunks(workspace, settings, day, log[:end], position(workspace, day, log), _receipted(folder), only=only)


def position(workspace: Workspace, day: date, log: str) -> int:
    cursor = LogCursor.objects.filter(workspace=workspace, day=day).first()
    return chunks.consumed(log, cursor.offset, cursor.prefix_hash) if cursor else 0


def move(workspace: Workspace, day: date, distilled: str, **outcome: object) -> None:
    """Record that the log is distilled as far as this opening of it."""
    reached = {"offset": len(distilled), "prefix_hash": fingerprint(distilled)}
    LogCursor.objects.update_or_create(workspace=workspace, day=day, defaults=reached | outcome)


def pass_over(workspace: Workspace, day: date, before: str, after: str) -> None:
    """Keep what was just added from causing a model call. If other text waits, that call is owed anyway."""
    if not before[position(workspace, day, before) :].strip():
        move(workspace, day, after)


def _receipted(folder: Folder) -> set[str]:
    return {found for name in (MEMORY, COLD, _RECEIPTS_FILE) for found in _CHUNK_ID.findall(folder.read(name).text)}


def _chunks(
    workspace: Workspace,
    settings: MemorySettings,
    day: date,
    log: str,
    start: int,
    receipted: set[str],
    *,
    is_growing: bool = False,
    only: Collection[int] | None = None,
) -> Iterator[Chunk]:
    settings = asking.fitted(settings)
    digests, size = turns.digests(workspace, day), settings.distill_max_input_chars
    digested = {digests[line] for line in log[start:].split("\n") if line in digests}
    unread = turns.unread(workspace, settings, day, digested if only is None else only)
    told = [turn for turn in unread if only is None or turn.pk in only]
    if is_growing and max(len(log) - start, sum(len(turn.text) for turn in told)) < settings.daily_distill_min_chars:
        return iter(())

    def parts(start: int) -> Iterator[Chunk]:
        """Without the digests of turns, which are read whole, or not at all if they may cause no call."""
        while part := chunks.next_chunk(log, start, max_chars=size, is_growing=is_growing):
            lines = [line for line in part.text.split("\n") if line not in digests and line != logs.title(day)]
            yield replace(part, text="" if part.id in receipted else visible("\n".join(lines)).strip())
            start = part.end

    return (chunk for chunk in chunks.with_turns(log[:start], parts(start), told, size) if chunk.id not in receipted)
