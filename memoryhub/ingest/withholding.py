"""Dropping what was said while a workspace's recording was paused, whenever and however it arrives."""

from dataclasses import replace

from django.db.models import Max, QuerySet

from memoryhub.database import write_transaction
from memoryhub.errors import Conflict
from memoryhub.journal.events import Conversation, NewEvent
from memoryhub.journal.models import session_digest
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import storable
from memoryhub.workspaces.models import Pause, Withheld, Workspace

_Mark = tuple[int | None, int | None]  # a turn, or else a seq


def without_paused(workspace: Workspace, pauses: list[Pause], piece: Conversation) -> Conversation:
    """A turn goes whole, since its answer repeats its prompt. Its number is noted, since a time may be missing."""
    if not pauses:
        return piece
    is_paused = any(pause.ended_at is None for pause in pauses)
    if is_paused and piece.is_imported:  # most of a history is older, and must not be kept out for ever
        raise Conflict(phrase("Recording is paused in %(workspace)s. Resume it, then import.", workspace=workspace))

    def is_private(event: NewEvent) -> bool:
        time = event.time if event.text else None  # the end of a turn may bear the time of the next prompt
        return is_paused or any(time and each.ended_at and each.started_at <= time < each.ended_at for each in pauses)

    digest = session_digest(storable(piece.id))
    known: set[_Mark] = set(Withheld.objects.filter(workspace=workspace, digest=digest).values_list("turn", "seq"))
    if new := {_mark(event) for event in piece.events if is_private(event)} - known:
        with write_transaction():
            Withheld.objects.bulk_create(Withheld(workspace=workspace, digest=digest, turn=t, seq=s) for t, s in new)
    known |= new
    return replace(piece, events=[event for event in piece.events if _mark(event) not in known])


def last_turn(workspaces: QuerySet[Workspace], session: str) -> int:
    """The highest number that a withheld turn of the session has used up."""
    withheld = Withheld.objects.filter(workspace__in=workspaces, digest=session_digest(storable(session)))
    return withheld.aggregate(last=Max("turn"))["last"] or 0


def _mark(event: NewEvent) -> _Mark:
    return (None, event.seq) if event.turn is None else (event.turn, None)
