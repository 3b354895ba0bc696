"""The plugin's parts of pages that span plugins."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.jobs.models import Job
from memoryhub.journal.models import Session, Turn
from memoryhub.knowledge.capture.distilling import distil
from memoryhub.knowledge.catalogue import problems
from memoryhub.knowledge.catalogue.documents import Kind
from memoryhub.knowledge.catalogue.roots import Root
from memoryhub.knowledge.models import Capture, Catalogue, Document
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import finding, semantic
from memoryhub.knowledge.search.finding import Filters, Hit
from memoryhub.phrases import phrase
from memoryhub.plugins import Finding, Item
from memoryhub.web.pages import chosen_workspaces
from memoryhub.workspaces.models import Workspace

_FEW = 5
_PART_TITLES = {
    "answer": _("What the answer says"),
    "request": _("What the user said"),
    "specifics": _("Code, paths or versions"),
    "reasons": _("A cause, decision or rule"),
    "question": _("An answered question"),
    "work": _("Work with tools"),
}


def search(caller: Caller, workspaces: Sequence[Workspace], query: str) -> list[Item]:
    only = workspaces[0] if len(workspaces) == 1 else None
    config, ids = store.load(KnowledgeSettings, only), [workspace.pk for workspace in workspaces]
    return _items(finding.search(ids, query, Filters(), _FEW, config=config, workspace=only).hits)


def learned(workspaces: Sequence[Workspace], since: datetime) -> tuple[int, list[Item]]:
    rows = finding.newest([workspace.pk for workspace in workspaces], Filters()).filter(created__gte=since)
    return rows.count(), _items(finding.as_hits(list(rows[:_FEW])))


def turn_notes(request: HttpRequest, session: Session, turns: Sequence[Turn]) -> dict[int, str]:
    captures = Capture.objects.in_bulk([turn.pk for turn in turns])
    rows = _documents_of(session).filter(turn__in=[turn.number for turn in turns]).exclude(kind=Kind.NOTE)
    documents = {row.turn: row for row in rows}
    jobs = {job.key: job for job in Job.objects.filter(kind=distil.name, key__in=list(map(str, captures)))}
    return {
        turn.number: render_to_string(
            "knowledge/turn_note.html",
            {
                "capture": capture,
                "parts": [(title, capture.parts.get(name, 0)) for name, title in _PART_TITLES.items()],
                "document": documents.get(turn.number),
                "distilling": jobs.get(str(turn.pk)),
                "may_spend": turn.may_spend,
            },
        )
        for turn in turns
        if (capture := captures.get(turn.pk))
    }


def session_panel(request: HttpRequest, session: Session) -> str:
    rows = _documents_of(session)
    context = {"count": rows.count(), "notes": rows.filter(kind=Kind.NOTE).order_by("created")[:20]}
    return render_to_string("knowledge/session_panel.html", context)


def panel_extra(request: HttpRequest, workspace: Workspace | None) -> str:
    config = store.load(KnowledgeSettings, workspace)
    catalogues = list(Catalogue.objects.filter(workspace__in=chosen_workspaces(request)))
    context = {"semantic": semantic.status(catalogues, config), "root": Root.of(config).folder, "workspace": workspace}
    return render_to_string("knowledge/panel_extra.html", context)


def would_break(caller: Caller, workspace: Workspace | None, config: KnowledgeSettings) -> list[str]:
    old, new = Root.of(store.load(KnowledgeSettings, workspace)), Root.of(config)
    if new.folder.is_file():
        return [phrase("%(path)s is a file, so no document can be written there.", path=new.folder)]
    if workspace is None and old != new and (count := Document.objects.filter(root=old.key).count()):
        return [phrase("Documents left in %(path)s (%(count)s) will no longer be found.", path=old.folder, count=count)]
    return []


def check() -> list[Finding]:
    if count := problems.left_out():
        text = phrase("Knowledge files that cannot be read: %(count)s.", count=count)
        return [Finding(False, text, phrase("The Knowledge page and `memoryhub reindex` list them with the cause."))]
    return [Finding(True, phrase("Knowledge documents: %(count)s.", count=Document.objects.count()))]


def _documents_of(session: Session) -> QuerySet[Document]:
    return Document.objects.filter(workspace=session.workspace_id, session=session.key).defer("text", "calls")


def _items(hits: list[Hit]) -> list[Item]:
    return [
        Item(row.title, row.get_absolute_url(), row.workspace, hit.snippet.text, row.created)
        for hit in hits
        for row in [hit.document]
    ]
