"""The hourly round: profiles, then logs in turn among workspaces and days, then oversized files."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from django.conf import settings as site
from django.contrib.auth.models import User
from django.db.models import Max
from django.utils import timezone
from filelock import FileLock, Timeout

from memoryhub.config import store
from memoryhub.errors import Refusal
from memoryhub.jobs.kinds import Wait
from memoryhub.llm.models import Provider
from memoryhub.memory.entries.editing import Fate
from memoryhub.memory.models import LogCursor
from memoryhub.memory.pipelines import activity, asking, cold_storage, compaction, cursors, distil, profile
from memoryhub.memory.pipelines.activity import Stage
from memoryhub.memory.recall import context
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.workspaces.models import Workspace

log = logging.getLogger(__name__)
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class Result:
    workspace: Workspace
    settings: MemorySettings
    skipped: str = ""  # "disabled", "no-model" or "provider-not-ready"
    days: list[date] = field(default_factory=list)  # one for each chunk distilled
    added: int = 0
    proposed: int = 0
    archived: int = 0
    errors: list[str] = field(default_factory=list)


class Busy(Exception):
    """Another sweep is under way."""


def run(workspaces: Iterable[Workspace], users: Iterable[User], *, by_hand: bool) -> list[Result]:
    """A sweep that someone asked for ignores autoDistill, backoff and the once-a-day limits."""
    with alone():
        site_settings = store.load(MemorySettings)
        for user in users:
            _merge_profile(user, site_settings, by_hand)
        results = [_prepare(workspace, by_hand) for workspace in workspaces]
        _distil_in_turn([r for r in results if not r.skipped], site_settings.distill_max_blocks_per_sweep, by_hand)
        for result in results:
            # Until a model adds to it, a MEMORY.md is its author's alone: nothing is moved unasked.
            if not result.skipped or (by_hand and result.settings.enabled):
                _shrink(result, by_hand)
        return results


@contextmanager
def alone() -> Iterator[None]:
    lock = FileLock(site.DATA_DIR / "locks" / "memory-sweep")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise Busy from None
    try:
        yield
    finally:
        lock.release()


def why_skipped(settings: MemorySettings, *, by_hand: bool = False) -> str:
    if not settings.enabled or not (settings.auto_distill or by_hand):
        return "disabled"
    if (route := asking.distil_route(settings)) is None:
        return "no-model"
    return "" if Provider.objects.filter(name=route.provider).exists() else "provider-not-ready"


@contextmanager
def guarded(owner: Workspace | User, stage: Stage, errors: list[str]) -> Iterator[None]:
    """One step's failure is recorded, and holds up no other."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Refusal | Wait):
            errors.append(message_of(error))
        else:
            log.exception("The memory sweep failed at %s for %s", stage, owner)
            errors.append(phrase("Something went wrong in memoryhub. The server's log has the details."))
        activity.note(owner, stage, errors[-1], ok=False)


def _prepare(workspace: Workspace, by_hand: bool) -> Result:
    settings = store.load(MemorySettings, workspace)
    result = Result(workspace, settings, why_skipped(settings, by_hand=by_hand))
    with guarded(workspace, Stage.COLD, result.errors):
        try:
            cold_storage.count_exposures(workspace, settings)
        finally:
            context.drop_old_receipts(workspace, settings)
    return result


def _merge_profile(user: User, settings: MemorySettings, by_hand: bool) -> None:
    route = None if why_skipped(settings, by_hand=by_hand) else asking.distil_route(settings)
    today = activity.on_day(user, Stage.PROFILE, settings.day_of(timezone.now()), settings)
    if route and (by_hand or not today or today.ok):
        with guarded(user, Stage.PROFILE, []):
            if profile.candidates(user):
                profile.merge(user, settings, route)


def _distil_in_turn(results: list[Result], blocks: int, by_hand: bool) -> None:
    """Whoever has waited longest goes first, so that no backlog starves another across sweeps."""
    served = dict(LogCursor.objects.values_list("workspace").annotate(Max("tried_at")))
    waiting = sorted(results, key=lambda result: served.get(result.workspace.pk) or _NEVER)
    while waiting and blocks:
        result = waiting.pop(0)
        with guarded(result.workspace, Stage.DISTIL, result.errors):
            work = _next_work(result, by_hand)
            if work and (route := asking.distil_route(result.settings)):
                blocks -= 1
                fates = distil.distil(result.workspace, result.settings, route, work)
                result.days.append(work.day)
                result.added += fates[Fate.SAVED]
                result.proposed += fates[Fate.PROPOSED]
                waiting.append(result)


def _next_work(result: Result, by_hand: bool) -> cursors.Pending | None:
    found, problems = cursors.pending(result.workspace, result.settings)
    for problem in problems:
        if problem not in result.errors:
            result.errors.append(problem)
            activity.note(result.workspace, Stage.DISTIL, problem, ok=False)
    now = timezone.now()
    due = [work for work in found if by_hand or (work.cursor.retry_at or now) <= now]
    return min(due, key=lambda work: work.cursor.tried_at or _NEVER, default=None)


def _shrink(result: Result, by_hand: bool) -> None:
    workspace, settings = result.workspace, result.settings
    today = settings.day_of(timezone.now())
    moved = activity.on_day(workspace, Stage.COLD, today, settings)
    if by_hand or not moved or not moved.ok:
        with guarded(workspace, Stage.COLD, result.errors):
            result.archived = cold_storage.sink(workspace, settings)
    if not result.skipped and (by_hand or not activity.on_day(workspace, Stage.COMPACT, today, settings)):
        with guarded(workspace, Stage.COMPACT, result.errors):
            if compaction.is_wanted(workspace, settings):
                compaction.propose(workspace, settings)
