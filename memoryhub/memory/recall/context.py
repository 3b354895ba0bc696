"""The context block, its receipt, and the preview that changes nothing."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Max
from django.utils import timezone

from memoryhub import limits
from memoryhub.config import store
from memoryhub.errors import Refusal
from memoryhub.journal.events import Kind
from memoryhub.journal.models import Event
from memoryhub.memory.entries.resemblance import CrossLayerWarning, across_layers
from memoryhub.memory.models import Receipt
from memoryhub.memory.recall import reports
from memoryhub.memory.recall.assembly import assemble
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import freeze, phrase
from memoryhub.plugins import ContextBlock, ContextRequest
from memoryhub.workspaces.models import Workspace


def context(request: ContextRequest) -> ContextBlock:
    settings = store.load(MemorySettings, request.workspace)
    if not settings.enabled:
        return ContextBlock()
    reader = Reader(request.workspace, settings)
    sources = reader.sources(request.caller.user)
    assembly = assemble(sources, settings, request.query, already_sent=_sent(request), taken=request.used_chars)
    report = reports.describe(assembly, settings, taken=request.used_chars)
    receipt = Receipt.objects.create(
        workspace=request.workspace,
        user=request.caller.user,
        session=request.session,
        created_at=timezone.now(),
        sent=assembly.sent,
        titles=[shown.candidate.entry.title for shown in assembly.shown],
        prompt=request.query,
        report=report | {"problems": list(map(freeze, reader.problems))},
    )
    return ContextBlock(assembly.system.text, assembly.recall.text, receipt.pk, reader.problems)


def preview(workspace: Workspace, user: User, prompt: str) -> dict[str, Any]:
    """The report that the first prompt of a session would get."""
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


def _sent(request: ContextRequest) -> set[str]:
    """What the session has been given since its host last compacted its context."""
    if not request.session:
        return set()
    receipts = Receipt.objects.filter(workspace=request.workspace, session=request.session, user=request.caller.user)
    given = [row for row in receipts.values_list("created_at", "sent") if row[1]]
    if not given:
        return set()
    events = Event.objects.filter(session__workspace=request.workspace, session__key=request.session)
    compactions = events.filter(kind__in=[Kind.REPLACEMENT, Kind.INJECTED], name__icontains="compact")
    since = compactions.aggregate(at=Max("time"))["at"]
    return {key for at, keys in given if since is None or at > since for key in keys}
