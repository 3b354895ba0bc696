"""One review by a model: the oldest turns that are owed, as many as one call holds."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_noop

from memoryhub.database import write_transaction
from memoryhub.jobs.kinds import Wait
from memoryhub.journal.models import Turn, TurnNote
from memoryhub.llm.calls import Route, ask, prompt_room
from memoryhub.llm.failures import Cause, ModelFailure
from memoryhub.phrases import phrase
from memoryhub.skills.evidence.journal import exchanges_of
from memoryhub.skills.learning import progress
from memoryhub.skills.learning.model import changes, prompt
from memoryhub.skills.learning.model.conversation import usual_tokens
from memoryhub.skills.learning.model.reply import parse_reply
from memoryhub.skills.learning.openings import withdraw_quotes, without_openings
from memoryhub.skills.lessons import reading
from memoryhub.skills.lessons.filing import filing
from memoryhub.skills.models import Checkpoint
from memoryhub.skills.schema import DistillSettings
from memoryhub.text.cleaning import estimate_tokens
from memoryhub.workspaces.models import Workspace

_TURNS = 80  # more would teach more than one reply can hold
_TRIES_BEFORE_OTHERS = 3


def review_next(workspace: Workspace, settings: DistillSettings, *, attempt: int) -> None:
    """It runs again when an agent fetches or answers its task, so it changes nothing until it has a reply."""
    if (route := progress.route_for(settings)) is None:
        if progress.owed(workspace, settings, by_model=True).exists():
            raise Wait(phrase("The reviewer is set to spawn, but no model is chosen. Choose one, or set it to auto."))
        return
    room = _room(route, settings)
    # After a failure the pack is smaller, since its size may have been the cause.
    if not (turns := _pack(workspace, settings, room * prompt.CONVERSATION / min(attempt, 4))):
        return
    sessions = {turn.session_id for turn in turns}
    try:
        outcome = _review(workspace, settings, route, turns, room)
    except ModelFailure as failure:
        checkpoints = Checkpoint.objects.filter(session__in=sessions)
        checkpoints.update(asked=0)
        if attempt >= _TRIES_BEFORE_OTHERS and failure.cause in (Cause.INVALID, Cause.CUT, Cause.BLANK):
            checkpoints.update(set_aside=True)
        raise
    nothing = phrase("The model found nothing worth keeping.")
    progress.advance(turns, {each: outcome.get(each) or nothing for each in sessions}, settings, by_model=True)


def _room(route: Route, settings: DistillSettings) -> int:
    whole = prompt_room(route, settings.max_tokens)
    return prompt.ROOM if whole is None else min(prompt.ROOM, max(whole - estimate_tokens(prompt.SYSTEM), 1))


def _pack(workspace: Workspace, settings: DistillSettings, room: float) -> list[Turn]:
    """Once chosen it stays the same, so that turns which come in meanwhile cannot void an agent's answer."""
    owed = progress.owed(workspace, settings, by_model=True)
    if chosen := list(owed.filter(revision__lte=F("session__checkpoint__asked"))[:_TURNS]):
        return chosen
    turns = list(owed.filter(session__checkpoint__set_aside=False)[:_TURNS])
    turns = turns or list(owed.filter(session__in=owed.values("session")[:1])[:_TURNS])
    for count, exchange in enumerate(exchanges_of(turns)):
        room -= usual_tokens(exchange)
        if room < 0:
            del turns[max(count, 1) :]
            break
    reading.sync(workspace)  # so that what was added by hand is older than the question
    with write_transaction():
        for session, revision in {turn.session_id: turn.revision for turn in turns}.items():
            Checkpoint.objects.filter(session=session).update(asked=revision, asked_at=timezone.now())
    return turns


def _review(
    workspace: Workspace, settings: DistillSettings, route: Route, turns: list[Turn], room: int
) -> dict[int, str]:
    """What came of it, for each session that it cited."""
    if not any(turn.user_messages for turn in turns):
        return {}
    asked_at = progress.checkpoint_of(turns[0].session).asked_at or timezone.now()
    typed, openings = without_openings(workspace, turns)
    exchanges = [replace(exchanges_of([turn], with_output=True)[0], messages=typed[turn.pk]) for turn in turns]
    withdraw_quotes(workspace, openings)
    with filing(workspace) as filer:
        library = prompt.relevant(changes.library_of(filer), exchanges, room)
        ids = {lesson.pk for lesson in filer.lessons}
    reply = ask(
        route,
        plugin=settings.name,
        purpose=gettext_noop("Skill review"),
        workspace=workspace,
        system=prompt.SYSTEM,
        prompt=prompt.review_prompt(library, [turn.session_id for turn in turns], exchanges, _notes(turns), room),
        max_tokens=settings.max_tokens,
        timeout=settings.timeout_ms / 1000,
        parse=partial(parse_reply, turns=len(turns), lessons=ids),
        json_mode=True,
        key=hashlib.sha256(repr([(turn.pk, turn.revision) for turn in turns] + [asked_at]).encode()).hexdigest(),
    )
    with filing(workspace, made_by=str(route)) as filer:
        if _changed_meanwhile(turns):
            raise Wait(phrase("The session changed during the review, which will run again."), timezone.now())
        cited = changes.file_reply(filer, reply, turns, library, asked_at)
    return dict.fromkeys((turn.session_id for turn in cited), filer.outcome)


def _changed_meanwhile(turns: Sequence[Turn]) -> bool:
    """What was forgotten while the model was thinking must not come back through its reply."""
    stored = dict(Turn.objects.filter(pk__in=[turn.pk for turn in turns]).values_list("pk", "user_messages"))
    return any(stored.get(turn.pk, [None])[: len(turn.user_messages)] != turn.user_messages for turn in turns)


def _notes(turns: Sequence[Turn]) -> list[str]:
    """The turn records of these turns, and those that came too late for the last review."""
    late = Q(
        turn__session__in={turn.session_id for turn in turns},
        turn__revision__lte=F("turn__session__checkpoint__revision"),
        created_at__gt=F("turn__session__checkpoint__reviewed_at"),
    )
    notes = TurnNote.objects.filter(Q(turn__in=turns) | late)
    return list(notes.order_by("turn__revision").values_list("text", flat=True))
