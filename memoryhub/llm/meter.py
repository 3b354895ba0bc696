"""A call reserves its worst case before it is made, so that calls side by side cannot pass the cap."""

from datetime import datetime, time, timedelta

from django.db.models import F, Sum
from django.utils import timezone

from memoryhub.config import store
from memoryhub.database import write_transaction
from memoryhub.jobs.kinds import Wait
from memoryhub.jobs.queue import CLOCK_TOLERANCE
from memoryhub.phrases import freeze, message_of, phrase

from .failures import ModelFailure, Usage
from .models import Call, Day
from .schema import ModelSettings

_BUSY_PAUSE = timedelta(seconds=3)
_GRACE = timedelta(seconds=10)


def reserve(call: Call, timeout: float, at_once: int | None = None) -> None:
    """Saves `call`, whose token counts are the most it may use, or raises Wait."""
    cap = store.load(ModelSettings).daily_token_cap
    with write_transaction():
        day, _ = Day.objects.select_for_update().get_or_create(date=timezone.localdate())
        under_way = day.calls.filter(outcome=Call.Outcome.RUNNING, deadline__gt=timezone.now())
        under_way = under_way.filter(started_at__lt=timezone.now() + CLOCK_TOLERANCE)
        # Waiting in the provider's queue instead would use up the call's deadline. Embeddings are quick.
        if at_once and under_way.filter(provider=call.provider, output_tokens__gt=0).count() >= at_once:
            raise Wait(phrase("The provider is busy with other calls."), timezone.now() + _BUSY_PAUSE)
        if day.tokens + call.tokens <= cap:
            day.tokens += call.tokens
            day.save()
            call.day, call.deadline = day, call.started_at + timedelta(seconds=timeout) + _GRACE
            call.save()
            return
        reserved = under_way.aggregate(tokens=Sum(F("input_tokens") + F("output_tokens"), default=0))["tokens"]
        if day.tokens - reserved + call.tokens <= cap:
            raise Wait(phrase("Calls under way may use up the daily token cap."), timezone.now() + _BUSY_PAUSE)
        day.stopped_at_cap = cap
        day.save()
    reason = phrase(
        "The daily token cap of %(cap)s leaves no room: %(used)s are used and this call may need %(needed)s. "
        "Raise the cap or wait until tomorrow.",
        cap=f"{cap:,}",
        used=f"{day.tokens - reserved:,}",
        needed=f"{call.tokens:,}",
    )
    raise Wait(reason, timezone.make_aware(datetime.combine(day.date + timedelta(days=1), time())))


def settle(call: Call, usage: Usage, failure: ModelFailure | None) -> bool:
    """Puts what the call used in place of what it reserved. False if `forget` has interrupted it meanwhile."""
    row = Call.objects.filter(pk=call.pk)
    with write_transaction():
        Day.objects.filter(pk=call.day_id).update(tokens=F("tokens") + sum(usage) - call.tokens)
        row.update(
            input_tokens=usage.input,
            output_tokens=usage.output,
            estimated=call.estimated,
            model=call.model,
            thought=call.thought,
            milliseconds=round((timezone.now() - call.started_at).total_seconds() * 1000),
        )
        return bool(
            row.filter(outcome=Call.Outcome.RUNNING).update(
                outcome=failure.cause.value if failure else Call.Outcome.OK,
                stored_error=freeze(message_of(failure)) if failure else None,
            )
        )
