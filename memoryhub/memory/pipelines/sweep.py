"""Shares a sweep's chunks among workspaces."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from itertools import islice
from typing import TypeVar

from django.db.models import Max

from memoryhub.errors import Refusal
from memoryhub.memory.models import LogCursor
from memoryhub.memory.pipelines import cursors
from memoryhub.memory.pipelines.chunks import Chunk
from memoryhub.memory.schema import MemorySettings
from memoryhub.workspaces.models import Workspace

T = TypeVar("T")
Log = tuple[Workspace, date]
_NEVER = datetime.min.replace(tzinfo=UTC)


def share(workspaces: Mapping[Workspace, MemorySettings], chunks: int, but: Collection[str]) -> dict[Log, list[Chunk]]:
    """What to distil of which days. Whoever has waited longest goes first, so that no backlog starves another."""
    served = dict(LogCursor.objects.values_list("workspace").annotate(Max("done_at")))
    order = sorted(workspaces, key=lambda workspace: served.get(workspace.pk) or _NEVER)
    shared: dict[Log, list[Chunk]] = {}
    for log, chunk in islice(_in_turn(_oldest_first(each, workspaces[each], but) for each in order), chunks):
        shared.setdefault(log, []).append(chunk)
    return shared


def key_of(workspace: Workspace, day: date) -> str:
    """Of the job that distils that log."""
    return f"{workspace.pk}:{day}"


def _oldest_first(workspace: Workspace, settings: MemorySettings, but: Collection[str]) -> Iterator[tuple[Log, Chunk]]:
    try:
        ready, _ = cursors.pending(workspace, settings)
    except Refusal:  # the workspace's own job reports it
        return iter(())
    return (((workspace, day), chunk) for day in ready if key_of(workspace, day) not in but for chunk in ready[day])


def _in_turn(sources: Iterable[Iterator[T]]) -> Iterator[T]:
    waiting = deque(sources)
    while waiting:
        source = waiting.popleft()
        for item in islice(source, 1):
            yield item
            waiting.append(source)
