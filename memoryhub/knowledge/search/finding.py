"""Searching and reading documents."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from string import ascii_letters

import tantivy
from django.db.models import QuerySet, prefetch_related_objects
from django.utils import timezone

from memoryhub import limits
from memoryhub.accounts.callers import Caller
from memoryhub.config.redaction import redactor_for
from memoryhub.errors import NotFound
from memoryhub.files import storage
from memoryhub.knowledge.catalogue import indexing
from memoryhub.knowledge.catalogue.roots import Root
from memoryhub.knowledge.models import Catalogue, Document
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import semantic
from memoryhub.phrases import phrase
from memoryhub.search.matching import Candidate, Matcher, Pool, Question
from memoryhub.search.ranking import Score, rank
from memoryhub.search.snippets import Snippet, snippet
from memoryhub.text.cleaning import storable
from memoryhub.text.markdown import plain
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Workspace

_SUPERSEDED = 0.5
_SPARE_HITS = 5  # to take the place of those that sink
_LONGEST_CHAIN = 20


@dataclass(frozen=True)
class Filters:
    kind: str = ""
    tag: str = ""
    tool: str = ""

    @property
    def labels(self) -> list[str]:
        return [indexing.label(name, storable(value)) for name, value in vars(self).items() if value.strip()]


@dataclass
class Hit:
    document: Document
    score: float = 0.0
    parts: Score | None = None  # None if it did not match itself
    snippet: Snippet = field(default_factory=lambda: Snippet(""))
    superseded_by: Document | None = None
    terms: dict[str, float] = field(default_factory=dict)  # each one's share of `parts.words`, if asked for


@dataclass
class Results:
    hits: list[Hit]
    is_semantic: bool = False
    notice: str = ""
    matchers: dict[int, Matcher] = field(default_factory=dict)  # by workspace

    def describe(self, hits: Sequence[Hit], *, explain: bool) -> None:
        """Gives snippets to the hits that will be shown."""
        prefetch_related_objects([hit.document for hit in hits], "workspace")
        for workspace_id, matcher in self.matchers.items():
            own = [hit for hit in hits if hit.document.workspace_id == workspace_id]
            weights, shares = matcher.weights(), matcher.shares([hit.document.pk for hit in own if explain])
            for hit in own:
                hit.snippet = _snippet(hit.document, weights)
                if hit.parts and (by_term := shares.get(hit.document.pk)):
                    scale = hit.parts.words / sum(by_term.values())
                    hit.terms = {term: share * scale for term, share in sorted(by_term.items(), key=lambda t: -t[1])}


def reach(caller: Caller, workspace: Workspace | None, config: KnowledgeSettings) -> list[int]:
    """The workspaces whose documents an agent in `workspace` may find and read."""
    if not config.recall.same_workspace_only:
        return list(access.visible(caller).values_list("pk", flat=True))
    return [workspace.pk] if workspace else []


def newest(workspace_ids: Sequence[int], filters: Filters) -> QuerySet[Document]:
    rows = Document.objects.filter(workspace__in=workspace_ids).order_by("-created", "-pk")
    for label in filters.labels:
        rows = rows.filter(labels__contains=f"\n{label}\n")
    return rows


def as_hits(rows: Sequence[Document]) -> list[Hit]:
    """Documents that were listed rather than searched for."""
    successors = successors_of(rows)
    prefetch_related_objects(list(rows), "workspace")
    return [Hit(row, snippet=_snippet(row, {}), superseded_by=successors.get(row.pk)) for row in rows]


def search(
    workspace_ids: Sequence[int],
    query: str,
    filters: Filters,
    limit: int,
    *,
    config: KnowledgeSettings,
    workspace: Workspace | None,
    explain: bool = False,
) -> Results:
    results = ranked(workspace_ids, query, filters, limit, config=config, workspace=workspace)
    results.describe(results.hits, explain=explain)
    return results


def ranked(
    workspace_ids: Sequence[int],
    query: str,
    filters: Filters,
    limit: int,
    *,
    config: KnowledgeSettings,
    workspace: Workspace | None,
) -> Results:
    """Hits still to be described. The asker's `config` and `workspace` choose the embedding model, and who pays."""
    query = storable(query[: limits.QUERY_CHARS]).strip()
    if not query:
        return Results(as_hits(list(newest(workspace_ids, filters)[:limit])) if filters.labels else [])
    catalogues = list(Catalogue.objects.filter(pk__in=workspace_ids, count__gt=0))
    has_successors = any(each.has_successors for each in catalogues)
    wanted = limit + _SPARE_HITS * has_successors
    question = Question.parse(query, timezone.localdate(), filters.labels)
    if workspace:
        meaning = semantic.meaning_of(query, catalogues, config, workspace)
    else:
        meaning = semantic.meaning_across(query, catalogues)
    results = Results([], bool(meaning.share), meaning.notice)

    matchers, pool = results.matchers, _pool(question, catalogues) if len(catalogues) > 1 else None
    candidates: list[Candidate] = []
    unembedded: set[int] = set()
    for each in catalogues:
        match = partial(_match, question, pool, wanted, meaning)
        (matchers[each.pk], found), complete = indexing.index_of(each.pk).read(match, indexing.state_of(each))
        candidates += found
        if meaning.share:
            unembedded.update(one.key for one in found if one.key not in meaning.vectors.get(each.pk, ()))
        if not complete:
            results.notice = phrase("The index is being rebuilt, so some documents are not found yet.")

    scores = rank(question, candidates, meaning.scores, meaning.share, unembedded, wanted)
    rows = Document.objects.in_bulk([score.key for score in scores])
    hits = [
        Hit(row, score.total, score)
        for score in scores
        if (row := rows.get(score.key)) and row.workspace_id in matchers
    ]
    results.hits = (_with_successors(hits, filters) if has_successors else hits)[:limit]
    return results


def find(workspace_ids: Sequence[int], id: str, workspace: Workspace | None) -> Document:
    rows = list(Document.objects.filter(slug=storable(id).strip(), workspace__in=workspace_ids).order_by("pk"))
    if not rows:
        raise _no_such_document()
    return next((row for row in rows if workspace and row.workspace_id == workspace.pk), rows[0])


def read(document: Document) -> str:
    """The file as it is now, redacted."""
    file = storage.read(Root.by_key(document.root).file(document.path))
    if not file.exists:
        raise _no_such_document()
    return redactor_for(document.workspace)(file.text)


def successors_of(rows: Sequence[Document]) -> dict[int, Document]:
    """For each of these that is superseded, the newest document that says so."""
    claims = Document.objects.filter(supersedes__in=[row.slug for row in rows])
    by_target = {
        (claim.workspace_id, claim.supersedes): claim
        for claim in sorted(claims, key=lambda claim: (claim.created, claim.pk))
        if claim.supersedes != claim.slug
    }
    return {row.pk: claim for row in rows if (claim := by_target.get((row.workspace_id, row.slug)))}


def _pool(question: Question, catalogues: Sequence[Catalogue]) -> Pool:
    pool = Pool()
    for each in catalogues:
        indexing.index_of(each.pk).read(partial(pool.add, question), indexing.state_of(each))
    return pool


def _match(
    question: Question, pool: Pool | None, limit: int, meaning: semantic.Meaning, searcher: tantivy.Searcher
) -> tuple[Matcher, list[Candidate]]:
    matcher = Matcher(searcher, question, pool)
    return matcher, matcher.candidates(limit, meaning.scores)


def _with_successors(hits: list[Hit], filters: Filters) -> list[Hit]:
    """A superseded document hands its score to its successor, even one that did not match, and sinks below it."""
    by_key = {hit.document.pk: hit for hit in hits}
    unchecked = hits
    for _ in range(_LONGEST_CHAIN):
        if not (successors := successors_of([hit.document for hit in unchecked])):
            break
        unchecked = []
        for key, successor in successors.items():
            by_key[key].superseded_by = successor
            if successor.pk not in by_key:
                by_key[successor.pk] = Hit(successor)
                unchecked.append(by_key[successor.pk])
    lines = {key: _line_of(hit, by_key) for key, hit in by_key.items()}
    best: dict[int, float] = {}
    for key, line in lines.items():
        best[line[-1]] = max(best.get(line[-1], 0.0), by_key[key].score)
    for key, line in lines.items():
        by_key[key].score = best[line[-1]] * _SUPERSEDED ** (len(line) - 1)
    wanted = [f"\n{label}\n" for label in filters.labels]
    shown = [hit for hit in by_key.values() if all(label in hit.document.labels for label in wanted)]
    return sorted(shown, key=lambda hit: -hit.score)


def _line_of(hit: Hit, hits: dict[int, Hit]) -> list[int]:
    """A document and its successors in order. Edited files can make that a circle."""
    line = [hit.document.pk]
    while (later := hits[line[-1]].superseded_by) and later.pk not in line:
        line.append(later.pk)
    return line


def _snippet(row: Document, weights: dict[str, float]) -> Snippet:
    """From below the title, which a hit shows anyway, unless only a tool call matches."""
    text, title = plain(f"{row.question}\n{row.answer}"), plain(row.title)
    whole_words = title[:-1].rstrip(ascii_letters) if title.endswith("…") else title
    below = text.replace(whole_words, "…" if title.endswith("…") else "", 1)
    first = snippet(below.lstrip(" :：") or title, weights)
    if first.marks or not weights:
        return first
    return call if (call := snippet(plain(row.calls), weights)).marks else first


def _no_such_document() -> NotFound:
    return NotFound(phrase("There is no such document here. Take the id from a search."))
