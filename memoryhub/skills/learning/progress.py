"""How far each session has been read, when its next review is due, and which reviewer owes it."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from memoryhub.database import write_transaction
from memoryhub.journal.models import Session, Turn
from memoryhub.llm.calls import Route, find_route
from memoryhub.phrases import freeze
from memoryhub.skills.models import Checkpoint
from memoryhub.skills.schema import DistillSettings
from memoryhub.workspaces.models import Workspace

UNREAD = Q(revision__gt=F("session__checkpoint__revision"))
OLDEST_FIRST = ("session__started_at", "session", "revision")
_CONSENTED = Q(may_spend=True) | Q(revision__lte=F("session__checkpoint__requested"))


def route_for(settings: DistillSettings) -> Route | None:
    return None if settings.provider_name == "rules" else find_route(settings.provider, settings.model)


def wants_model(settings: DistillSettings) -> bool:
    return settings.provider_name == "spawn" or route_for(settings) is not None


def owed(workspace: Workspace, settings: DistillSettings, *, by_model: bool) -> QuerySet[Turn]:
    """The turns that one reviewer can read now. A session is read in order, so the other's turns hold up later ones."""
    due = Checkpoint.objects.filter(session__workspace=workspace, due_at__lte=timezone.now())
    turns = Turn.objects.filter(UNREAD, session__in=due.values("session")).select_related("session")
    if not wants_model(settings):
        return turns.none() if by_model else turns.order_by(*OLDEST_FIRST)
    own = _CONSENTED if by_model else ~_CONSENTED
    before = Turn.objects.filter(UNREAD, ~own, session=OuterRef("session"), revision__lt=OuterRef("revision"))
    return turns.filter(own, ~Exists(before)).order_by(*OLDEST_FIRST)


def schedule(sessions: Collection[int], settings: DistillSettings) -> bool:
    """Call it in a transaction when these sessions have new turns. Returns whether any is due now."""
    _create_checkpoints(sessions)
    now = timezone.now()
    rows = Checkpoint.objects.filter(session__in=sessions).select_for_update(of=["self"]).select_related("session")
    checkpoints = list(rows.order_by("pk"))
    unread: dict[int, int] = {}
    for session, typed in Turn.objects.filter(UNREAD, session__in=sessions).values_list("session", "user_messages"):
        unread[session] = unread.get(session, 0) + len(typed)
    for each in checkpoints:
        if each.pk not in unread or not each.is_due:
            each.due_at = _due_at(each.session, unread.get(each.pk, 0), settings, now)
    Checkpoint.objects.bulk_create(checkpoints, update_conflicts=True, unique_fields=["pk"], update_fields=["due_at"])
    return any(each.is_due for each in checkpoints)


def request(sessions: QuerySet[Session], *, again: Q) -> None:
    """Make them due, and consent to model calls for their turns so far. Those that match `again` start over."""
    last = Turn.objects.filter(session=OuterRef("session")).values("session").annotate(last=Max("revision"))
    with write_transaction():
        _create_checkpoints(sessions.filter(checkpoint=None).values_list("pk", flat=True))
        checkpoints = Checkpoint.objects.filter(session__in=sessions)
        checkpoints.update(requested=Subquery(last.values("last")), due_at=timezone.now())
        checkpoints.filter(again).update(revision=0, asked=0, model_missed=False)


def advance(turns: Sequence[Turn], outcomes: dict[int, str], settings: DistillSettings, *, by_model: bool) -> None:
    """Move the checkpoints past `turns`. One that someone has moved back meanwhile stays there."""
    now = timezone.now()
    with write_transaction():
        rows = Checkpoint.objects.filter(session__in=outcomes).select_for_update().order_by("pk")
        moved = {each.pk: each for each in rows}
        skipped = Turn.objects.filter(UNREAD, session__in=outcomes).exclude(pk__in=[turn.pk for turn in turns])
        reached = {turn.session_id: turn.revision or 0 for turn in turns}
        left = list(skipped.values_list("session", "revision"))
        for session, revision in left:
            if (revision or 0) < reached[session]:
                moved.pop(session, None)
        unfinished = {session for session, _ in left}
        for session, each in moved.items():
            each.revision, each.stored_outcome, each.reviewed_at = reached[session], freeze(outcomes[session]), now
            each.model_missed, each.set_aside = each.model_missed or not by_model, False
            each.due_at = each.due_at if session in unfinished else None
        changed = ["revision", "stored_outcome", "reviewed_at", "model_missed", "set_aside", "due_at"]
        Checkpoint.objects.bulk_create(
            moved.values(), update_conflicts=True, unique_fields=["pk"], update_fields=changed
        )
        schedule(moved.keys(), settings)


def checkpoint_of(session: Session) -> Checkpoint:
    return Checkpoint.objects.filter(session=session).first() or Checkpoint(session_id=session.pk)


def message_count(session: Session, after: int) -> int:
    return sum(map(len, session.turns.filter(revision__gt=after).values_list("user_messages", flat=True)))


def _create_checkpoints(sessions: Iterable[int]) -> None:
    Checkpoint.objects.bulk_create([Checkpoint(session_id=pk) for pk in sorted(sessions)], ignore_conflicts=True)


def _due_at(session: Session, messages: int, settings: DistillSettings, now: datetime) -> datetime | None:
    if messages >= settings.min_user_messages:
        return now
    # An imported session went idle long ago; a client whose clock runs ahead must not put the review off.
    return min(session.active_at, session.received_at) + timedelta(minutes=settings.idle_minutes) if messages else None
