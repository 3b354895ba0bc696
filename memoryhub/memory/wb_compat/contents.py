"""Files, entries, search and recall."""

from dataclasses import asdict
from typing import Any

from django.utils import timezone

from memoryhub import limits
from memoryhub.config import store
from memoryhub.errors import NotFound, Refusal
from memoryhub.memory.entries import documents, editing
from memoryhub.memory.folder import ARCHIVE, COLD, MEMORY, Folder
from memoryhub.memory.formats import cold, entries, lifecycle
from memoryhub.memory.formats.entries import Entry, State
from memoryhub.memory.formats.markers import size
from memoryhub.memory.naming import name_of
from memoryhub.memory.pipelines import cold_storage
from memoryhub.memory.recall import context, evaluation, searching
from memoryhub.memory.schema import MemorySettings
from memoryhub.memory.wb_compat.routing import Call
from memoryhub.phrases import phrase
from memoryhub.workspaces.models import Role

Answer = dict[str, Any]
_PAGE = 25
_STATES = ("all", "unmanaged", *State)


def list_files(call: Call) -> Answer:
    if (workspace := call.named_workspace()) is None:
        return {"workspace": None, "files": []}
    name = name_of(workspace)
    files = [
        {"path": file.name, "workspace": name, "created": file.created, "modified": file.modified, "size": file.size}
        for file in documents.listing(Folder(workspace))
    ]
    return {"workspace": name, "files": files}


def read_file(call: Call) -> Answer:
    workspace, name = call.workspace(), documents.checked_name(call.text("path"))
    file = documents.read(Folder(workspace), name)
    return {"path": name, "workspace": name_of(workspace), "content": file.text, "revision": file.revision}


def write_file(call: Call) -> Answer:
    folder, revision = Folder(call.workspace(Role.REVIEWER)), call.text("revision") or None
    documents.save(folder, call.text("path"), call.text("content", required=True), revision)
    return {"ok": True}


def delete_file(call: Call) -> Answer:
    folder = Folder(call.workspace(Role.REVIEWER))
    return {"ok": True, "trashedTo": documents.discard(folder, documents.checked_name(call.text("path")))}


def search(call: Call) -> Answer:
    workspace, query = call.workspace(), call.text("q")[: limits.QUERY_CHARS]
    found = searching.search(workspace, query, call.text("date_from"), call.text("date_to"), logs=False)
    results = [{"title": hit.entry.title, "body": hit.entry.body, **_metadata(hit.entry)} for hit in found.hits]
    dates = {"dateFrom": found.date_from, "dateTo": found.date_to, "ignored": found.ignored}
    return {"workspace": name_of(workspace), "query": query, **dates, "results": results}


def list_memories(call: Call) -> Answer:
    workspace, state, offset = call.explicit_workspace(), call.text("state") or "all", call.number("offset", 0)
    file = Folder(workspace).read(MEMORY)
    document, about = entries.parse(file.text), {"workspace": name_of(workspace), "revision": file.revision}
    if key := call.text("id"):
        if (entry := document.find(key)) is None:
            raise NotFound(phrase("MEMORY.md has no such entry. It may have been edited meanwhile."))
        events = entry.marker.model_dump(exclude_none=True)["events"] if entry.marker else []
        return about | {"entry": _brief(entry) | _metadata(entry) | {"body": entry.body, "events": events}}
    if state not in _STATES:
        raise Refusal(phrase("state must be one of %(names)s.", names=", ".join(_STATES)))
    unmanaged = [entry for entry in document.entries if entry.marker_line is None]
    found = unmanaged if state == "unmanaged" else [e for e in document.entries if state in ("all", e.state)]
    counts = {"total": len(document.entries), "filtered": len(found), "unmanaged": len(unmanaged), "offset": offset}
    return about | counts | {"entries": list(map(_brief, found[offset : offset + _PAGE]))}


def change_memories(call: Call) -> Answer:
    workspace, action = call.explicit_workspace(Role.REVIEWER), call.text("action")
    about = {"ok": True, "workspace": name_of(workspace)}
    if action == "preview-migration":
        file = Folder(workspace).read(MEMORY)
        editing.require_revision(file, call.text("revision") or file.revision)
        titles = [entry.title for entry in lifecycle.without_ids(entries.parse(file.text))]
        return about | {"revision": file.revision, "planned": len(titles), "titles": titles}
    given = map(call.text, ("id", "reason", "title", "body"))
    done = editing.act(workspace, action, call.text("revision", required=True), *given)
    return about | asdict(done) | {"backup": done.backup and done.backup.removeprefix(f"{ARCHIVE}/")}


def list_cold(call: Call) -> Answer:
    file = Folder(call.workspace()).read(COLD)
    found = [
        {"id": r.id, "title": r.entry.title, **_metadata(r.entry), "sunkDay": r.sunk_day, "chars": size(r.source)}
        for r in cold.parse(file.text)
    ]
    return {"revision": file.revision, "entries": found}


def restore_cold(call: Call) -> Answer:
    workspace = call.workspace(Role.REVIEWER)
    cold_storage.bring_back(workspace, call.text("id", required=True), call.text("revision", required=True))
    return {"ok": True}


def recall_preview(call: Call) -> Answer:
    workspace, prompt = call.explicit_workspace(), call.text("q")
    report = context.preview(workspace, call.caller.user, prompt)
    about = {"at": timezone.now(), "kind": "preview", "workspace": name_of(workspace), "queryChars": len(prompt)}
    warnings = [{"kind": w.kind, "layer": w.layer, "title": w.title} for w in context.warnings(workspace, report)]
    return about | without_text(report) | {"crossLayer": warnings}


def recall_eval(call: Call) -> Answer:
    return evaluation.compare(store.load(MemorySettings), call.number("candidateK", 1))


def without_text(report: Answer) -> Answer:
    return {key: value for key, value in report.items() if key not in ("system", "recall", "passages")}


def _brief(entry: Entry) -> Answer:
    marker = entry.marker
    links = {"from": marker and marker.predecessor, "by": marker and marker.by}
    return {"id": entry.id, "title": entry.title, "state": entry.state, "managed": marker is not None, **links}


def _metadata(entry: Entry) -> Answer:
    return {"tags": entry.metadata.tags, "date": entry.metadata.day or "", "importance": entry.metadata.importance}
