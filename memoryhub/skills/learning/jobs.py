"""When reviews run. A workspace has one job for each reviewer, so each review sees the lessons of the one before."""

from collections.abc import Sequence
from functools import cache
from math import ceil
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.config import store
from memoryhub.database import write_transaction
from memoryhub.errors import Conflict
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import Lane, job
from memoryhub.jobs.models import Job
from memoryhub.journal.models import Session, Turn
from memoryhub.llm.agent import offer
from memoryhub.llm.calls import find_route
from memoryhub.phrases import phrase
from memoryhub.skills.evidence.journal import exchanges_of
from memoryhub.skills.learning import progress
from memoryhub.skills.learning.cues import review as cues
from memoryhub.skills.learning.model import review as model
from memoryhub.skills.learning.model.conversation import usual_tokens
from memoryhub.skills.learning.model.prompt import CONVERSATION, ROOM
from memoryhub.skills.models import Checkpoint
from memoryhub.skills.schema import DistillSettings
from memoryhub.workspaces.models import Workspace

_CUE_TURNS = 500
_TURNS_A_CALL, _TOKENS_A_TURN = 32, 160  # as measured on real histories
_TOKENS_A_CALL = 1500  # the instructions, and a guess at the lessons


@job("distill.cues", _("Look for stated rules"))
def review_by_cues(job: Job) -> None:
    """Every review starts here, so that turns which need no model never wait for one."""
    workspace, settings = job.workspace, store.load(DistillSettings, job.workspace)
    if workspace is None or not settings.enabled:
        return
    if turns := list(progress.owed(workspace, settings, by_model=False)[:_CUE_TURNS]):
        progress.advance(turns, cues.review(workspace, settings, turns), settings, by_model=False)
    if len(turns) == _CUE_TURNS:
        _start(workspace)
    if progress.owed(workspace, settings, by_model=True).exists():
        queue.enqueue(review_by_model, workspace.pk, workspace=workspace)


@job("distill.model", _("Review sessions for lessons"), lane=Lane.MODEL)
def review_by_model(job: Job) -> None:
    workspace, settings = job.workspace, store.load(DistillSettings, job.workspace)
    if workspace is None or not settings.enabled:
        return
    model.review_next(workspace, settings, attempt=job.attempts)
    if progress.owed(workspace, settings, by_model=True).exists():
        queue.enqueue(review_by_model, workspace.pk, workspace=workspace)
    if progress.owed(workspace, settings, by_model=False).exists():
        _start(workspace)


@job("distill.idle", _("Look for idle sessions"), every=60)
def review_idle(job: Job) -> None:
    # Asking for a job again would revive one that has given up, and spend without end.
    busy = Job.objects.filter(kind=review_by_model.name).values("workspace")
    due = Checkpoint.objects.filter(due_at__lte=timezone.now()).values("session__workspace")
    for workspace in Workspace.objects.filter(pk__in=due).exclude(pk__in=busy):
        if store.load(DistillSettings, workspace).enabled:
            _start(workspace)


@job("distill.review", _("Review a session for skills"))
def review_session(job: Job) -> None:
    """Release 0.1 queued one of these for each session that was due."""
    for session in Session.objects.filter(pk=job.key):
        with write_transaction():
            Checkpoint.objects.update_or_create(session=session, defaults={"due_at": timezone.now()})
            _start(session.workspace)


def schedule_reviews(workspace: Workspace, turns: Sequence[Turn]) -> None:
    settings = store.load(DistillSettings, workspace)
    if settings.enabled and (sessions := {turn.session_id for turn in turns if turn.user_messages}):
        with write_transaction():
            if progress.schedule(sessions, settings):
                _start(workspace)


def reflect_now(session: Session) -> None:
    """Review what is new, however little; if nothing is, review the whole session again."""
    if not store.load(DistillSettings, session.workspace).enabled:
        raise Conflict(phrase("Learning skills is switched off. Switch it on in the distill settings."))
    if not progress.message_count(session, after=0):
        raise Conflict(phrase("This session has no finished turn with a message from a person."))
    with write_transaction():
        is_new = progress.message_count(session, after=progress.checkpoint_of(session).revision)
        progress.request(Session.objects.filter(pk=session.pk), again=Q(pk__in=[] if is_new else [session.pk]))
        _start(session.workspace)
        queue.retry(review_jobs(session.workspace))


def review_jobs(workspace: Workspace) -> QuerySet[Job]:
    return Job.objects.filter(kind__in=[review_by_cues.name, review_by_model.name], key=str(workspace.pk))


def backlog(workspaces: Sequence[Workspace]) -> QuerySet[Turn]:
    """What `read_backlog` gives a model: all unread turns, and whole sessions of which a model missed any."""
    learning = list(_open_to_a_model(workspaces))
    unread = Q(session__checkpoint=None) | Q(session__checkpoint__model_missed=True) | progress.UNREAD
    return Turn.objects.filter(unread, workspace__in=learning, revision__isnull=False).exclude(user_messages=[])


def read_backlog(workspaces: Sequence[Workspace]) -> bool:
    """This consents to the calls, also for turns imported without consent. Returns whether any has a model to call."""
    routed = [each for each in workspaces if progress.route_for(store.load(DistillSettings, each))]
    for workspace in routed:
        with write_transaction():
            sessions = Session.objects.filter(pk__in=backlog([workspace]).values("session"))
            progress.request(sessions, again=Q(model_missed=True))
            _start(workspace)
    return bool(routed)


@receiver(offer.accepted)
def _read_with_agents(workspaces: Sequence[Workspace], **_: Any) -> None:
    """A workspace with a route of its own is left out: the click did not consent to spending there."""
    read_backlog([each for each in workspaces if not store.load(DistillSettings, each).provider])


def missed_by_model(workspaces: Sequence[Workspace]) -> list[Workspace]:
    """Those that have a model now, and sessions that only the cues have read."""
    missed = Checkpoint.objects.filter(session__workspace__in=workspaces, model_missed=True)
    keys = set(missed.values_list("session__workspace", flat=True).distinct())
    settings = _open_to_a_model([each for each in workspaces if each.pk in keys])
    route = cache(find_route)  # most workspaces share the site's
    return [each for each, own in settings.items() if route(own.provider, own.model)]


def _open_to_a_model(workspaces: Sequence[Workspace]) -> dict[Workspace, DistillSettings]:
    settings = store.load_each(DistillSettings, workspaces)
    return {each: own for each, own in settings.items() if own.enabled and own.provider_name != "rules"}


def estimate_backlog(workspaces: Sequence[Workspace]) -> dict[str, int]:
    """From counts alone, so that a page can show it however long the history is."""
    counts = (
        backlog(workspaces).values("workspace").annotate(turns=Count("pk"), sessions=Count("session", distinct=True))
    )
    calls = sum(ceil(each["turns"] / _TURNS_A_CALL) for each in counts)
    return {
        "sessions": sum(each["sessions"] for each in counts),
        "calls": calls,
        "input_tokens": _TOKENS_A_CALL * calls + _TOKENS_A_TURN * sum(each["turns"] for each in counts),
    }


def estimate_calls(workspace: Workspace, turns: Sequence[Turn]) -> int:
    settings = store.load(DistillSettings, workspace)
    if not settings.enabled or progress.route_for(settings) is None or not any(turn.user_messages for turn in turns):
        return 0
    return ceil(sum(map(usual_tokens, exchanges_of(turns))) / (ROOM * CONVERSATION))


def _start(workspace: Workspace) -> None:
    queue.enqueue(review_by_cues, workspace.pk, workspace=workspace)
