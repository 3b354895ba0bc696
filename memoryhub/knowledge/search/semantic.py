"""Embeddings of documents: made in the background, kept in the database, and followed in each process's memory."""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_lazy as _

from memoryhub.config import store
from memoryhub.config.models import Overrides
from memoryhub.database import write_transaction
from memoryhub.errors import Refusal
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import Lane, Wait, job
from memoryhub.jobs.models import Job
from memoryhub.journal.models import Turn
from memoryhub.knowledge.models import Catalogue, Document, Embedding
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.phrases import message_of, phrase
from memoryhub.search import local_model
from memoryhub.search.embedders import BATCH, Embedder, prefixed
from memoryhub.search.vectors import Vectors, nearness, pack, spread
from memoryhub.workspaces.models import Workspace

_SEMANTIC_KEYS = ["semantic.enabled", "semantic.provider", "semantic.model"]
_RUN_SECONDS = 20
_MEANING_SHARE = 0.5
_QUERY_SECONDS, _BATCH_SECONDS = 4, 60


def embedder_of(config: KnowledgeSettings) -> Embedder | None:
    return Embedder.of(config.semantic)


def embed_soon(workspace: Workspace, config: KnowledgeSettings) -> None:
    if config.semantic.enabled:
        queue.enqueue(embed, workspace.pk, workspace=workspace)


def embed_what_is_owed() -> None:
    """For files that changed outside, and settings that did."""
    owed = set(Job.objects.filter(kind=embed.name).values_list("workspace", flat=True))
    for catalogue in Catalogue.objects.exclude(pk__in=owed).select_related("workspace"):
        config = store.load(KnowledgeSettings, catalogue.workspace)
        if (catalogue.embedder, catalogue.embedded_revision) != (str(embedder_of(config)), catalogue.revision):
            embed_soon(catalogue.workspace, config)


@job("knowledge.embed", _("Prepare semantic search"), lane=Lane.MODEL)
def embed(job: Job) -> None:
    workspace, deadline = job.workspace, time.monotonic() + _RUN_SECONDS
    assert workspace
    while embedder := embedder_of(config := store.load(KnowledgeSettings, workspace)):
        if embedder.needs_download:
            local_model.download(embedder.model, embedder.folder)
        if not _embed_batch(workspace, embedder):
            return
        if time.monotonic() > deadline:  # other model jobs get their turn
            embed_soon(workspace, config)
            return


def _embed_batch(workspace: Workspace, embedder: Embedder) -> bool:
    """Returns whether there may be more."""
    catalogues = Catalogue.objects.filter(pk=workspace.pk)
    with write_transaction():
        if catalogues.exclude(embedder=str(embedder)).update(embedder=str(embedder), embedded_revision=0):
            Embedding.objects.filter(workspace=workspace).delete()
    if (catalogue := catalogues.first()) is None:
        return False
    rows = list(_pending(catalogue, embedder).order_by("revision").only("revision", "text")[:BATCH])
    texts = [row.text for row in rows]
    vectors = embedder.embed_passages(texts, plugin=KnowledgeSettings.name, workspace=workspace, timeout=_BATCH_SECONDS)
    with write_transaction():
        # This also locks the catalogue, so no document can go between the check and the insert.
        catalogues.update(embedded_revision=rows[-1].revision if len(rows) == BATCH else catalogue.revision)
        current = set(Document.objects.filter(pk__in=[row.pk for row in rows]).values_list("pk", "revision"))
        made = [
            Embedding(document=row, workspace=workspace, revision=row.revision, vector=pack(vector))
            for row, vector in zip(rows, vectors, strict=True)
            if vector.any() and (row.pk, row.revision) in current
        ]
        Embedding.objects.bulk_create(made, ignore_conflicts=True)
    return len(rows) == BATCH


def _pending(catalogue: Catalogue, embedder: Embedder) -> QuerySet[Document]:
    done = catalogue.embedded_revision if catalogue.embedder == str(embedder) else 0
    rows = Document.objects.filter(workspace=catalogue.pk, revision__gt=done, revision__lte=catalogue.revision)
    declined = Turn.objects.filter(
        session__workspace=catalogue.pk, session__key=OuterRef("session"), number=OuterRef("turn"), may_spend=False
    )
    return rows.exclude(Exists(declined)) if embedder.provider else rows


@dataclass(frozen=True)
class Status:
    state: str  # off, downloading, embedding, unavailable or ready
    model: str = ""
    done: int = 0  # bytes while downloading, else documents
    total: int = 0
    reason: str = ""


def status(catalogues: Sequence[Catalogue], config: KnowledgeSettings) -> Status:
    if (embedder := embedder_of(config)) is None:
        return Status("off")
    # Among several workspaces, some may have chosen otherwise.
    if len(catalogues) > 1:
        chosen = Overrides.objects.filter(schema=config.name, values__has_any_keys=_SEMANTIC_KEYS)
        apart = set(chosen.values_list("workspace", flat=True))
        catalogues = [catalogue for catalogue in catalogues if catalogue.pk not in apart]
    jobs = Job.objects.filter(kind=embed.name, workspace__in=[catalogue.pk for catalogue in catalogues])
    total = sum(catalogue.count for catalogue in catalogues)
    done = total - sum(_pending(catalogue, embedder).count() for catalogue in catalogues)
    if stuck := jobs.filter(held_until__isnull=False).first():
        return Status("unavailable", embedder.model, done, total, stuck.reason)
    if total and embedder.needs_download:
        return Status("downloading", embedder.model, *local_model.download_progress(embedder.folder))
    return Status("embedding" if done < total else "ready", embedder.model, done, total)


@dataclass
class Meaning:
    """What the embeddings say about one query."""

    share: float = 0.0
    scores: dict[int, float] = field(default_factory=dict)  # by document, from 0 to 1
    vectors: dict[int, Vectors] = field(default_factory=dict)  # by workspace
    notice: str = ""
    cosines: dict[int, float] = field(default_factory=dict)


def meaning_of(
    query: str, catalogues: Sequence[Catalogue], config: KnowledgeSettings, workspace: Workspace | None
) -> Meaning:
    if (embedder := embedder_of(config)) is None or not catalogues:
        return Meaning()
    ready = [each for each in catalogues if each.embedder == str(embedder) and each.embedded_revision]
    try:
        if not ready:
            raise Refusal(status(catalogues, config).reason or phrase("It is still being prepared."))
        asked = prefixed(config.semantic.query_prefix, query)
        (vector,) = embedder.embed([asked], plugin=KnowledgeSettings.name, workspace=workspace, timeout=_QUERY_SECONDS)
    except (Refusal, Wait) as error:
        text = phrase(
            "Semantic search is unavailable, so this search went by words. %(cause)s", cause=message_of(error)
        )
        return Meaning(notice=text)
    meaning = Meaning(_MEANING_SHARE)
    for catalogue in ready if embedder.reads(query) else ():
        follower = _follower(catalogue.pk, catalogue.epoch, catalogue.embedder)
        meaning.cosines |= follower.nearest(catalogue, vector)
        meaning.vectors[catalogue.pk] = follower.vectors
    meaning.scores = spread(meaning.cosines, config.semantic.min_similarity)
    return meaning


def meaning_across(query: str, catalogues: Sequence[Catalogue]) -> Meaning:
    """For a search from no one workspace: each one's documents by the model that it has chosen."""
    workspaces = Workspace.objects.filter(pk__in=[catalogue.pk for catalogue in catalogues])
    configs = {each.pk: config for each, config in store.load_each(KnowledgeSettings, workspaces).items()}
    groups = defaultdict(list)
    for catalogue in catalogues:
        groups[configs[catalogue.pk].semantic].append(catalogue)
    whole = Meaning()
    for group in groups.values():
        part = meaning_of(query, group, configs[group[0].pk], group[0].workspace if len(group) == 1 else None)
        whole.share, whole.notice = max(whole.share, part.share), whole.notice or part.notice
        whole.scores |= part.scores
        whole.vectors |= part.vectors
    return whole


def near(prompt: str, catalogue: Catalogue, config: KnowledgeSettings) -> dict[int, float]:
    """The documents that are near by meaning alone, each with a score of 1 or more. No provider is called."""
    if config.semantic.provider:
        return {}
    least, cosines = config.semantic.min_similarity, meaning_of(prompt, [catalogue], config, None).cosines
    return {key: score for key, cosine in cosines.items() if (score := nearness(cosine, least)) >= 1}


class _Follower:
    def __init__(self) -> None:
        self.vectors, self.revision, self.lock = Vectors(), 0, threading.Lock()

    def nearest(self, catalogue: Catalogue, query: np.ndarray) -> dict[int, float]:
        with self.lock:
            if len(self.vectors) > catalogue.count * 1.1 + 10:  # removed documents would crowd out the others
                self.vectors, self.revision = Vectors(), 0
            if self.revision < catalogue.embedded_revision:
                rows = Embedding.objects.filter(workspace=catalogue.pk, revision__gt=self.revision)
                for key, vector in rows.values_list("pk", "vector").iterator():
                    self.vectors.put(key, bytes(vector))
                self.revision = catalogue.embedded_revision
            return self.vectors.nearest(query)


@lru_cache(maxsize=32)
def _follower(workspace_id: int, epoch: str, embedder: str) -> _Follower:
    return _Follower()
