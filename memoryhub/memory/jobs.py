"""This plugin's background work. The sweep only finds what is owed; each piece is a job of its own.

A job that has waited asks its model the same question again, because its payload fixes how much it takes on.
What a job returns is for the wb-memory routes that wait for it.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.config import store
from memoryhub.errors import Refusal
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import Lane, Wait, job
from memoryhub.jobs.models import Job, state_filters
from memoryhub.journal.events import Outcome
from memoryhub.journal.models import Session, Turn
from memoryhub.memory.entries.editing import Fate
from memoryhub.memory.pipelines import (
    activity,
    asking,
    chunks,
    cold_storage,
    compaction,
    cursors,
    digest,
    distil,
    profile,
    summary,
    sweep,
)
from memoryhub.memory.pipelines import turns as unread
from memoryhub.memory.pipelines.activity import Stage
from memoryhub.memory.recall import context
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.workspaces.models import Workspace

_TURN_PAUSE = timedelta(seconds=1)
_REST = timedelta(days=1)


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    settings = store.load(MemorySettings, workspace)
    if not settings.enabled:
        return
    turns = _completed_by_people(turns)
    unread.add(workspace, settings, turns)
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
    days = unread.by_day(settings, turns).values() if settings.auto_distill else []
    packed = (
        chunks.packs((unread.told(turn, settings) for turn in own), settings.distill_max_input_chars) for own in days
    )
    return sum(map(len, packed)) + len(summary.candidates(settings, turns))


def _completed_by_people(turns: Sequence[Turn]) -> list[Turn]:
    return [t for t in turns if t.outcome == Outcome.COMPLETED and t.user_messages and not t.session.is_subagent]


@job("memory.summary", _("Summarise a session"), lane=Lane.MODEL, max_attempts=12)
def summarise(job: Job) -> None:
    if session := Session.objects.filter(pk=job.key).select_related("workspace").first():
        with activity.noting_failure(session.workspace, Stage.SUMMARY):
            summary.summarise(session, job.attempts)


@job("memory.summaries", _("Summarise recent sessions"), lane=Lane.MODEL)
def summarise_recent(job: Job) -> None:
    assert job.workspace
    settings = store.load(MemorySettings, job.workspace)
    sessions = summary.recent_sessions(job.workspace, settings) if settings.enabled and settings.session_summary else ()
    if sessions and not asking.distil_route(settings):
        raise Wait(asking.no_route(), timezone.now() + _REST)
    queue.enqueue_all(queue.new_job(summarise, pk, workspace=job.workspace) for pk in sessions)


@job("memory.distil", _("Distil a daily log"), lane=Lane.MODEL)
def distil_log(job: Job) -> dict[str, Any]:
    assert job.workspace
    workspace, day = job.workspace, date.fromisoformat(job.payload["day"])
    settings = store.load(MemorySettings, workspace)
    if _skipped(job, settings) == "disabled":
        return {}
    # One that has failed, or waits for an agent, holds up no other.
    soon, earlier = (
        timezone.now() + _TURN_PAUSE,
        Job.objects.filter(kind=job.kind, workspace=workspace, key__lt=job.key),
    )
    if earlier.filter(state_filters()["running"] | Q(failed=False, held_until__lte=soon) | Q(held_until=None)).exists():
        raise Wait(phrase("An earlier log is being distilled."), soon)
    with activity.noting_failure(workspace, Stage.DISTIL):
        owed = cursors.owed(workspace, settings, day, job.payload["end"], job.payload.get("turns"))
        fates = [distil.distil(workspace, settings, day, chunk) for chunk in owed]
    added, proposed = (sum(each[fate] for each in fates) for fate in (Fate.SAVED, Fate.PROPOSED))
    return {"dates": [day] * len(fates), "added": added, "proposed": proposed}


@job("memory.profile", _("Merge profile candidates"), lane=Lane.MODEL)
def merge_profile(job: Job) -> None:
    settings, user = store.load(MemorySettings), User.objects.filter(pk=job.key, is_active=True).first()
    if user and _skipped(job, settings) != "disabled":
        with activity.noting_failure(user, Stage.PROFILE):
            profile.merge(user, settings, job.payload["count"])


@job("memory.tidy", _("Check and tidy the memory files"))
def tidy(job: Job) -> dict[str, int]:
    assert job.workspace
    workspace, settings = job.workspace, store.load(MemorySettings, job.workspace)
    with activity.noting_failure(workspace, Stage.COLD):
        try:
            cold_storage.count_exposures(workspace, settings)
        finally:
            context.drop_old_receipts(workspace, settings)
        # Until a model adds to it, a MEMORY.md is its author's alone: nothing is moved unasked.
        skipped = _skipped(job, settings)
        may_move = not skipped or (job.payload["by_hand"] and settings.enabled)
        moved = cold_storage.sink(workspace, settings) if may_move else 0
    with activity.noting_failure(workspace, Stage.DISTIL):
        if not skipped and (unreadable := cursors.pending(workspace, settings)[1]):
            raise Refusal(unreadable[0])
    return {"archived": moved}


@job("memory.compact", _("Compact MEMORY.md"), lane=Lane.MODEL, max_attempts=3)
def compact(job: Job) -> dict[str, int]:
    assert job.workspace
    workspace, settings = job.workspace, store.load(MemorySettings, job.workspace)
    with activity.noting_failure(workspace, Stage.COMPACT):
        if "by_hand" in job.payload:  # for a sweep, it is the last resort
            if not (skipped := _skipped(job, settings)):
                cold_storage.sink(workspace, settings)
            if skipped or not compaction.is_wanted(workspace, settings):
                return {}
        return {"proposal": made.pk} if (made := compaction.propose(workspace, settings, job)) else {}


@job("memory.sweep", _("Look for logs to distil"), lane=Lane.MODEL, every=3600)
def sweep_all(job: Job) -> None:
    owed = Job.objects.filter(kind__startswith="memory.")
    known = set(owed.values_list("kind", "key"))
    found = swept(Workspace.objects.all(), User.objects.filter(is_active=True), by_hand=False)
    queue.enqueue_all(new for new in found if (new.kind, new.key) not in known)
    # An outage can outlast a job's attempts, and nothing else would ask for this work again.
    owed.filter(payload__has_key="by_hand", held_until__lt=timezone.now() - _REST).update(gave_up=False)
    _schedule_sweep(store.load(MemorySettings).distill_interval_ms)


@job("memory.sweep-now", _("Distil daily logs now"), lane=Lane.MODEL)
def sweep_now(job: Job) -> None:
    workspaces = Workspace.objects.filter(pk__in=job.payload["workspaces"])
    for new in swept(workspaces, User.objects.filter(pk=job.payload["user"]), by_hand=True):
        queue.start_now(new)


def swept(workspaces: Iterable[Workspace], users: Iterable[User], *, by_hand: bool) -> Iterator[Job]:
    """The jobs of one sweep, in order: profiles, logs, then oversized files."""
    site, payload = store.load(MemorySettings), {"by_hand": by_hand}

    def has_model(settings: MemorySettings) -> bool:
        return asking.why_skipped(settings, by_hand=by_hand) not in ("disabled", "no-model")

    for user in users if has_model(site) else ():
        count = None  # of a list that cannot be read, which its job will report
        with suppress(Refusal):
            count = len(profile.candidates(user))
        if count != 0:
            yield queue.new_job(merge_profile, user.pk, payload=payload | {"count": count})

    settings = {workspace: store.load(MemorySettings, workspace) for workspace in workspaces}
    owed = [] if by_hand else list(Job.objects.filter(kind=distil_log.name))
    behind = {job.workspace_id for job in owed if not job.failed}  # or work would pile up behind a wait
    ready = {workspace: own for workspace, own in settings.items() if has_model(own) and workspace.pk not in behind}
    shared = sweep.share(ready, site.distill_max_blocks_per_sweep, but={job.key for job in owed})
    for (workspace, day), own_chunks in shared.items():
        read = [turn.pk for chunk in own_chunks for turn in chunk.turns]
        part = payload | {"day": str(day), "end": own_chunks[-1].end, "turns": read}
        yield queue.new_job(distil_log, sweep.key_of(workspace, day), workspace=workspace, payload=part)

    for workspace, own in settings.items():
        yield queue.new_job(tidy, workspace.pk, workspace=workspace, payload=payload)
        with suppress(Refusal):  # which that job reports
            if has_model(own) and compaction.is_wanted(workspace, own):
                yield queue.new_job(compact, workspace.pk, workspace=workspace, payload=payload)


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


def _skipped(job: Job, settings: MemorySettings) -> str:
    return asking.why_skipped(settings, by_hand=job.payload["by_hand"])
