"""Keeping Turn rows in step with events, which may come in any order."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import QuerySet

from memoryhub.journal.assembly import assemble, infer_turn
from memoryhub.journal.events import Kind, Outcome
from memoryhub.journal.inserting import AnyEvent
from memoryhub.journal.models import Event, Ledger, Session, Turn
from memoryhub.workspaces.models import Workspace

_KEYS_A_QUERY = 500
_CONTENT = [Kind.USER, Kind.TASK, Kind.ASSISTANT, Kind.TOOL_CALL, Kind.TOOL_RESULT]


def update(fresh: Mapping[Session, Sequence[AnyEvent]], ledger: Ledger, *, may_spend: bool) -> list[Turn]:
    """Make or revise the turns that newly stored events touch. Returns those that this finished or changed."""
    changed = [
        turn
        for session, events in fresh.items()
        for turn in (_whole_turns if session.whole_turns else _touched_turns)(session, events)
    ]
    finished = [turn for turn in changed if turn.outcome not in (Outcome.OPEN, Outcome.LEARNING)]
    for turn in finished:
        ledger.revision += 1
        turn.revision, turn.may_spend = ledger.revision, may_spend
    for turn in changed:
        if turn.pk:
            turn.save()
        else:
            turn.session.turn_count += 1
    Turn.objects.bulk_create([turn for turn in changed if not turn.pk])
    if finished:
        ledger.save()
    return finished


def allow_spending(workspace: Workspace, declined: QuerySet[Turn]) -> list[Turn]:
    """Each finishes anew, so that every plugin gets it again. Call it in a transaction."""
    if not declined.exists():
        return []
    ledger = Ledger.objects.select_for_update().get(workspace=workspace)
    allowed = list(declined.select_related("session").order_by("revision"))
    for turn in allowed:
        ledger.revision += 1
        turn.revision, turn.may_spend = ledger.revision, True
    Turn.objects.bulk_update(allowed, ["revision", "may_spend"], batch_size=100)
    ledger.save()
    return allowed


def _whole_turns(session: Session, events: Sequence[AnyEvent]) -> list[Turn]:
    return [
        Turn(session=session, workspace=session.workspace, number=number, **assemble(own, superseded=False))
        for number, own in _by_turn(events).items()
    ]


def _touched_turns(session: Session, events: Sequence[AnyEvent]) -> list[Turn]:
    # Of a new session there is nothing to read back.
    is_all = not session.next_seq and all(each.turn is not None and "inherited" not in each.meta for each in events)
    news: list[AnyEvent] = [*events, *([] if is_all else _place_unnumbered(session, events))]
    # Inherited events are in a fork's context, but their turns are the parent's and are learned from there.
    touched = _by_turn(each for each in news if not each.meta.get("inherited"))
    if not touched:
        return []
    nearby = () if is_all else session.turns.filter(number__range=(min(touched) - 1, max(touched) + 1))
    stored = {turn.number: turn for turn in nearby}
    begun = {*stored, *touched}
    changed = []
    for number in sorted(begun):
        turn = stored.get(number) or Turn(number=number)
        turn.session, turn.workspace = session, session.workspace
        superseded = number + 1 in begun
        if not _is_stale(turn, touched.get(number, []), superseded):
            continue
        own: Iterable[AnyEvent] = touched[number] if is_all else session.events.filter(turn=number)
        fields = assemble(sorted(own, key=lambda event: event.seq), superseded=superseded)
        if not turn.pk or any(getattr(turn, name) != value for name, value in fields.items()):
            for name, value in fields.items():
                setattr(turn, name, value)
            changed.append(turn)
    return changed


def _is_stale(turn: Turn, news: list[AnyEvent], superseded: bool) -> bool:
    if turn.outcome == Outcome.LEARNING:
        return False
    if not turn.pk or turn.outcome != Outcome.OPEN:
        return bool(news)
    # Assembling an open turn after every step would make a long run quadratic.
    return superseded or any(event.kind in (Kind.USER, Kind.TASK, Kind.TURN_END) for event in news)


def _place_unnumbered(session: Session, new: Sequence[AnyEvent]) -> list[Event]:
    """Only those between the numbered neighbours of the `new` events can have become placeable."""
    unnumbered = session.events.filter(turn=None, kind__in=_CONTENT)
    if not unnumbered.exists():
        return []
    seqs = session.events.exclude(turn=None).values_list("seq", flat=True)
    last = seqs.filter(seq__gt=new[-1].seq).order_by("seq").first()
    last = last or max((event.seq for event in new if event.turn is not None), default=-1)
    span = seqs.filter(seq__lt=new[0].seq).order_by("-seq").first() or 0, last
    numbered = list(seqs.filter(seq__range=span).order_by("seq").values_list("seq", "kind", "turn"))
    placed = []
    for event in unnumbered.filter(seq__range=span).only("session", "seq", "kind", "meta"):
        at = bisect(numbered, event.seq, key=lambda row: row[0])
        event.turn = infer_turn(numbered[at - 1][1:] if at else None, numbered[at][1:])  # type: ignore[arg-type]
        if event.turn is not None:
            placed.append(event)
    for turn, own in _by_turn(placed).items():
        for start in range(0, len(own), _KEYS_A_QUERY):
            session.events.filter(seq__in=[each.seq for each in own[start : start + _KEYS_A_QUERY]]).update(turn=turn)
    return placed


def _by_turn(events: Iterable[AnyEvent]) -> dict[int, list[AnyEvent]]:
    groups: dict[int, list[AnyEvent]] = defaultdict(list)
    for event in events:
        if event.turn is not None:
            groups[event.turn].append(event)
    return dict(groups)
