"""This plugin's background work."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.config import store
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import Lane, Wait, job
from memoryhub.jobs.models import Job
from memoryhub.journal.events import Outcome
from memoryhub.journal.models import Session, Turn
from memoryhub.memory.pipelines import asking, compaction, digest, summary, sweep
from memoryhub.memory.pipelines.activity import Stage
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.workspaces.models import Workspace

_BUSY_PAUSE = timedelta(seconds=10)
_NO_ROUTE_PAUSE = timedelta(hours=6)


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    settings = store.load(MemorySettings, workspace)
    if not settings.enabled:
        return
    turns = _completed_by_people(turns)
    digest.write_digests(workspace, settings, turns)
    delay = settings.summary_idle_ms / 1000
    sessions = summary.candidates(settings, turns)
    if sessions and not asking.distil_route(settings):  # one job waits for a model, not one for each session
        queue.enqueue(summarise_recent, workspace.pk, workspace=workspace)
    else:
        queue.enqueue_all(queue.new_job(summarise, pk, workspace=workspace, delay=delay) for pk in sessions)


def estimate_calls(workspace: Workspace, turns: Sequence[Turn]) -> int:
    settings, turns = store.load(MemorySettings, workspace), _completed_by_people(turns)
    if not settings.enabled or not asking.distil_route(settings):
        return 0
    line_chars = settings.digest_user_chars + settings.digest_assistant_chars
    days = digest.by_day(settings, turns).values() if settings.auto_distill else []
    sizes = (min(len(own), settings.digest_max_per_day) * line_chars for own in days)
    return sum(1 + size // settings.distill_max_input_chars for size in sizes) + len(
        summary.candidates(settings, turns)
    )


def _completed_by_people(turns: Sequence[Turn]) -> list[Turn]:
    return [t for t in turns if t.outcome == Outcome.COMPLETED and t.user_messages and not t.session.is_subagent]


@job("memory.summary", _("Summarise a session"), lane=Lane.MODEL, max_attempts=12)
def summarise(job: Job) -> None:
    if session := Session.objects.filter(pk=job.key).select_related("workspace").first():
        summary.summarise(session, job.attempts)


@job("memory.summaries", _("Summarise recent sessions"), lane=Lane.MODEL)
def summarise_recent(job: Job) -> None:
    assert job.workspace
    settings = store.load(MemorySettings, job.workspace)
    sessions = summary.recent_sessions(job.workspace, settings) if settings.enabled and settings.session_summary else ()
    if sessions and not asking.distil_route(settings):
        raise Wait(asking.no_route(), timezone.now() + _NO_ROUTE_PAUSE)
    queue.enqueue_all(queue.new_job(summarise, pk, workspace=job.workspace) for pk in sessions)


@job("memory.sweep", _("Distil daily logs"), lane=Lane.MODEL, every=3600)
def sweep_all(job: Job) -> None:
    _sweep(Workspace.objects.all(), User.objects.filter(is_active=True), by_hand=False)
    _schedule_sweep(store.load(MemorySettings).distill_interval_ms)


@job("memory.sweep-now", _("Distil daily logs now"), lane=Lane.MODEL, max_attempts=1)
def sweep_now(job: Job) -> None:
    workspaces = Workspace.objects.filter(pk__in=job.payload["workspaces"])
    _sweep(workspaces, User.objects.filter(pk=job.payload["user"]), by_hand=True)


@job("memory.compact", _("Compact MEMORY.md"), lane=Lane.MODEL, max_attempts=1)
def compact(job: Job) -> None:
    assert job.workspace
    with sweep.guarded(job.workspace, Stage.COMPACT, []):
        compaction.propose(job.workspace, store.load(MemorySettings, job.workspace))


def ask_for_sweep(user: User, workspaces: Sequence[Workspace]) -> None:
    only = workspaces[0] if len(workspaces) == 1 else None
    payload = {"user": user.pk, "workspaces": [workspace.pk for workspace in workspaces]}
    queue.enqueue(sweep_now, f"{user.pk}:{only.pk if only else 'all'}", workspace=only, payload=payload)


def started() -> None:
    _schedule_sweep(store.load(MemorySettings).distill_start_delay_ms)


@receiver(store.settings_changed, sender=MemorySettings)
def _follow_settings(before: MemorySettings, after: MemorySettings, **details: Any) -> None:
    if after.distill_interval_ms != before.distill_interval_ms:
        _schedule_sweep(after.distill_interval_ms)


def _schedule_sweep(milliseconds: int) -> None:
    queue.enqueue(sweep_all, delay=max(milliseconds / 1000, 1))


def _sweep(workspaces: Iterable[Workspace], users: Iterable[User], *, by_hand: bool) -> None:
    try:
        sweep.run(workspaces, users, by_hand=by_hand)
    except sweep.Busy:
        raise Wait(phrase("Another sweep is under way."), timezone.now() + _BUSY_PAUSE) from None
