"""What a host asks before each step: which old steps to replace. It reads only the unsettled end of the session."""

import logging
import threading
import time

from django.db.models import Q
from django.utils import timezone

from memoryhub.database import write_transaction
from memoryhub.journal.models import Session
from memoryhub.stepwise import loading, scheduling

from .models import Progress, StepRecord
from .rules.history import History
from .rules.planning import HORIZON, Replacement, is_open, plan
from .schema import StepwiseSettings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.04
_places_to_wait = threading.BoundedSemaphore(8)  # a wait holds a web thread, and ingest must always find one


def prepare(session: Session, settings: StepwiseSettings) -> list[Replacement]:
    """It can be asked again and again: a step counts as replaced only once the host's events say so."""
    started = time.monotonic()
    since = Progress.objects.filter(session=session).values_list("settled_seq", flat=True).first() or 0
    history = loading.history_of(session.events.filter(seq__gte=since), results_up_to=settings.mask_over_chars)
    if settings.writes_steps and settings.route():
        # The newest step's record is written while the agent takes the next, so it is seldom waited for.
        scheduling.order_steps(session, filter(is_open, history.steps[-HORIZON:]))
        if settings.mode == "records" and _places_to_wait.acquire(blocking=False):
            try:
                _await_record(session, history, started + settings.wait_ms / 1000)
            finally:
                _places_to_wait.release()
    result = plan(history, settings.policy(loading.written(session, since)))
    if result.settled_seq is not None and result.settled_seq > since:
        with write_transaction():
            Progress.objects.update_or_create(session=session, defaults={"settled_seq": result.settled_seq})
    if settings.debug:
        log.info(
            "[stepwise-distill] session=%s mode=%s read=%s replace=%s held=%s ms=%d",
            *(session.pk, settings.mode, len(history.steps), [each.seqs for each in result.replacements], result.held),
            (time.monotonic() - started) * 1000,
        )
    return result.replacements


def _await_record(session: Session, history: History, deadline: float) -> None:
    """Waits for the step that has just become an older one, unless the writer is behind, failing or held up."""
    if len(history.steps) < 2:
        return
    needed = history.steps[-2].first_seq
    pending = loading.records_of(session).filter(state=StepRecord.State.PENDING).values_list("first_seq", flat=True)
    while time.monotonic() < deadline and pending.first() == needed:
        if not scheduling.writer_of(session).filter(Q(held_until=None) | Q(held_until__lte=timezone.now())).exists():
            return
        time.sleep(_POLL_SECONDS)
