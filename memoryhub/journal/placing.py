"""Finding the journal's numbers for the turns of a transcript that has none of its own.

A reader counts turns from the top of a file. That count is wrong for the journal when the file was replaced, when
another file or a hook told of the same session first, and when it opens with turns copied from another session.
So a reader marks each turn's prompt with "source:digest". The digest is the same in every copy of the turn, or blank.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, Max, OuterRef, Q

from memoryhub.journal.events import Conversation, Kind, NewEvent, Outcome
from memoryhub.journal.models import Event, Session, Tombstone, Turn, session_digest

_MARKS_A_QUERY = 500


@dataclass(frozen=True)
class Placement:
    """What became of a turn. Its later events, which may come in another piece, must follow it."""

    shift: int = 0  # added to its number
    is_dropped: bool = False  # the journal has it already, from elsewhere


@dataclass
class _Stored:
    number: int
    mark: str
    prompt: str
    time: datetime
    outcome: str
    is_bare: bool  # only a hook has told of it


def place(session: Session, piece: Conversation) -> tuple[list[NewEvent], Placement]:
    """The events to store, and what became of the last turn. Call it under the ledger's lock."""
    prompts = {event.turn or 0: event for event in piece.events if "mark" in event.meta}
    if not prompts:
        return piece.events, Placement()
    own, elsewhere = _known(session, [event.meta["mark"] for event in prompts.values()])
    # A fork copies all that came before, whatever has become of those turns' marks.
    copied_to = max((turn for turn, event in prompts.items() if event.meta["mark"] in elsewhere), default=0)
    stored = _Candidates(session, prompts, piece.is_rewritten)
    placements: dict[int | None, Placement] = {}
    last = Placement()
    for turn in dict.fromkeys(event.turn or 0 for event in piece.events):
        if (prompt := prompts.get(turn)) is None:
            last = Placement(last.shift)
        elif number := own.get(prompt.meta["mark"]):
            last = Placement(stored.passed(number) - turn)
        elif turn <= copied_to:
            last = Placement(last.shift, is_dropped=True)
        elif found := stored.take(turn, prompt):
            fits = found.is_bare or _source(found.mark) == _source(prompt.meta["mark"])
            last = Placement(found.number - turn, not (fits or (found.outcome == Outcome.OPEN and not found.mark)))
        else:
            last = Placement(stored.free_number(turn + last.shift) - turn)
        placements[turn] = last
    kept = ((event, placements[event.turn or 0]) for event in piece.events)
    return [event.moved(placement.shift) for event, placement in kept if not placement.is_dropped], last


def is_identity(mark: str) -> bool:
    return bool(mark.partition(":")[2])


class _Candidates:
    """The session's turns that an offered one may be, though their marks differ."""

    def __init__(self, session: Session, prompts: dict[int, NewEvent], is_rewritten: bool) -> None:
        self.is_rewritten, self.floor = is_rewritten, min(prompts) - 1
        self.offered = {_plain(event.text) for event in prompts.values()}
        self.top = session.turn_count and session.turns.aggregate(top=Max("number"))["top"]
        self.by_prompt: dict[str, list[_Stored]] = {}
        self.by_time: dict[datetime | None, list[_Stored]] = {}
        self.bare: dict[int, _Stored] = {}
        for each in _stored_turns(session, self.floor) if self.top else ():
            self.by_prompt.setdefault(each.prompt, []).append(each)
            self.by_time.setdefault(each.time, []).append(each)
            if each.is_bare or each.outcome == Outcome.LEARNING:
                self.bare[each.number] = each
        self.taken: set[int] = set()

    def passed(self, number: int) -> int:
        self.floor = max(self.floor, number)
        self.taken.add(number)
        return number

    def take(self, turn: int, prompt: NewEvent) -> _Stored | None:
        """The next with its words or, as forgetting and redaction change words, its time."""
        text, mark = "" if prompt.kind == Kind.TASK else _plain(prompt.text), prompt.meta["mark"]
        found = self._next(self.by_prompt.get(text, []), mark)
        if not found and not self.is_rewritten:
            found = self._next(self.by_time.get(prompt.time, []), mark)
        # A hook may have reported it in other words, and a turn spent on our own tasks keeps none.
        if not found and (bare := self.bare.get(turn)) and turn not in self.taken and bare.prompt not in self.offered:
            found = bare
        if found:
            self.passed(found.number)
        return found

    def free_number(self, wanted: int) -> int:
        self.top = max(wanted, self.top + 1)
        return self.top

    def _next(self, alike: list[_Stored], mark: str) -> _Stored | None:
        """`alike` is newest first."""
        while alike:
            each = alike.pop()
            has_other_id = is_identity(mark) and is_identity(each.mark) and _source(mark) == _source(each.mark)
            is_ahead = each.number > self.floor or (each.is_bare and each.number not in self.taken)
            if is_ahead and (self.is_rewritten or not has_other_id):
                return each
        return None


def _stored_turns(session: Session, floor: int) -> Iterator[_Stored]:
    told = Event.objects.filter(session=session, turn=OuterRef("number"), kind__in=[Kind.USER, Kind.TASK])
    turns = session.turns.annotate(is_told=Exists(told)).defer("answer", "tools").order_by("-number")
    for turn in turns.filter(Q(number__gt=floor) | Q(mark="", is_told=False)):
        prompt = _plain("".join(turn.user_messages[:1]))
        yield _Stored(turn.number, turn.mark, prompt, turn.time, turn.outcome, not turn.is_told)


def _known(session: Session, marks: Sequence[str]) -> tuple[dict[str, int], set[str]]:
    """The numbers of the session's turns with these marks, and the marks that other or forgotten sessions have."""
    own, elsewhere, marks = {}, set(), list(filter(is_identity, marks))
    for some in (marks[at : at + _MARKS_A_QUERY] for at in range(0, len(marks), _MARKS_A_QUERY)):
        turns = Turn.objects.filter(workspace=session.workspace_id, mark__in=some)
        for mark, holder, number in turns.values_list("mark", "session", "number"):
            if holder == session.pk:
                own[mark] = number
            else:
                elsewhere.add(mark)
        digests = {session_digest(mark): mark for mark in some}
        gone = Tombstone.objects.filter(workspace=session.workspace_id, digest__in=list(digests))
        elsewhere.update(digests[digest] for digest in gone.values_list("digest", flat=True))
    return own, elsewhere


def _source(mark: str) -> str:
    return mark.partition(":")[0]


def _plain(text: str) -> str:
    return "".join(text.split())
