"""One paragraph in the daily log when a session has gone quiet. The journal and the job outlive any restart."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from memoryhub.config import store
from memoryhub.jobs.kinds import Wait
from memoryhub.journal.events import Outcome
from memoryhub.journal.models import Session, Turn
from memoryhub.llm.failures import ModelFailure
from memoryhub.memory.folder import Folder, quick_text
from memoryhub.memory.formats import logs
from memoryhub.memory.formats.entries import fingerprint
from memoryhub.memory.models import Trace
from memoryhub.memory.pipelines import activity, asking, instructions, replies
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import cut_middle
from memoryhub.workspaces.models import Workspace

_USER_CHARS, _REPLY_CHARS, _REPLIES, _TURNS = 2000, 500, 2, 200
_CATCH_UP_WINDOW = timedelta(minutes=1)
_STAGE = activity.Stage.SUMMARY


def candidates(settings: MemorySettings, turns: Sequence[Turn]) -> set[int]:
    """The sessions that these completed turns may get summarised."""
    oldest = _oldest(settings)
    return {turn.session_id for turn in turns if settings.session_summary and turn.may_spend and turn.time > oldest}


def recent_sessions(workspace: Workspace, settings: MemorySettings) -> set[int]:
    """All that are young enough to be summarised."""
    sessions = Session.objects.filter(workspace=workspace, is_subagent=False, turns__time__gt=_oldest(settings))
    return set(sessions.values_list("pk", flat=True).distinct())


def summarise(session: Session, attempt: int) -> None:
    workspace, now = session.workspace, timezone.now()
    settings = store.load(MemorySettings, workspace)
    turns = _unsummarised(session)
    typed = "\n".join(turn.question for turn in turns)
    if not settings.enabled or not settings.session_summary or len(typed) < settings.summary_min_user_chars:
        return
    quiet_at = session.received_at + timedelta(milliseconds=settings.summary_idle_ms)
    if now < quiet_at:
        raise Wait(phrase("The session is still active."), quiet_at)
    too_old_at = turns[-1].time + timedelta(milliseconds=settings.summary_recover_max_age_ms)
    if now >= too_old_at:
        activity.note(workspace, _STAGE, phrase("A session grew too old before it could be summarised."))
        return
    day = settings.day_of(turns[-1].time)
    if _is_full(session, day, settings):
        return
    just_written = _summaries(session).filter(created_at__gt=now - _CATCH_UP_WINDOW).count()
    if now > quiet_at + _CATCH_UP_WINDOW and just_written >= settings.summary_recover_max_batch:
        raise Wait(phrase("Overdue summaries are written a few at a time."), now + _CATCH_UP_WINDOW)

    answers = "\n\n".join(cut_middle(turn.answer, _REPLY_CHARS) for turn in turns[-_REPLIES:])
    material = f"The user wrote:\n{typed[-_USER_CHARS:]}\n\nThe agent's last replies:\n{answers}"
    route, purpose = asking.distil_route(settings), gettext_noop("Session summary")
    try:
        paragraph = asking.ask(
            route, settings, workspace, purpose, instructions.SUMMARY, material, replies.read_summary
        )
    except ModelFailure as failure:
        backoff = settings.summary_retry_backoff_base_ms / 1000 * 2 ** (attempt - 1)
        failure.retry_after = max(failure.retry_after or 0, backoff)
        raise
    _write(session, settings, day, turns[-1], paragraph)


def _oldest(settings: MemorySettings) -> datetime:
    return timezone.now() - timedelta(milliseconds=settings.summary_recover_max_age_ms)


def _summaries(session: Session) -> QuerySet[Trace]:
    return Trace.objects.filter(workspace=session.workspace, kind=Trace.Kind.SUMMARY)


def _unsummarised(session: Session) -> list[Turn]:
    turns = session.turns.filter(outcome=Outcome.COMPLETED, may_spend=True).defer("tools")
    reached = _summaries(session).filter(session=session.key).aggregate(number=Max("turn__number"))["number"]
    later = turns if reached is None else turns.filter(number__gt=reached)
    return list(later.order_by("-number")[:_TURNS])[::-1]


def _is_full(session: Session, day: date, settings: MemorySettings) -> bool:
    limit = settings.summary_max_per_day
    if full := logs.count_summaries(quick_text(Folder(session.workspace).log_path(day))) >= limit:
        message = phrase(
            "The log of %(day)s has its %(limit)s summaries; later sessions got none.", day=day, limit=limit
        )
        activity.note(session.workspace, _STAGE, message)
    return full


def _write(session: Session, settings: MemorySettings, day: date, last: Turn, paragraph: str) -> None:
    folder = Folder(session.workspace)
    batch = fingerprint(f"{session.key}|{day}|{last.number}")
    block = logs.summary_block(last.time.astimezone(settings.zone), batch, paragraph)

    def add(text: str) -> str:
        # The session may have been forgotten, or the day filled, while the model was answering.
        if not Turn.objects.filter(pk=last.pk).exists() or _is_full(session, day, settings):
            return text
        trace, _ = Trace.objects.get_or_create(
            path=folder.key(folder.log_path(day)).path,
            workspace=session.workspace,
            session=session.key,
            kind=Trace.Kind.SUMMARY,
            day=day,
            text=block.strip(),
        )
        written.append(trace.pk)
        return text if batch in text else logs.append(text, day, block)

    written: list[int] = []
    folder.change(folder.log_path(day), add)
    if Trace.objects.filter(pk__in=written).update(turn=last):  # only now do these turns count as summarised
        activity.note(session.workspace, _STAGE, phrase("A summary was added to the log of %(day)s.", day=day))
