"""What people have told their agents in more than one session, lesson or not. It is read from the journal each time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.journal.models import Turn
from memoryhub.skills.lessons import access, deciding, tellings, writing
from memoryhub.skills.lessons.filing import filing
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.sticking import echoes
from memoryhub.skills.sticking.echoes import Echo, Message
from memoryhub.text.likeness import overlap, same
from memoryhub.workspaces.models import Workspace

TURNS_READ = 5000  # the newest
_PRECEDENCE = (LessonState.APPROVED, LessonState.REJECTED, LessonState.PENDING, LessonState.MAYBE, LessonState.RETIRED)


@dataclass
class Said:
    """One session's saying of it."""

    turn: Turn
    quote: str


@dataclass
class Repeat:
    text: str
    lesson: Lesson | None = None
    by_session: dict[int, Said] = field(default_factory=dict)

    @property
    def said(self) -> list[Said]:
        return sorted(self.by_session.values(), key=lambda said: said.turn.time)

    @property
    def is_open(self) -> bool:
        return self.lesson is None or self.lesson.is_open

    @property
    def approved_at(self) -> datetime | None:
        return self.lesson.approved_at if self.lesson and self.lesson.state == LessonState.APPROVED else None

    @property
    def workspaces(self) -> list[int]:
        """Where it was said most first."""
        return [pk for pk, _count in Counter(said.turn.workspace_id for said in self.said).most_common()]


def find(caller: Caller, workspaces: Sequence[Workspace]) -> list[Repeat]:
    """Most repeated first. What a person has turned down or retired is left out."""
    lessons = list(access.listed(caller, workspaces).filter(retires=False))
    repeats, cited = _of_lessons(caller, workspaces, lessons)
    turns = Turn.objects.filter(workspace__in=workspaces)
    rows = _by_id(turns.order_by("-time", "-pk")[:TURNS_READ])
    unknown = []
    for echo in echoes.find(_message(row) for row in reversed(rows.values())):
        places = {rows[message.turn].workspace_id for message, _order in echo.sayings}
        lesson = _lesson_for(echo, [each for each in lessons if each.user_id or each.workspace_id in places], cited)
        repeat = repeats.setdefault(lesson.pk, Repeat(lesson.text, lesson)) if lesson else Repeat(echo.text)
        unknown += [] if lesson else [repeat]
        for message, order in echo.sayings:
            repeat.by_session.setdefault(message.session, Said(rows[message.turn], order.sentence))
    live = [each for each in repeats.values() if each.is_open or each.approved_at]
    return sorted((*live, *unknown), key=lambda each: -len(each.by_session))


def keep(caller: Caller, home: Lesson | Workspace, text: str, turns: Iterable[Turn], *, everywhere: bool) -> None:
    """`home` is the lesson that waits to say it, or else the workspace."""
    if isinstance(lesson := home, Lesson):
        access.require_move(caller, lesson, everywhere or None)
        deciding.approve(lesson, caller.user, text=text, everywhere=everywhere or None)
    else:
        lesson = writing.write(caller, lesson, text, everywhere=everywhere)
    _cite(lesson, turns)


def turn_down(caller: Caller, home: Lesson | Workspace, text: str, turns: Iterable[Turn]) -> None:
    """As a rejected lesson, which no reviewer proposes again and which the inbox can bring back."""
    if isinstance(lesson := home, Lesson):
        deciding.reject(lesson, caller.user)
    else:
        text = deciding.checked_text(lesson, text)
        with filing(lesson) as filer, write_transaction():
            place = {"workspace": lesson, "scope": filer.shelf.scope, "skill": filer.skill_for(text)}
            lesson = Lesson(text=text, proposed=text, **place)
            deciding.mark_rejected(lesson, caller.user, "")
    _cite(lesson, turns)


def _cite(lesson: Lesson, turns: Iterable[Turn]) -> None:
    for turn in turns:
        if lesson.user_id or turn.workspace_id == lesson.workspace_id:
            orders = echoes.orders_in(_message(turn).text)
            words = max((order.text for order in orders), key=lambda text: overlap(text, lesson.text), default="")
            tellings.record_quote(lesson, turn, words)


def _by_id(turns: QuerySet[Turn]) -> dict[int, Turn]:
    return {turn.pk: turn for turn in turns.defer("answer", "tools")}


def _message(turn: Turn) -> Message:
    return Message(turn.pk, turn.session_id, turn.time, turn.question[: echoes.MESSAGE_CHARS])


def _of_lessons(
    caller: Caller, workspaces: Sequence[Workspace], lessons: list[Lesson]
) -> tuple[dict[int, Repeat], dict[int, set[int]]]:
    """The lessons that reviewers heard again, and the turns that each lesson cites."""
    sources = access.sources(caller).filter(workspace__in=workspaces).exclude(turn=None)
    quotes: dict[int, dict[int, str]] = defaultdict(dict)
    for id, turn, quote in sources.values_list("lesson", "turn", "quote"):
        quotes[id][turn] = quote
    # A procedure cites the work that it was drawn from, which nobody had to say.
    again = [each for each in lessons if each.kind == "rule" and (each.told > 1 or each.told_again)]
    turns = Turn.objects.filter(pk__in=[turn for lesson in again for turn in quotes[lesson.pk]])
    rows = _by_id(turns)
    repeats = {}
    for lesson in again:
        messages = [_message(rows[turn]) for turn in quotes[lesson.pk] if turn in rows]
        heard = echoes.occasions(messages) if lesson.is_open else messages
        said = {each.session: Said(rows[each.turn], quotes[lesson.pk][each.turn]) for each in heard}
        if len(said) > 1 or lesson.told_again:
            repeats[lesson.pk] = Repeat(lesson.text, lesson, said)
    return repeats, {lesson: set(turns) for lesson, turns in quotes.items()}


def _lesson_for(echo: Echo, lessons: list[Lesson], cited: dict[int, set[int]]) -> Lesson | None:
    """One that says the same, or that was made of these very sayings and then reworded."""
    turns = {message.turn for message, _order in echo.sayings}

    def fits(lesson: Lesson) -> bool:
        shared = len(turns & cited.get(lesson.pk, set()))
        is_quoted = shared and any(order.text in lesson.text for _message, order in echo.sayings)
        if lesson.is_open:
            return bool(is_quoted and 2 * shared > len(turns)) or same(lesson.text, echo.text)
        is_made_of_it = shared > 1 and (not lesson.proposed or overlap(lesson.text, echo.text) > 0)
        return bool(is_quoted or is_made_of_it) or same(lesson.text, echo.text)

    return min(filter(fits, lessons), key=lambda each: _PRECEDENCE.index(LessonState(each.state)), default=None)
