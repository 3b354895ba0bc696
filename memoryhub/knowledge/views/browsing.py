from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST

from memoryhub import limits
from memoryhub.config import store
from memoryhub.errors import Conflict, Invalid, TooLarge
from memoryhub.journal.models import Turn
from memoryhub.knowledge.catalogue import documents, problems
from memoryhub.knowledge.catalogue.roots import Root
from memoryhub.knowledge.forms import RedactionTrialForm
from memoryhub.knowledge.models import KIND_TITLES, Catalogue, Document, Problem
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import finding, semantic
from memoryhub.knowledge.search.finding import Filters
from memoryhub.phrases import message_of, phrase
from memoryhub.text.redaction import Redactor
from memoryhub.web.pages import chosen_workspace, chosen_workspaces
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access

_PAGE_HITS, _MOST_HITS = 25, 250
_LABELLED_DOCUMENTS = 1000  # the filters offer the tags and tools of this many of the newest
_LISTED_PROBLEMS = 50


@require_GET
def index(request: HttpRequest) -> HttpResponse:
    workspace, workspaces = chosen_workspace(request), chosen_workspaces(request)
    config, ids = store.load(KnowledgeSettings, workspace), [each.pk for each in workspaces]
    query = request.GET.get("q", "").strip()
    filters = Filters(*(request.GET.get(name, "") for name in ("kind", "tag", "tool")))
    context: dict[str, Any] = {"q": query, "filters": filters, "config": config, "shows_workspace": len(ids) > 1}
    if query:
        results = finding.ranked(ids, query, filters, _MOST_HITS, config=config, workspace=workspace)
        found = Paginator(results.hits, _PAGE_HITS).get_page(request.GET.get("page"))
        results.describe(list(found), explain=True)
        limit = _MOST_HITS if len(results.hits) == _MOST_HITS else None
        context |= {"hits": list(found), "page": found, "notice": results.notice, "limit": limit}
    else:
        page = Paginator(finding.newest(ids, filters), _PAGE_HITS).get_page(request.GET.get("page"))
        context |= {"hits": finding.as_hits(list(page)), "page": page}
    catalogues = list(Catalogue.objects.filter(pk__in=ids))
    labelled = list(finding.newest(ids, Filters()).values_list("tags", "tools")[:_LABELLED_DOCUMENTS])
    broken = problems.visible(caller_of(request), ids)
    context |= {
        "count": sum(catalogue.count for catalogue in catalogues),
        "kinds": KIND_TITLES.items(),
        "tags": sorted({filters.tag, *(tag for tags, _tools in labelled for tag in tags)} - {""}),
        "tools": sorted({filters.tool, *(tool for _tags, tools in labelled for tool in tools)} - {""}),
        "problems": broken[:_LISTED_PROBLEMS],
        "problem_count": broken.count(),
        "semantic": semantic.status(catalogues, config),
        "root": Root.of(config).folder,
    }
    return render(request, "knowledge/index.html", context)


@require_GET
def document(request: HttpRequest, id: int) -> HttpResponse:
    if broken := Problem.objects.filter(former_document=id).exclude(workspace=None).first():
        access.get(caller_of(request), Problem.objects.all(), pk=broken.pk)
        raise Conflict(phrase("%(path)s cannot be read as it is now. %(cause)s", path=broken.path, cause=broken.cause))
    row = access.get(caller_of(request), Document.objects.all(), pk=id)
    text = finding.read(row)
    try:
        body, cause = documents.parse(text).body, ""
    except Invalid as error:
        body, cause = "", message_of(error)
    turns = Turn.objects.filter(session__workspace=row.workspace, session__key=row.session)
    context = {
        "document": row,
        "body": body,
        "cause": cause,
        "source": text,
        "file": Root.by_key(row.root).folder / row.path,
        "turn": turns.filter(number=row.turn).first() if row.turn is not None else None,
        "session_id": turns.values_list("session", flat=True).first(),
        "successor": finding.successors_of([row]).get(row.pk),
        "predecessor": Document.objects.filter(workspace=row.workspace, slug=row.supersedes).first(),
    }
    return render(request, "knowledge/document.html", context)


@require_GET
def semantic_progress(request: HttpRequest) -> HttpResponse:
    catalogues = list(Catalogue.objects.filter(workspace__in=chosen_workspaces(request)))
    status = semantic.status(catalogues, store.load(KnowledgeSettings, chosen_workspace(request)))
    return render(request, "knowledge/semantic.html", {"semantic": status})


@require_POST
def try_redaction(request: HttpRequest) -> HttpResponse:
    """Uses the settings in force, with any extra patterns that are being tried. Nothing is stored."""
    data = RedactionTrialForm.read(request)
    sample = data["sample"]
    if len(sample) > limits.TOOL_TEXT_CHARS:
        raise TooLarge(phrase("This is too long: the limit is %(limit)s.", limit=limits.TOOL_TEXT_CHARS))
    workspace = chosen_workspace(request)
    saved = store.load(KnowledgeSettings, workspace).redact
    try:
        patterns = [*saved.patterns, *filter(None, [data["pattern"]])]
        trial = store.preview(KnowledgeSettings, {"redact": {"patterns": patterns}}, workspace).redact
    except Invalid as error:
        return render(request, "knowledge/redacted.html", {"error": message_of(error)})
    result = Redactor(mask=trial.mask, patterns=trial.patterns, enabled=trial.enabled)(sample)
    context = {"result": result, "is_unchanged": result == sample, "is_off": not trial.enabled}
    return render(request, "knowledge/redacted.html", context)
