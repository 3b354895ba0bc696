"""Adding events to the journal. A repeat changes nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from django.contrib.auth.models import User
from django.utils import timezone

from memoryhub import limits
from memoryhub.config.redaction import InputFilter
from memoryhub.errors import Conflict
from memoryhub.journal import learning, placing, turns
from memoryhub.journal.events import Conversation, Kind, NewEvent
from memoryhub.journal.inserting import EventRow, insert
from memoryhub.journal.models import Ledger, Session, Tombstone, Turn, session_digest
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import cut_middle, one_line, storable
from memoryhub.workspaces.models import Workspace

_DESCRIPTION = ("next_seq", "title", "turn_count", "started_at", "active_at", "received_at", "live_at", "import_digest")


@dataclass
class Offer:
    """A piece of a session that has been `redacted`, and what came of it."""

    piece: Conversation
    accepted: int = 0  # turns if it was sent as whole turns, else events
    duplicates: int = 0
    forgotten: bool = False  # dropped, because a user had the session forgotten
    last_turn: placing.Placement = field(default_factory=placing.Placement)


def redacted(conversation: Conversation, input_filter: InputFilter) -> Conversation:
    """A copy that may be stored. Slow, so do it before taking any lock."""
    secrets: set[str] = set()
    redact = partial(input_filter, secrets=secrets)
    return replace(
        conversation,
        secrets=secrets,
        id=storable(conversation.id),
        cwd=storable(conversation.cwd),
        host=storable(conversation.host)[:40],
        parent=storable(conversation.parent)[:200],
        events=[_redacted(event, redact) for event in learning.marked(conversation.events)],
    )


def append(workspace: Workspace, user: User, offers: Sequence[Offer], *, may_spend: bool) -> list[Turn]:
    """Returns the turns that this finished or changed. Call it in a transaction."""
    if not (offers := [offer for offer in offers if offer.piece.events]):
        return []
    ledger, _created = Ledger.objects.select_for_update().get_or_create(workspace=workspace)
    sessions = _sessions(workspace, user, offers)
    seen: dict[Session, set[int | None]] = defaultdict(set)
    new: dict[Session, list[EventRow]] = defaultdict(list)
    for offer in offers:
        if session := sessions.get(offer.piece.id):
            events, offer.last_turn = placing.place(session, offer.piece)
            offer.duplicates += len(offer.piece.events) - len(events)
            offer.piece = replace(offer.piece, events=events)
            seen[session].update(_stored(session, offer.piece))
            (_add_turns if session.whole_turns else _add_events)(session, offer, seen[session], new[session])
            if offer.accepted and not offer.piece.is_imported:
                session.live_at = timezone.now()
            session.import_digest = offer.piece.digest or session.import_digest
            if offer.piece.digest and not offer.accepted:
                session.save(update_fields=["import_digest"])
        offer.forgotten = session is None
    fresh = {session: sorted(rows, key=lambda row: row.seq) for session, rows in new.items() if rows}

    insert(event for events in fresh.values() for event in events)
    finished = turns.update(fresh, ledger, may_spend=may_spend)
    for session, rows in fresh.items():
        _describe(session, rows)
        session.save(update_fields=_DESCRIPTION)
    # A fork that has only copies so far is no session yet.
    if empty := [session.pk for session in sessions.values() if not session.next_seq]:
        Session.objects.filter(pk__in=empty).delete()
    return finished


def _redacted(event: NewEvent, redact: Callable[[str], str]) -> NewEvent:
    limit = limits.TOOL_TEXT_CHARS if event.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT) else limits.MESSAGE_CHARS
    meta = event.meta | {"calls": [_id(each) for each in event.meta["calls"]]} if "calls" in event.meta else event.meta
    return NewEvent(
        event.seq,
        event.kind,
        event.turn,
        event.step,
        event.time,
        ok=event.ok,
        # Redact first: a cut through a secret would leave a part that no rule knows.
        text="" if event.kind == Kind.INJECTED else cut_middle(redact(event.text), limit),
        size=len(event.text) if event.size is None else event.size,
        name=event.name if event.kind == Kind.TURN_END else redact(event.name)[:200],
        call_id=_id(event.call_id),
        meta=meta,
    )


def _id(text: str) -> str:
    return storable(text)[:200]


def _sessions(workspace: Workspace, user: User, offers: list[Offer]) -> dict[str, Session]:
    """By key, less forgotten ones."""
    known = Session.objects.filter(workspace=workspace, key__in={offer.piece.id for offer in offers})
    sessions = {session.key: session for session in known}
    if unknown := {session_digest(each.piece.id): each for each in reversed(offers) if each.piece.id not in sessions}:
        for tombstone in Tombstone.objects.filter(workspace=workspace, digest__in=list(unknown)):
            del unknown[tombstone.digest]
        created = [_new_session(workspace, user, offer.piece) for offer in reversed(unknown.values())]
        sessions |= {session.key: session for session in Session.objects.bulk_create(created)}
    for piece in (offer.piece for offer in offers if offer.piece.id in sessions):
        sessions[piece.id].workspace = workspace
        if sessions[piece.id].whole_turns != piece.whole_turns:
            raise Conflict(
                phrase("The session “%(id)s” cannot take both turns and events. Use another session.id.", id=piece.id)
            )
    return sessions


def _new_session(workspace: Workspace, user: User, piece: Conversation) -> Session:
    now = timezone.now()
    start = piece.events[0].time or now
    return Session(
        workspace=workspace,
        user=user,
        key=piece.id,
        host=piece.host,
        cwd=piece.cwd or workspace.cwd,
        parent=piece.parent,
        is_subagent=piece.is_subagent,
        whole_turns=piece.whole_turns,
        started_at=start,
        active_at=start,
        received_at=now,
    )


def _stored(session: Session, piece: Conversation) -> Iterable[int]:
    """The turn numbers or seqs that the journal has within the span of those offered."""
    if not (session.next_seq and piece.events):
        return []
    if session.whole_turns:
        numbers = [event.turn or 0 for event in piece.events]
        return session.turns.filter(number__range=(min(numbers), max(numbers))).values_list("number", flat=True)
    seqs = [event.seq for event in piece.events]
    return session.events.filter(seq__range=(min(seqs), max(seqs))).values_list("seq", flat=True)


def _add_events(session: Session, offer: Offer, seen: set[int | None], rows: list[EventRow]) -> None:
    for event in offer.piece.events:
        if event.seq in seen:
            offer.duplicates += 1
        else:
            offer.accepted += 1
            seen.add(event.seq)
            rows.append(_row(session, event, event.seq))


def _add_turns(session: Session, offer: Offer, seen: set[int | None], rows: list[EventRow]) -> None:
    for event in offer.piece.events:
        if event.turn not in seen:
            rows.append(_row(session, event, session.next_seq + len(rows)))
        if event.kind == Kind.TURN_END:
            offer.duplicates += event.turn in seen
            offer.accepted += event.turn not in seen
            seen.add(event.turn)


def _row(session: Session, event: NewEvent, seq: int) -> EventRow:
    return EventRow(
        session_id=session.pk,
        seq=seq,
        kind=str(Kind.TASK if session.is_subagent and event.kind == Kind.USER else event.kind),
        turn=event.turn,
        step=event.step,
        time=event.time or timezone.now(),
        text=event.text,
        name=str(event.name),
        call_id=event.call_id,
        ok=event.ok,
        size=event.size or 0,
        meta=event.meta,
    )


def _describe(session: Session, events: list[EventRow]) -> None:
    prompts = (each for each in events if each.kind in (Kind.TURN_START, Kind.USER, Kind.TASK) and each.text.strip())
    opening = next((each for each in prompts if not each.meta.get("inherited")), None)
    if opening and (not session.title or opening.time < session.started_at):
        session.title = one_line(opening.text[:1000], 120)
    session.next_seq = max(session.next_seq, events[-1].seq + 1)
    session.started_at = min(session.started_at, *(event.time for event in events))
    session.active_at = max(session.active_at, *(event.time for event in events))
    session.received_at = timezone.now()
