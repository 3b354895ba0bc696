"""A workspace's memory at a glance."""

from dataclasses import dataclass
from datetime import date

from memoryhub.config import store
from memoryhub.errors import Refusal
from memoryhub.jobs.models import Job
from memoryhub.memory.entries import documents
from memoryhub.memory.folder import ARCHIVE, COLD, MEMORY, PINNED
from memoryhub.memory.formats import cold, entries, lifecycle, logs, markers
from memoryhub.memory.formats.entries import Entry, State
from memoryhub.memory.models import LogCursor
from memoryhub.memory.pipelines import asking, cleanup, cold_storage, cursors
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.workspaces.models import Workspace


@dataclass(frozen=True)
class Status:
    settings: MemorySettings
    today: date
    chars: int
    entries: int
    expired: list[Entry]
    cold: int
    digests: int
    summaries: int
    pins: int
    pending: dict[date, Job | None]  # the logs to distil, with their job once a sweep has come by
    failed: list[Job]
    last_distilled: LogCursor | None
    skipped: str  # why distillation does not run
    trashed: int
    archived: int
    heat: list[dict[str, object]]  # the most recalled first
    problems: list[str]

    @property
    def fullness(self) -> int:
        """In per cent of the threshold."""
        return self.chars * 100 // self.settings.memory_char_threshold


def of(workspace: Workspace) -> Status:
    settings = store.load(MemorySettings, workspace)
    reader = Reader(workspace, settings)
    folder, memory, pins = reader.folder, reader.text(MEMORY), reader.text(PINNED)
    document, log = entries.parse(memory), reader.text(f"{reader.today}.md")
    problems: list[str] = [
        phrase("The id marker on line %(line)s is damaged. Delete that line.", line=lifecycle.marker_line(entry))
        for entry in document.entries
        if entry.state is State.INVALID
    ]
    if len(reader.pins()) > settings.pinned_max_chars:
        problems.append(phrase("The pins are longer than their budget, so the last ones are not injected."))
    jobs = Job.objects.filter(workspace=workspace, kind__startswith="memory.")
    pending, heat = {}, []
    try:
        ready, unreadable = cursors.pending(workspace, settings)
        by_day = {job.payload.get("day"): job for job in jobs}
        pending = {day: by_day.get(str(day)) for day in ready}
        problems += unreadable
        heat = sorted(cold_storage.heat(folder).values(), key=lambda seen: -seen["count"])
    except Refusal as refusal:
        problems.append(message_of(refusal))
    return Status(
        settings=settings,
        today=reader.today,
        chars=markers.size(memory),
        entries=len(document.current),
        expired=cleanup.expired(list(document.current), reader.today),
        cold=len(cold.parse(reader.text(COLD))),
        digests=len(logs.digests(log)),
        summaries=logs.count_summaries(log),
        pins=sum(bool(line.strip()) for line in pins.split("\n")),
        pending=pending,
        failed=[job for job in jobs if job.failed],
        last_distilled=LogCursor.objects.filter(workspace=workspace, done_at__isnull=False).order_by("done_at").last(),
        skipped=asking.why_skipped(settings),
        trashed=len(documents.trashed(folder)),
        archived=len(documents.listing(folder, ARCHIVE)),
        heat=heat,
        problems=list(dict.fromkeys([*reader.problems, *problems])),
    )
