"""What a reviewer found, and the record of when and where each lesson was told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from memoryhub.database import write_transaction
from memoryhub.journal.models import Turn
from memoryhub.skills.models import Lesson, Telling
from memoryhub.text.cleaning import storable
from memoryhub.workspaces.models import Workspace

_QUOTE_CHARS = 1000
_LONGEST_TURN = timedelta(hours=6)


@dataclass(frozen=True)
class Finding:
    text: str
    turns: Sequence[Turn] = ()
    quote: str = ""  # the user's own words
    session: str = ""  # the host's id for it, if the journal has no turn to cite yet
    skill: str = ""  # if blank, the kind of task decides
    heading: str = ""
    description: str = ""  # of the skill, should it be new
    maybe: bool = False
    held: bool = False  # never applied automatically
    warnings: Sequence[str] = ()
    guard: dict[str, str] | None = None

    @property
    def time(self) -> datetime:
        return max((turn.time for turn in self.turns), default=timezone.now())

    @property
    def sessions(self) -> set[str]:
        return {turn.session.key for turn in self.turns} or {self.session}


def record(lesson: Lesson, finding: Finding, workspace: Workspace, redact: Callable[[str], str]) -> None:
    """A turn that is read again counts once."""
    heard = set(lesson.sources.filter(workspace=workspace).values_list("session", "turn"))
    told = _tellings(finding, redact(storable(finding.quote))[:_QUOTE_CHARS])
    new = [telling for telling in told if (telling.session, telling.turn_id) not in heard]
    for telling in new:
        telling.lesson, telling.workspace = lesson, workspace
    # An agent that hands in a rule over MCP cannot name its session. The turn that comes afterwards does.
    for time in (telling.time for telling in new if telling.turn_id and ("", None) in heard):
        lesson.sources.filter(session="", time__range=(time - _LONGEST_TURN, time + _LONGEST_TURN)).delete()
    Telling.objects.bulk_create(new)


def record_quote(lesson: Lesson, turn: Turn, quote: str) -> None:
    """For words taken from a turn, which may have been forgotten since it was read, in whole or in part."""
    with write_transaction():
        stored = list(Turn.objects.filter(pk=turn.pk).values_list("user_messages", flat=True))
        if stored == [turn.user_messages] and not lesson.sources.filter(turn=turn).exists():
            place = {"workspace_id": turn.workspace_id, "session": turn.session.key, "turn": turn, "time": turn.time}
            Telling.objects.create(lesson=lesson, quote=quote[:_QUOTE_CHARS], **place)


def has_heard(lesson: Lesson, finding: Finding) -> bool:
    """Whether it was filed from these very turns, which are now being read again."""
    return lesson.sources.filter(turn__in=finding.turns).exists()


def was_said_after(lesson: Lesson, finding: Finding) -> bool:
    last = lesson.sources.aggregate(last=Max("time"))["last"]
    return bool(last and last > finding.time)


def is_later(finding: Finding, rival: Lesson) -> bool:
    return not was_said_after(rival, finding) and not has_heard(rival, finding)


def _tellings(finding: Finding, quote: str) -> list[Telling]:
    if not finding.turns:
        return [Telling(session=finding.session, quote=quote, time=finding.time)]
    return [
        Telling(
            session=turn.session.key,
            turn=turn,
            quote=quote if len(finding.turns) == 1 or quote in turn.question else "",
            time=turn.time,
        )
        for turn in dict.fromkeys(finding.turns)
    ]
