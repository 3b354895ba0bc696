from dataclasses import asdict
from typing import Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from memoryhub import limits
from memoryhub.config import store
from memoryhub.knowledge.catalogue import problems
from memoryhub.knowledge.catalogue.roots import Root
from memoryhub.knowledge.models import Catalogue
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import finding, semantic, serializing
from memoryhub.knowledge.search.finding import Filters
from memoryhub.knowledge.tools import KindFilter
from memoryhub.web.routes import Listing, Paging, Where, caller_of
from memoryhub.workspaces import access, resolve
from memoryhub.workspaces.models import Workspace

router = Router(tags=["knowledge"])


class Filtered(Where):
    kind: KindFilter = ""
    tag: str = ""
    tool: str = ""

    @property
    def filters(self) -> Filters:
        return Filters(self.kind, self.tag, self.tool)


class Searching(Filtered):
    q: str = Field(description=f"Any text. The first {limits.QUERY_CHARS} characters count.")
    limit: int | None = Field(default=None, ge=1, description="By default, recall.searchLimit.")
    explain: bool = Field(default=False, description="Add `why` to each hit.")


class Browsing(Filtered, Paging):
    pass


@router.get("/knowledge/search", response=serializing.Search, exclude_unset=True)
def search(request: HttpRequest, query: Query[Searching]) -> dict[str, Any]:
    """The best documents for a query."""
    workspace, config, reach = _scope(request, query)
    limit = min(query.limit or config.recall.search_limit, limits.PAGE_ITEMS)
    results = finding.search(
        reach, query.q, query.filters, limit, config=config, workspace=workspace, explain=query.explain
    )
    return serializing.searched(results, explain=query.explain)


@router.get("/knowledge/documents")
def documents(request: HttpRequest, query: Query[Browsing]) -> dict[str, Any]:
    """Documents, newest first."""
    page = query.page(finding.newest(_ids(request, query), query.filters), lambda row: row)
    return page | {"items": [serializing.listed(hit) for hit in finding.as_hits(page["items"])]}


@router.get("/knowledge/documents/{path:id}")
def document(request: HttpRequest, id: str, query: Query[Where]) -> dict[str, Any]:
    """One document with its Markdown."""
    workspace, _config, reach = _scope(request, query)
    row = finding.find(reach, id, workspace)
    return serializing.listed(finding.as_hits([row])[0]) | {"path": row.path, "content": finding.read(row)}


@router.get("/knowledge/problems")
def list_problems(request: HttpRequest, query: Query[Listing]) -> dict[str, Any]:
    """Files that could not be read, or are `indexed` despite an odd field, each with the cause."""
    rows = problems.visible(caller_of(request), _ids(request, query))
    return query.page(rows, lambda problem: {"path": problem.path, "cause": problem.cause, "indexed": problem.indexed})


@router.get("/knowledge/status")
def status(request: HttpRequest, query: Query[Where]) -> dict[str, Any]:
    """The folder, the counts, and how far semantic search is prepared."""
    _workspace, config, _reach = _scope(request, query)
    ids = _ids(request, query)
    catalogues = list(Catalogue.objects.filter(pk__in=ids))
    return {
        "root": str(Root.of(config).folder),
        "documents": sum(catalogue.count for catalogue in catalogues),
        "problems": problems.visible(caller_of(request), ids).count(),
        "semantic": asdict(semantic.status(catalogues, config)),
    }


def _ids(request: HttpRequest, where: Where) -> list[int]:
    return list(where.workspaces(request).values_list("pk", flat=True))


def _scope(request: HttpRequest, where: Where) -> tuple[Workspace | None, KnowledgeSettings, list[int]]:
    """The named workspace, its settings and what it reaches; if none is named, all the caller's."""
    if not (where.cwd or where.workspace):
        return None, store.load(KnowledgeSettings), _ids(request, where)
    caller = caller_of(request)
    if where.workspace:
        workspace: Workspace | None = access.by_slug(caller, where.workspace)
    else:
        workspace = resolve.find(caller, where.cwd or "", **where.git())
    config = store.load(KnowledgeSettings, workspace)
    return workspace, config, finding.reach(caller, workspace, config)
