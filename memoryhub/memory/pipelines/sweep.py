"""Shares a sweep's chunks among workspaces and logs."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from itertools import islice, repeat
from typing import TypeVar

from django.db.models import Max

from memoryhub.errors import Refusal
from memoryhub.memory.models import LogCursor
from memoryhub.memory.pipelines import cursors
from memoryhub.memory.schema import MemorySettings
from memoryhub.workspaces.models import Workspace

T = TypeVar("T")
Log = tuple[Workspace, date]
_NEVER = datetime.min.replace(tzinfo=UTC)


def share(workspaces: Mapping[Workspace, MemorySettings], chunks: int, but: Collection[str]) -> dict[Log, int]:
    """How far to distil which logs. Whoever has waited longest goes first, so that no backlog starves another."""
    served = dict(LogCursor.objects.values_list("workspace").annotate(Max("done_at")))
    order = sorted(workspaces, key=lambda workspace: served.get(workspace.pk) or _NEVER)
    return dict(islice(_in_turn(_ends(workspace, workspaces[workspace], but) for workspace in order), chunks))


def key_of(workspace: Workspace, day: date) -> str:
    """Of the job that distils that log."""
    return f"{workspace.pk}:{day}"


def _ends(workspace: Workspace, settings: MemorySettings, but: Collection[str]) -> Iterator[tuple[Log, int]]:
    try:
        ready, _ = cursors.pending(workspace, settings)
    except Refusal:  # the workspace's own job reports it
        return iter(())
    served = dict(LogCursor.objects.filter(workspace=workspace).values_list("day", "done_at"))
    days = sorted((day for day in ready if key_of(workspace, day) not in but), key=lambda d: served.get(d) or _NEVER)
    return _in_turn(zip(repeat((workspace, day)), (chunk.end for chunk in ready[day])) for day in days)


def _in_turn(sources: Iterable[Iterator[T]]) -> Iterator[T]:
    waiting = deque(sources)
    while waiting:
        source = waiting.popleft()
        for item in islice(source, 1):
            yield item
            waiting.append(source)
