"""Status, settings, and the pipelines that can be started by hand."""

from typing import Any

from django.utils import timezone

from memoryhub import __version__
from memoryhub.config import store
from memoryhub.config.schema import values_of
from memoryhub.errors import Conflict, NotFound, Refusal, Unavailable
from memoryhub.jobs import queue, runner
from memoryhub.jobs.kinds import Lane, Wait
from memoryhub.journal.models import Session
from memoryhub.llm.models import Provider
from memoryhub.memory import jobs, naming, status
from memoryhub.memory.entries import editing
from memoryhub.memory.folder import MEMORY, Folder
from memoryhub.memory.models import Activity
from memoryhub.memory.naming import name_of
from memoryhub.memory.pipelines import activity, asking, cleanup
from memoryhub.memory.schema import MemorySettings
from memoryhub.memory.wb_compat.contents import Answer, without_text
from memoryhub.memory.wb_compat.routing import Call
from memoryhub.phrases import message_of, phrase
from memoryhub.receipts.models import Receipt
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

_WRITABLE = {
    *("enabled", "autoDigest", "autoDistill", "gcEnabled", "sessionSummary", "memorySearchTool", "dayBoundaryHour"),
    *("distillProvider", "distillModel", "compactProvider", "compactModel", "compactMaxTokens", "activeProject"),
}


def read_status(call: Call) -> Answer:
    latest = _latest_session(call)
    workspace = call.named_workspace() or (latest.workspace if latest else None)
    about = {"runtimeRevision": f"memoryhub-{__version__}", "resolvedWorkspace": None, "cwd": None, "cwdMatched": False}
    if workspace is None:
        return about | _nothing_yet(store.load(MemorySettings))
    now, matched = status.Status(workspace), latest is not None and latest.workspace == workspace
    settings, done = now.settings, now.last_distilled
    receipt = (
        Receipt.objects.filter(workspace=workspace, user=call.caller.user, report__has_key="mode").order_by("pk").last()
    )
    compacted = activity.last(workspace, activity.Stage.COMPACT)
    failed = {str(day): job for day, job in now.pending.items() if job and job.failed}
    retries = {day: {"attempts": job.attempts, "nextRetryAt": job.next_try} for day, job in failed.items()}
    return about | {
        "resolvedWorkspace": name_of(workspace),
        "cwd": latest.cwd if latest and matched else workspace.cwd,
        "cwdMatched": matched,
        "memory": {"chars": now.chars, "threshold": settings.memory_char_threshold, "entries": now.entries},
        "expired": [entry.title for entry in now.expired],
        "digest": {"date": now.today, "count": now.digests, "max": settings.digest_max_per_day},
        "summary": {"count": now.summaries, "max": settings.summary_max_per_day},
        "pinned": {"lines": now.pins},
        "distill": {
            "lastAt": done and done.done_at,
            "lastAdded": done and done.added,
            "pendingDates": len(now.pending),
            "dates": list(now.pending),
            "skipped": now.skipped or None,
        },
        "compact": compacted and _event(compacted),
        "cold": {"count": now.cold},
        "trash": {"count": now.trashed},
        "archive": {"count": now.archived},
        "heat": {"enabled": settings.memory_heat, "tracked": len(now.heat), "top": now.heat[:10]},
        "recall": receipt and {"at": receipt.created_at, "kind": "assembled", **without_text(receipt.report)},
        "diagnostics": {"problems": now.problems, "events": list(map(_event, activity.of(workspace)[:64]))},
        "distillSchedule": {"retries": retries},
    }


def read_config(call: Call) -> Answer:
    return values_of(store.load(MemorySettings))


def write_config(call: Call) -> Answer:
    access.require_site_admin(call.caller)
    now = read_config(call)
    # A client may send back the whole of what it read.
    if others := [key for key, value in call.body.items() if key not in _WRITABLE and now.get(key, True) != value]:
        raise Refusal(phrase("Change %(keys)s through /api/v1/settings/memory.", keys=", ".join(others)[:200]))
    if call.text("activeProject"):
        try:
            naming.find(call.caller, call.text("activeProject"))
        except NotFound as unknown:
            raise Refusal(message_of(unknown)) from None
    changes = {key: value for key, value in call.body.items() if key in _WRITABLE}
    return {"ok": True, **values_of(store.update(call.caller, MemorySettings, changes))}


def list_workspaces(call: Call) -> Answer:
    return {"workspaces": naming.names(call.caller)}


def list_models(call: Call) -> Answer:
    providers = Provider.objects.order_by("name")
    return {"providers": [{"id": p.name, "models": [{"id": m, "name": m} for m in p.known_models]} for p in providers]}


def debug_cwd(call: Call) -> Answer:
    latest, root = _latest_session(call), naming.projects_root() if call.caller.is_site_admin else None
    paths = {name_of(workspace): workspace.cwd for workspace in access.visible(call.caller)}
    return {
        "workspaces": [{"name": n, "path": paths.get(n) or str(root and root / n)} for n in naming.names(call.caller)],
        "lastCwd": latest and latest.cwd,
        "lastResolved": latest and name_of(latest.workspace),
        "lastAt": latest and latest.received_at,
        "dshRoot": root and str(root),
    }


def distil(call: Call) -> Answer:
    """Sweeps all that the caller may change, or only the workspace that the request names."""
    named = call.text("workspace") or call.text("cwd")
    workspaces = [call.workspace(Role.REVIEWER)] if named else list(access.visible(call.caller, Role.REVIEWER))
    if not call.flag("wait"):
        jobs.ask_for_sweep(call.caller.user, workspaces)
        return {"ok": True, "started": True}
    results: dict[int, Answer] = {}
    for workspace in workspaces:
        skipped = asking.why_skipped(store.load(MemorySettings, workspace), by_hand=True)
        nothing: Answer = {"added": 0, "proposed": 0, "archived": 0, "dates": [], "errors": []}
        results[workspace.pk] = {"workspace": name_of(workspace), "skipped": skipped or None} | nothing
    reasons = [r["skipped"] for r in results.values()] or [asking.why_skipped(store.load(MemorySettings), by_hand=True)]
    skipped = reasons[0] if all(reasons) else ""
    for job in jobs.swept(workspaces, [call.caller.user], by_hand=True):
        try:
            outcome = runner.run_now(job) or {}
        except (Refusal, Wait) as error:
            outcome = {"errors": [message_of(error)]}
            skipped = "busy" if isinstance(error, runner.Busy) and job.lane == Lane.MODEL else skipped
        result = results.get(job.workspace_id or 0, {})
        result |= {key: result[key] + more for key, more in outcome.items() if key in result}
    return {"ok": True, "results": list(results.values())} | ({"skipped": skipped} if skipped else {})


def compact(call: Call) -> Answer:
    workspace = call.workspace(Role.REVIEWER)
    if not call.flag("confirmed"):
        raise Refusal(phrase("This calls a model. Send confirmed: true."))
    editing.require_revision(Folder(workspace).read(MEMORY), call.text("expectedRevision", required=True))
    if asking.compact_route(store.load(MemorySettings, workspace)) is None:
        raise Unavailable(asking.no_route())
    try:
        made = runner.run_now(queue.new_job(jobs.compact, workspace.pk, workspace=workspace))
    except Wait as wait:
        raise Unavailable(message_of(wait)) from None
    if not made:
        raise Conflict(phrase("MEMORY.md has no entries to compact."))
    return {"ok": True, **made}


def clean_up(call: Call) -> Answer:
    workspace, dry_run = call.workspace(Role.ADMIN), call.flag("dry_run")
    settings, about = store.load(MemorySettings, workspace), {"ok": True, "workspace": name_of(workspace)}
    if not settings.gc_enabled:
        return about | {"ok": False, "skipped": "disabled"}
    plan = cleanup.plan(workspace, settings) if dry_run else cleanup.run(workspace, settings)
    return about | {
        "dryRun": dry_run,
        "logGc": {"moved": len(plan.logs), "files": plan.logs},
        "memCheck": {"size": plan.size, "over": plan.over, "expired": [entry.title for entry in plan.expired]},
        "dupCheck": {"pairs": [{"a": a.title, "b": b.title, "sim": round(sim, 2)} for a, b, sim in plan.duplicates]},
        "trashGc": {"cleaned": len(plan.trash)},
        "archiveGc": {"cleaned": len(plan.archives), "files": plan.archives},
    }


def _nothing_yet(settings: MemorySettings) -> Answer:
    """The status has the same keys before there is any workspace."""
    return {
        "memory": {"chars": 0, "threshold": settings.memory_char_threshold, "entries": 0},
        "expired": [],
        "digest": {"date": settings.day_of(timezone.now()), "count": 0, "max": settings.digest_max_per_day},
        "summary": {"count": 0, "max": settings.summary_max_per_day},
        "pinned": {"lines": 0},
        "distill": {"lastAt": None, "lastAdded": None, "pendingDates": 0, "dates": [], "skipped": None},
        **{place: {"count": 0} for place in ("cold", "trash", "archive")},
        **dict.fromkeys(("compact", "heat", "recall", "diagnostics", "distillSchedule")),
    }


def _latest_session(call: Call) -> Session | None:
    own = Session.objects.filter(workspace__in=access.visible(call.caller), user=call.caller.user)
    return own.select_related("workspace").order_by("active_at").last()


def _event(event: Activity) -> dict[str, Any]:
    return {"stage": event.stage, "at": event.at, "ok": event.ok, "message": event.message}
