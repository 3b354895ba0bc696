"""How far each daily log has been distilled, and what is still to do."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import chain

from django.utils import timezone

from memoryhub.errors import Refusal
from memoryhub.memory.folder import COLD, MEMORY, Folder, quick_text
from memoryhub.memory.formats.entries import fingerprint
from memoryhub.memory.models import LogCursor
from memoryhub.memory.pipelines import chunks
from memoryhub.memory.pipelines.chunks import Chunk
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of
from memoryhub.workspaces.models import Workspace

_RECEIPTS_FILE = "distill-receipts.txt"  # where later versions of wb-memory keep them
_CHUNK_ID = re.compile(r"\b[0-9a-f]{64}\b")


def pending(workspace: Workspace, settings: MemorySettings) -> tuple[dict[date, Iterator[Chunk]], list[str]]:
    """The chunks that are ready in each log that has any, oldest first, and why any log could not be read."""
    folder, now = Folder(workspace), timezone.now()
    today, receipted = settings.day_of(now), _receipted(folder)
    cursors = {cursor.day: cursor for cursor in LogCursor.objects.filter(workspace=workspace)}
    found: dict[date, Iterator[Chunk]] = {}
    problems = []
    for day, place in reversed(folder.logs(archived=True).items()):
        try:
            log = quick_text(path := folder.path(*place))
        except Refusal as refusal:
            problems.append(message_of(refusal))
            continue
        if day >= today and log:
            quiet_ms = (now.timestamp() - path.stat().st_mtime) * 1000
            if day > today or not settings.daily_distill or quiet_ms < settings.daily_distill_idle_ms:
                continue
        start = chunks.consumed(log, cursor.offset, cursor.prefix_hash) if (cursor := cursors.get(day)) else 0
        growing_by = settings.daily_distill_min_chars if day == today else None
        ready = _chunks(log, start, settings, receipted, growing_by)
        if first := next(ready, None):
            found[day] = chain([first], ready)
    return found, problems


def owed(workspace: Workspace, settings: MemorySettings, day: date, end: int) -> Iterator[Chunk]:
    """The chunks of one log, as far as `end`, that are not distilled yet."""
    folder = Folder(workspace)
    log = quick_text(folder.log_path(day))
    return _chunks(log[:end], position(workspace, day, log), settings, _receipted(folder))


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
    log: str, start: int, settings: MemorySettings, receipted: set[str], growing_by: int | None = None
) -> Iterator[Chunk]:
    while chunk := chunks.next_chunk(log, start, max_chars=settings.distill_max_input_chars, growing_by=growing_by):
        if chunk.id not in receipted:
            yield chunk
        start = chunk.end
