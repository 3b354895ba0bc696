"""How documents follow a merge or a delete. Their files stay as they are, since a former slug still holds."""

from django.db.models import Count, Min

from memoryhub.config import store
from memoryhub.config.models import Overrides
from memoryhub.files import storage
from memoryhub.jobs import queue
from memoryhub.knowledge import jobs
from memoryhub.knowledge.catalogue import indexing, scanning
from memoryhub.knowledge.catalogue.documents import Kind
from memoryhub.knowledge.catalogue.roots import Root, short_digest
from memoryhub.knowledge.models import Announcement, Catalogue, Dismissal, Document, Embedding, new_epoch
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import semantic
from memoryhub.workspaces.declarations import Clash, Moving
from memoryhub.workspaces.models import Workspace


def _before_merge(source: Workspace, target: Workspace) -> None:
    """If each has a folder of its own, only the target's stays in use."""
    chosen = Overrides.objects.filter(schema=KnowledgeSettings.name, values__has_key="root")
    old, new = (Root.of(store.load(KnowledgeSettings, each)) for each in (source, target))
    if chosen.filter(workspace__in=[source, target]).count() < 2 or old == new:
        return
    with new.locked():
        for path in Document.objects.filter(workspace=source, root=old.key).values_list("path", flat=True):
            if (file := old.file(path)).is_file() and not new.file(f"{source.slug}/{path}").exists():
                storage.replace(new.file(f"{source.slug}/{path}"), file.read_bytes())


def _merge(source: Workspace, target: Workspace) -> None:
    theirs = Document.objects.filter(workspace=source)
    for row in theirs.filter(slug__in=Document.objects.filter(workspace=target).values("slug")).only("slug", "path"):
        theirs.filter(pk=row.pk).update(slug=f"{row.slug[:200]}-{short_digest(row.path)}")


def _join_catalogues(kept: Catalogue, other: Catalogue) -> None:
    if other.embedder != kept.embedder:
        Embedding.objects.filter(workspace=other.pk).delete()
        oldest = Document.objects.filter(workspace=other.pk).aggregate(revision=Min("revision"))["revision"]
        other.embedded_revision = oldest - 1 if oldest else kept.embedded_revision
    unfinished = [each.embedded_revision for each in (kept, other) if each.embedded_revision < each.revision]
    kept.revision = max(kept.revision, other.revision)
    kept.embedded_revision = min(unfinished, default=kept.revision)
    kept.epoch, kept.count = new_epoch(), kept.count + other.count
    kept.has_successors |= other.has_successors


def _merged(workspace: Workspace) -> None:
    scanning.scan()
    _drop_repeats(workspace)
    indexing.discard_indexes(Catalogue.objects.filter(workspace=workspace).values_list("pk", flat=True))
    semantic.embed_soon(workspace, store.load(KnowledgeSettings, workspace))
    queue.enqueue(jobs.scan)


def _drop_repeats(workspace: Workspace) -> None:
    """Of a turn that both had captured."""
    captured = Document.objects.filter(workspace=workspace, kind=Kind.RAW).exclude(turn=None)
    repeated = captured.values("session", "turn").annotate(times=Count("pk")).filter(times__gt=1)
    for session, turn in list(repeated.values_list("session", "turn")):
        first, *others = captured.filter(session=session, turn=turn).order_by("pk")
        for row in (row for row in others if all(getattr(row, key) == getattr(first, key) for key in indexing.CONTENT)):
            with Root.by_key(row.root).locked():
                Root.by_key(row.root).remove(row.path)
                indexing.remove(captured.filter(pk=row.pk))


moving = Moving(
    [Clash(Catalogue, _join_catalogues), Clash(Document), Clash(Dismissal), Clash(Announcement)],
    before_merge=_before_merge,
    merge=_merge,
    merged=_merged,
    deleted=lambda: queue.enqueue(jobs.scan),  # which removes its index
)
