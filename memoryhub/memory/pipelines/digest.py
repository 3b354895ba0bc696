"""One line in the daily log for each completed turn. No model is called."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from memoryhub.config.redaction import Filter
from memoryhub.journal.models import Turn
from memoryhub.memory.folder import Folder, held
from memoryhub.memory.formats import logs
from memoryhub.memory.models import Trace
from memoryhub.memory.pipelines import activity, cursors
from memoryhub.memory.pipelines.turns import MIN_REQUEST_CHARS
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces.models import Workspace


def write_digests(workspace: Workspace, settings: MemorySettings, turns: Sequence[Turn]) -> None:
    for day, own in _by_day(settings, turns).items():
        _write_day(Folder(workspace), settings, day, own)


def _by_day(settings: MemorySettings, turns: Sequence[Turn]) -> dict[date, list[Turn]]:
    """The turns worth a line, under the day on which they took place."""
    days = defaultdict(list)
    for turn in sorted(turns, key=lambda turn: turn.time):
        if settings.auto_digest and turn.answer.strip() and len(_request(turn)) >= MIN_REQUEST_CHARS:
            days[settings.day_of(turn.time)].append(turn)
    return days


def line_for(turn: Turn, settings: MemorySettings, scrub: Filter = str) -> str:
    at, request = turn.time.astimezone(settings.zone), " / ".join(map(scrub, turn.user_messages))
    return logs.digest_line(
        at, request, scrub(turn.answer), settings.digest_user_chars, settings.digest_assistant_chars
    )


def _request(turn: Turn) -> str:
    return one_line(" / ".join(turn.user_messages))


def _write_day(folder: Folder, settings: MemorySettings, day: date, turns: list[Turn]) -> None:
    workspace = folder.workspace
    with held(folder.log_path(day)) as file:
        written = Trace.objects.filter(workspace=workspace, day=day, kind=Trace.Kind.DIGEST)
        earlier = dict(written.order_by("pk").values_list("turn", "text"))
        text, count, traces, capped = file.text, len(logs.digests(file.text)), [], False
        for turn in turns:
            line = line_for(turn, settings)
            if turn.pk in earlier and earlier[turn.pk] in text:  # a repeat, or late events changed the turn
                text = text.replace(earlier[turn.pk], line, 1)
            elif count >= settings.digest_max_per_day:
                capped = True
                continue
            elif logs.has_request(text, _request(turn), settings.digest_user_chars):
                continue
            else:
                text, count = logs.append(text, day, line), count + 1
            if line != earlier.get(turn.pk):
                kind, session = Trace.Kind.DIGEST, turn.session.key
                traces.append(Trace(workspace=workspace, session=session, turn=turn, kind=kind, day=day, text=line))
        if text != file.text and not any(turn.may_spend for turn in turns):
            cursors.pass_over(workspace, day, file.text, text)
        folder.add(file, text, traces)
    if capped:
        message = phrase("The log of %(day)s has its %(limit)s digests; later turns got none.", day=day, limit=count)
        activity.note(workspace, activity.Stage.DIGEST, message)
