"""What memory offers a context call."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext_noop

from memoryhub import limits
from memoryhub.config import store
from memoryhub.errors import Refusal
from memoryhub.memory.entries.resemblance import CrossLayerWarning, across_layers
from memoryhub.memory.formats.entries import Entry
from memoryhub.memory.models import Trace
from memoryhub.memory.recall import reports
from memoryhub.memory.recall.assembly import Assembly, Layer, assemble
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.offers import ContextRequest, Contribution, Moment, Passage, Section, Withdrawn
from memoryhub.phrases import phrase
from memoryhub.receipts.models import Receipt
from memoryhub.workspaces.models import Workspace

LAYERS = {
    "introduction": gettext_noop("Introduction"),
    "pins": gettext_noop("Pins"),
    "profile": gettext_noop("Profile"),
    "review": gettext_noop("Recent days"),
    "contents": gettext_noop("Titles"),
    "entries": gettext_noop("Entries"),
    "log": gettext_noop("Today's log"),
    "history": gettext_noop("Earlier logs"),
}


def limit(workspace: Workspace) -> int:
    return store.load(MemorySettings, workspace).injection_max_chars


def context(request: ContextRequest) -> Contribution:
    settings = store.load(MemorySettings, request.workspace)
    if not settings.enabled or request.moment is Moment.FAILURE:
        return Contribution()
    reader = Reader(request.workspace, settings)
    sources = reader.sources(request.caller.user)
    taken = request.used_chars + 2  # context/ counts a blank line between our two blocks too
    assembly = assemble(
        sources,
        settings,
        request.prompt,
        already_sent=request.sent,
        taken=taken,
        taken_of_system=request.system_chars + 2,
        is_echo=partial(_is_echo, request),
    )
    report = reports.describe(assembly, settings, taken=request.used_chars)
    return Contribution(list(_sections(assembly)), reader.problems, report=report)


def withdrawn(workspace: Workspace) -> Iterator[Withdrawn]:
    entries = Reader(workspace, store.load(MemorySettings, workspace)).memory().entries
    by_id = {entry.id: entry.body for entry in entries if entry.id}
    for entry in entries:
        if (marker := entry.marker) and not entry.is_current:
            at = datetime.fromisoformat(marker.events[-1].at).astimezone()
            yield Withdrawn(at, entry.body, by_id.get(marker.by or "", "") if marker.state == "superseded" else "")


def preview(workspace: Workspace, user: User, prompt: str) -> dict[str, Any]:
    """Memory's own part of the report that the first prompt of a session would get."""
    if not 0 < len(prompt.strip()) <= limits.QUERY_CHARS:
        raise Refusal(phrase("Give a prompt of 1 to %(limit)s characters.", limit=limits.QUERY_CHARS))
    settings = store.load(MemorySettings, workspace)
    reader = Reader(workspace, settings)
    assembly = assemble(reader.sources(user), settings, reader.redact(prompt))
    return reports.describe(assembly, settings) | {"problems": reader.problems}


def warnings(workspace: Workspace, report: dict[str, Any]) -> list[CrossLayerWarning]:
    """Worked out when a report is looked at, against the entries that its prompt touched."""
    keys = {candidate["key"] for candidate in report["candidates"]}
    entries = Reader(workspace, store.load(MemorySettings, workspace)).memory().entries
    return across_layers(reports.other_layers(report), [entry for entry in entries if entry.key in keys])


def drop_old_receipts(workspace: Workspace, settings: MemorySettings) -> None:
    oldest = timezone.now() - timedelta(days=settings.receipt_retention_days)
    Receipt.objects.filter(workspace=workspace, created_at__lt=oldest).delete()


def _sections(assembly: Assembly) -> Iterator[Section]:
    for layer in assembly.system.layers:
        yield replace(_section(layer, [Passage("", layer.text)]), block="system")
    for layer in assembly.recall.layers:
        given = assembly.given[layer.name]
        yield _section(layer, [Passage("", each.heading + each.text, each.title, parts=each.keys) for each in given])


def _section(layer: Layer, passages: list[Passage]) -> Section:
    """The assembly has shared out the room already, as only it can cut an entry down to its relevant passages."""
    title = phrase(LAYERS[layer.name])
    return Section(layer.name, title, layer.heading, passages, layer.budget, separator="\n\n", wanted=layer.wanted)


def _is_echo(request: ContextRequest, entry: Entry) -> bool:
    """Whether a log has this from a turn that excerpts tell better, or from one that the agent still has before it."""
    assert entry.metadata.day  # that of its log
    traces = Trace.objects.filter(workspace=request.workspace, day=entry.metadata.day, text__contains=entry.body)
    if request.turns_covered and traces.filter(kind=Trace.Kind.DIGEST).exists():
        return True
    own = traces.filter(session=request.session)
    if request.compacted_at:
        own = own.filter(created_at__gt=request.compacted_at)
    return bool(request.session) and own.exists()
