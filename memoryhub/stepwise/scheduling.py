"""Deciding which records to have written. Everything here is quick; the jobs call the model."""

from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from memoryhub.config import store
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict
from memoryhub.jobs import queue
from memoryhub.jobs.models import Job
from memoryhub.journal.abilities import Ability, can
from memoryhub.journal.models import Session, Turn
from memoryhub.workspaces.models import Workspace

from . import jobs, loading
from .models import StepRecord
from .recording import no_route
from .rules.history import Step
from .schema import StepwiseSettings


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    settings = store.load(StepwiseSettings, workspace)
    if not (settings.enabled and settings.route()):
        return
    turns = [turn for turn in turns if turn.may_spend]
    for turn in turns:
        if _wants_steps(turn, settings):
            events = turn.session.events.filter(turn=turn.number)
            order_steps(turn.session, loading.history_of(events, results_up_to=0).steps)
    with write_transaction():
        wanted = [turn for turn in turns if _wants_lesson(turn, settings)]
        queue.enqueue_all(queue.new_job(jobs.record_turn, turn.pk, workspace=workspace) for turn in wanted)


def estimate_calls(workspace: Workspace, turns: Sequence[Turn]) -> int:
    """At most this many: calls made side by side share a record."""
    settings = store.load(StepwiseSettings, workspace)
    if not (settings.enabled and settings.route()):
        return 0
    return sum(len(turn.tools) * _wants_steps(turn, settings) + _wants_lesson(turn, settings) for turn in turns)


def order_steps(session: Session, steps: Iterable[Step], *, by_request: bool = False) -> int:
    """Asks for the records that `steps` lack, and returns how many."""
    wanted = {step.first_seq: step for step in steps if step.may_shorten and (by_request or not step.is_compacted)}
    known = loading.records_of(session).filter(first_seq__gte=min(wanted, default=0))
    missing = wanted.keys() - set(known.values_list("first_seq", flat=True)) if wanted else set()
    if missing:
        rows = [
            StepRecord(
                session=session,
                first_seq=seq,
                last_seq=step.last_seq,
                turn=step.turn,
                step=step.number,
                by_request=by_request,
            )
            for seq, step in wanted.items()
            if seq in missing
        ]
        with write_transaction():
            StepRecord.objects.bulk_create(rows, ignore_conflicts=True)
            queue.enqueue(jobs.record_steps, session.pk, workspace=session.workspace)
    return len(missing)


def order_session(session: Session) -> int:
    """At a user's request, for any session and with the plugin off. Failed records are tried again."""
    if store.load(StepwiseSettings, session.workspace).route() is None:
        raise Conflict(no_route())
    count = order_steps(session, loading.whole_history(session, results_up_to=0).steps, by_request=True)
    with write_transaction():
        failed = loading.records_of(session).filter(state=StepRecord.State.FAILED)
        count += failed.update(state=StepRecord.State.PENDING, attempts=0, by_request=True)
        queue.enqueue(jobs.record_steps, session.pk, workspace=session.workspace)
        queue.retry(writer_of(session))
    return count


def writer_of(session: Session) -> QuerySet[Job]:
    return Job.objects.filter(kind=jobs.record_steps.name, key=str(session.pk))


def _wants_steps(turn: Turn, settings: StepwiseSettings) -> bool:
    """Where no step can be replaced, records would be paid for and never used."""
    return settings.writes_steps and bool(turn.tools) and can(turn.session.host, Ability.REPLACES_STEPS)


def _wants_lesson(turn: Turn, settings: StepwiseSettings) -> bool:
    return settings.writes_turns and bool(turn.user_messages)
