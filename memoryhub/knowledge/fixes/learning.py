"""From the journal's turns to failures and their fixes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.utils.translation import gettext_lazy as _

from memoryhub.database import write_transaction
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import job
from memoryhub.jobs.models import Job
from memoryhub.journal.events import Kind
from memoryhub.journal.models import Event, Session, Turn
from memoryhub.knowledge.fixes.calls import Call
from memoryhub.knowledge.fixes.episodes import episodes
from memoryhub.knowledge.fixes.models import Failure
from memoryhub.store.erasing.request import Forgetting
from memoryhub.text.calls.effects import SHELL_TOOLS, WRITE_TOOLS, tool_name
from memoryhub.workspaces.models import Workspace

_REACH = 5  # turns after an error in which its fix is looked for
_BATCH_TURNS = 200


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    numbers = defaultdict(set)
    for turn in turns:
        if any(_is_read(tool["name"]) for tool in turn.tools):
            numbers[turn.session].add(turn.number)
    if failures := [failure for session, own in numbers.items() for failure in _failures(session, own)]:
        with write_transaction():
            Failure.objects.bulk_create(
                failures,
                update_conflicts=True,
                unique_fields=["turn", "seq"],
                update_fields=["signature", "causes", "fix"],
            )


@job("knowledge.fixes", _("Look for fixes in earlier sessions"))
def read_journal(job: Job) -> None:
    """A batch at a time, from the turn after `payload["after"]`."""
    assert job.workspace
    later = Turn.objects.filter(workspace=job.workspace, pk__gt=job.payload["after"], revision__isnull=False)
    if turns := list(later.select_related("session").order_by("pk")[:_BATCH_TURNS]):
        after_turns(job.workspace, turns)
        _read_after(job.workspace, turns[-1].pk)


def forgotten(forgetting: Forgetting) -> None:
    """Signatures are made again from the masked journal, so that none is a digest of the forgotten text."""
    if not (forgetting.dry_run or forgetting.sessions):
        having = forgetting.within(Failure.objects.all()).values("workspace")
        for workspace in Workspace.objects.filter(pk__in=having):
            _read_after(workspace, 0)


def _read_after(workspace: Workspace, pk: int) -> None:
    queue.enqueue(read_journal, f"{workspace.pk}:{pk}", workspace=workspace, payload={"after": pk})


def _is_read(tool: str) -> bool:
    return tool_name(tool) in SHELL_TOOLS or tool_name(tool) in WRITE_TOOLS


def _failures(session: Session, numbers: set[int]) -> Iterator[Failure]:
    """Of these turns, and of the earlier ones whose errors they may have ended."""
    first, last = min(numbers), max(numbers)
    earlier = Failure.objects.filter(turn__session=session, turn__number__range=(first - _REACH, first - 1))
    first = min(earlier.values_list("turn__number", flat=True), default=first)
    turns = list(session.turns.filter(number__range=(first, last + _REACH)).only("number", "tools", "time", "session"))
    places = {tool["seq"]: (turn, tool) for turn in turns for tool in turn.tools if _is_read(tool["name"])}
    outputs = {tool["result_seq"] for _turn, tool in places.values() if tool_name(tool["name"]) in SHELL_TOOLS}
    events = Event.objects.filter(
        session=session, turn__range=(first, last + _REACH), kind__in=[Kind.TOOL_CALL, Kind.TOOL_RESULT]
    )
    texts = {seq: text for seq, text in events.values_list("seq", "text").iterator() if seq in places or seq in outputs}
    calls = [
        Call(seq, tool["name"], texts.get(seq, ""), session.cwd, tool["ok"], texts.get(tool["result_seq"]))
        for seq, (_turn, tool) in sorted(places.items(), key=lambda place: (place[1][0].number, place[0]))
    ]
    for episode in episodes(calls):
        turn, tool = places[episode.failed.seq]
        if turn.number <= last:
            is_near = episode.fix and places[episode.fix[-1].seq][0].number <= turn.number + _REACH
            yield Failure(
                workspace_id=session.workspace_id,
                turn=turn,
                seq=tool["seq"],
                result_seq=tool["result_seq"],
                time=turn.time,
                signature=episode.error.signature,
                causes=episode.error.causes,
                fix=[call.seq for call in episode.fix] if is_near else None,
            )
