"""Turn records: what the user required and taught, and the reusable methods. Reflection reads them in the journal."""

from django.db.models import F
from django.utils.translation import gettext_noop

from memoryhub.database import write_transaction
from memoryhub.jobs.kinds import Wait
from memoryhub.journal.events import Kind
from memoryhub.journal.models import Turn, TurnNote
from memoryhub.llm.calls import ask, chars_that_fit
from memoryhub.llm.failures import Usage

from . import loading, prompts
from .models import TurnRecord
from .recording import no_route
from .rules.history import Step
from .rules.projection import Shown, project
from .schema import StepwiseSettings

_OUR_TOOLS = ("memory_search", "knowledge_search", "knowledge_read")


def write(turn: Turn, settings: StepwiseSettings) -> None:
    if not settings.writes_turns or TurnRecord.objects.filter(turn=turn, revision=turn.revision).exists():
        return
    if (route := settings.route()) is None:
        raise Wait(no_route())
    spent: list[Usage] = []
    text: str | None = None
    room = chars_that_fit(route, prompts.TURN_SYSTEM, settings.max_tokens, settings.context_chars)
    try:
        text = ask(
            route,
            plugin=StepwiseSettings.name,
            purpose=gettext_noop("Turn record"),
            workspace=turn.workspace,
            system=prompts.TURN_SYSTEM,
            prompt=prompts.turn_prompt(_projected(turn, settings), room),
            max_tokens=settings.max_tokens,
            timeout=settings.timeout_ms / 1000,
            on_usage=spent.append,
            key=str(turn.revision),
        )
    finally:
        _store(turn, text, sum(map(sum, spent)))


def _projected(turn: Turn, settings: StepwiseSettings) -> list[Shown]:
    events = turn.session.events.filter(turn=turn.number).exclude(kind=Kind.REPLACEMENT)
    history = loading.history_of(events, results_up_to=settings.mask_over_chars)
    records = loading.written(turn.session, history.steps[0].first_seq) if history.steps else {}
    shown = project(history, settings.policy(records, "hybrid"), newest_raw=False)
    return [each for each in shown if not (isinstance(each.block, Step) and _recalls(each.block))]


def _recalls(step: Step) -> bool:
    """We never learn from our own output."""
    return any(call.name.endswith(_OUR_TOOLS) for call in step.calls)


def _store(turn: Turn, text: str | None, tokens: int) -> None:
    with write_transaction():
        if not Turn.objects.filter(pk=turn.pk).exists():  # forgotten while the model worked
            return
        TurnRecord.objects.get_or_create(turn=turn)
        done = {} if text is None else {"revision": turn.revision}
        TurnRecord.objects.filter(turn=turn).update(tokens=F("tokens") + tokens, **done)
        if text is not None:
            # A new row rather than an edit, so that whoever reads lessons by their id sees the change.
            TurnNote.objects.filter(turn=turn).delete()
            if not prompts.is_nothing(text):
                TurnNote.objects.create(turn=turn, text=text)
