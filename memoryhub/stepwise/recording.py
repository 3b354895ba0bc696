"""Writing step records, one after another, so that each builds on those before it."""

from django.db.models import F, Q
from django.utils.translation import gettext_noop

from memoryhub.database import write_transaction
from memoryhub.jobs.kinds import Wait
from memoryhub.journal.events import Kind
from memoryhub.journal.models import Session
from memoryhub.llm.calls import Route, ask, chars_that_fit
from memoryhub.llm.failures import ModelFailure, Usage
from memoryhub.phrases import freeze, message_of, phrase

from . import loading, prompts
from .models import StepRecord
from .rules.history import Step, read_history
from .rules.projection import Shown, project
from .schema import StepwiseSettings

ATTEMPTS = 3
_RECENT_EVENTS = 400
_EARLIER_MESSAGES = 20


def no_route() -> str:
    return phrase("No model route is chosen, so no records are written. Choose one under Models, or use mask mode.")


def next_pending(session: Session, settings: StepwiseSettings) -> StepRecord | None:
    """Requests that the settings no longer call for are dropped."""
    pending = loading.records_of(session).filter(state=StepRecord.State.PENDING)
    if not settings.writes_steps:
        with write_transaction():
            pending.filter(by_request=False, tokens=0).delete()
            pending.filter(by_request=False).update(state=StepRecord.State.FAILED)
    return pending.first()


def write(record: StepRecord, session: Session, settings: StepwiseSettings) -> None:
    """A failure is raised, for the job to show and retry. After the third, the step stays as it is."""
    if (route := settings.route()) is None:
        raise Wait(no_route())
    row = StepRecord.objects.filter(pk=record.pk)
    spent: list[Usage] = []
    outcome: dict[str, object] = {}
    try:
        text = _ask(route, record, session, settings, spent)
        outcome = {"state": StepRecord.State.WRITTEN, "text": text, "stored_error": None}
    except ModelFailure as failure:
        outcome = {"attempts": record.attempts + 1, "stored_error": freeze(message_of(failure))}
        if record.attempts + 1 >= ATTEMPTS:
            outcome["state"] = StepRecord.State.FAILED
        raise
    finally:
        with write_transaction():
            row.update(tokens=F("tokens") + sum(map(sum, spent)), **outcome)


def _ask(route: Route, record: StepRecord, session: Session, settings: StepwiseSettings, spent: list[Usage]) -> str:
    own = session.events.filter(seq__range=(record.first_seq, record.last_seq))
    step = Step([entry for each in loading.history_of(own).steps for entry in each.entries])
    room = chars_that_fit(route, prompts.STEP_SYSTEM, settings.max_tokens, settings.context_chars)
    return ask(
        route,
        plugin=StepwiseSettings.name,
        purpose=gettext_noop("Step record"),
        workspace=session.workspace,
        system=prompts.STEP_SYSTEM,
        prompt=prompts.step_prompt(_context_before(record.first_seq, session, settings), step, room),
        max_tokens=settings.max_tokens,
        timeout=settings.timeout_ms / 1000,
        on_usage=spent.append,
        key=str(record.pk),
    )


def _context_before(seq: int, session: Session, settings: StepwiseSettings) -> list[Shown]:
    """The projection of the recent past and of the user's earlier messages: its cost does not grow with the run."""
    earlier = session.events.filter(seq__lt=seq)
    since = next(iter(earlier.order_by("-seq").values_list("seq", flat=True)[_RECENT_EVENTS : _RECENT_EVENTS + 1]), 0)
    messages = earlier.filter(seq__lt=since, kind__in=[Kind.USER, Kind.TASK]).values_list("seq", flat=True)
    older = [*messages.order_by("seq")[:1], *messages.order_by("-seq")[:_EARLIER_MESSAGES]]
    events = earlier.filter(Q(seq__gte=since) | Q(seq__in=older)).exclude(kind=Kind.REPLACEMENT)
    history = read_history(loading.entries_of(events, settings.mask_over_chars))
    return project(history, settings.policy(loading.written(session, since), "hybrid"), newest_raw=False)
