"""A workspace's memory at a glance."""

from datetime import date

from memoryhub.config import store
from memoryhub.errors import Refusal
from memoryhub.jobs.models import Job
from memoryhub.memory.entries import documents
from memoryhub.memory.folder import ARCHIVE, COLD, MEMORY, PINNED
from memoryhub.memory.formats import cold, entries, lifecycle, logs, markers
from memoryhub.memory.formats.entries import State
from memoryhub.memory.models import LogCursor
from memoryhub.memory.pipelines import asking, cleanup, cold_storage, cursors
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.workspaces.models import Workspace


class Status:
    def __init__(self, workspace: Workspace) -> None:
        self.settings = settings = store.load(MemorySettings, workspace)
        reader = Reader(workspace, settings)
        folder, memory, log = reader.folder, reader.text(MEMORY), reader.text(f"{reader.today}.md")
        document = entries.parse(memory)
        self.today, self.chars, self.entries = reader.today, markers.size(memory), len(document.current)
        self.fullness = self.chars * 100 // settings.memory_char_threshold  # in per cent
        self.expired = cleanup.expired(list(document.current), reader.today)
        self.cold = len(cold.parse(reader.text(COLD)))
        self.digests, self.summaries = len(logs.digests(log)), logs.count_summaries(log)
        self.pins = sum(bool(line.strip()) for line in reader.text(PINNED).split("\n"))
        self.trashed, self.archived = len(documents.trashed(folder)), len(documents.listing(folder, ARCHIVE))
        self.skipped = asking.why_skipped(settings)
        distilled = LogCursor.objects.filter(workspace=workspace, done_at__isnull=False)
        self.last_distilled = distilled.order_by("done_at").last()
        jobs = Job.objects.filter(workspace=workspace, kind__startswith="memory.")
        self.failed = [job for job in jobs if job.failed]
        self.pending: dict[date, Job | None] = {}  # the logs to distil, with their job once a sweep has come by
        self.heat: list[dict[str, object]] = []  # the most recalled first

        problems: list[str] = [
            phrase("The id marker on line %(line)s is damaged. Delete that line.", line=lifecycle.marker_line(entry))
            for entry in document.entries
            if entry.state is State.INVALID
        ]
        if len(reader.pins()) > settings.pinned_max_chars:
            problems.append(phrase("The pins are longer than their budget, so the last ones are not injected."))
        try:
            ready, unreadable = cursors.pending(workspace, settings)
            by_day = {job.payload.get("day"): job for job in jobs}
            self.pending = {day: by_day.get(str(day)) for day in ready}
            problems += unreadable
            self.heat = sorted(cold_storage.heat(folder).values(), key=lambda seen: -seen["count"])
        except Refusal as refusal:
            problems.append(message_of(refusal))
        self.problems = list(dict.fromkeys([*reader.problems, *problems]))
