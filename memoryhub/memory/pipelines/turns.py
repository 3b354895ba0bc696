"""The turns that distillation has yet to read, and what it is shown of each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date

from django.db.models import Q

from memoryhub.journal.models import Turn
from memoryhub.memory.models import Reading, Trace
from memoryhub.memory.pipelines.chunks import Told
from memoryhub.memory.schema import MemorySettings
from memoryhub.text.cleaning import cut_middle
from memoryhub.workspaces.models import Workspace

_REQUEST_CHARS, _TURN_CHARS = 2000, 6000
MIN_REQUEST_CHARS = 12
_MIN_ANSWER_CHARS = 100  # to a short request, such as "yes"


def by_day(settings: MemorySettings, turns: Sequence[Turn]) -> dict[date, list[Turn]]:
    """Those of these completed turns that are worth a model's reading."""
    days = defaultdict(list)
    for turn in turns:
        least = 1 if len(turn.question) >= MIN_REQUEST_CHARS else _MIN_ANSWER_CHARS
        if turn.may_spend and len(turn.answer.strip()) >= least:
            days[settings.day_of(turn.time)].append(turn)
    return days


def add(workspace: Workspace, settings: MemorySettings, turns: Sequence[Turn]) -> None:
    new = [Reading(turn=t, workspace=workspace, day=day) for day, own in by_day(settings, turns).items() for t in own]
    Reading.objects.bulk_create(new, ignore_conflicts=True)


def finish(workspace: Workspace, day: date, turns: Iterable[int]) -> None:
    done = [Reading(turn_id=pk, workspace=workspace, day=day, done=True) for pk in turns]
    Reading.objects.bulk_create(done, update_conflicts=True, unique_fields=["turn"], update_fields=["done"])


def days(workspace: Workspace) -> set[date]:
    return set(Reading.objects.filter(workspace=workspace, done=False).values_list("day", flat=True).distinct())


def digests(workspace: Workspace, day: date) -> dict[str, int]:
    """The log's lines that stand for a turn of the journal, and that turn's id."""
    lines = Trace.objects.filter(workspace=workspace, day=day, kind=Trace.Kind.DIGEST, turn__isnull=False)
    return dict(lines.values_list("text", "turn"))


def unread(workspace: Workspace, settings: MemorySettings, day: date, digested: Collection[int]) -> Iterator[Told]:
    """Oldest first. `digested` have lines past the log's cursor, which is all that marks a turn stored by 0.1.0."""
    waiting = Reading.objects.filter(workspace=workspace, day=day, done=False).values("turn")
    done = Reading.objects.filter(workspace=workspace, day=day, done=True).values("turn")
    rows = Turn.objects.filter(Q(pk__in=waiting) | Q(pk__in=digested), may_spend=True).exclude(pk__in=done)
    return (told(turn, settings) for turn in rows.select_related("session").defer("tools").order_by("time", "pk"))


def told(turn: Turn, settings: MemorySettings) -> Told:
    room = min(_TURN_CHARS, settings.distill_max_input_chars)
    request = cut_middle(turn.question, min(_REQUEST_CHARS, room // 2))
    opening = f"[{turn.time.astimezone(settings.zone):%H:%M}] User: {request}\nAgent: "
    text = opening + cut_middle(turn.answer, max(room - len(opening), 0))
    return Told(turn.pk, f"{turn.session.key}:{turn.number}", text)
