"""The rows that mirror the files, and the search index that follows the rows."""

import secrets
import time
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.database import write_transaction
from memoryhub.knowledge.capture.salience import is_chatter
from memoryhub.knowledge.catalogue.documents import NAME_CHARS, Kind, Page
from memoryhub.knowledge.catalogue.roots import short_digest
from memoryhub.knowledge.models import Catalogue, Document, Embedding, new_epoch
from memoryhub.search.index import Index, State
from memoryhub.search.schema import Entry
from memoryhub.text.analysis import fold
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces.models import Workspace

CONTENT = ("kind", "title", "session", "turn", "created", "supersedes", "tags", "tools", "labels", "text", "calls")


def label(name: str, value: str) -> str:
    return f"{name}:{fold(one_line(value)).lstrip('#')}"


def row_for(workspace: Workspace, root: str, path: str, stamp: int, page: Page, modified: datetime) -> Document:
    """An unsaved row. What the file leaves out comes from its name and time."""
    stem = PurePosixPath(path).stem
    title = page.title or stem
    text, calls = page.searchable()
    if page.kind != Kind.RAW or not _repeats(title, text):
        text = f"{title}\n{text}"
    question = page.question
    question_start = max(text.find(question), 0)
    labels = [label("kind", page.kind), *(label("tag", tag) for tag in page.tags)]
    labels += [label("tool", tool) for tool in page.tools]
    return Document(
        workspace=workspace,
        root=root,
        path=path,
        stamp=stamp,
        slug=page.id or stem[:NAME_CHARS],
        kind=page.kind.value,
        title=title,
        session=page.session[:NAME_CHARS],
        turn=page.turn,
        created=page.created or modified,
        supersedes=page.supersedes,
        tags=list(page.tags),
        tools=list(page.tools),
        labels="\n".join(["", *labels, ""]),
        text=text,
        question_start=question_start,
        question_end=question_start + len(question),
        calls=calls,
    )


def _repeats(title: str, text: str) -> bool:
    """A turn's title comes from its text, and must not count twice."""
    return title.rstrip("…") in text or title.rstrip("…") in one_line(text[:4000])


def put(workspace: Workspace, rows: Sequence[Document]) -> None:
    """Add rows, or replace those of the same files. The caller holds their root, which is the same for all."""
    if not rows:
        return
    with write_transaction():
        catalogue = _locked(workspace.pk)
        same_files = Document.objects.filter(root=rows[0].root, path__in=[row.path for row in rows])
        earlier = {row.path: row for row in same_files}
        if moved := [row for row in earlier.values() if row.workspace_id != workspace.pk]:
            remove(Document.objects.filter(pk__in=[earlier.pop(row.path).pk for row in moved]))
        _make_ids_unique(workspace, rows)
        for row in rows:
            old = earlier.get(row.path)
            is_same = old is not None and all(getattr(old, name) == getattr(row, name) for name in CONTENT)
            row.revision = old.revision if old and is_same else _advance(catalogue)
            if old:
                row.pk = old.pk
                row.save(force_update=True)
                if not is_same:
                    Embedding.objects.filter(pk=row.pk).delete()
        new = Document.objects.bulk_create(row for row in rows if row.path not in earlier)
        catalogue.count += len(new)
        catalogue.has_successors |= any(row.supersedes for row in rows)
        catalogue.save(update_fields=["revision", "count", "has_successors"])


def remove(rows: QuerySet[Document]) -> None:
    for workspace_id in sorted(set(rows.values_list("workspace", flat=True))):
        with write_transaction():
            catalogue = _locked(workspace_id)
            _total, removed = rows.filter(workspace=workspace_id).only("pk").delete()
            catalogue.count -= removed.get(Document._meta.label, 0)
            _advance(catalogue)
            catalogue.save(update_fields=["revision", "count"])


def discard_indexes(workspace_ids: Iterable[int]) -> list[Path]:
    """Delete them here at once; every other process drops its own when it next looks. Returns those that remain."""
    remaining = []
    for workspace_id in workspace_ids:
        with write_transaction():
            count = Document.objects.filter(workspace=_locked(workspace_id).pk).count()
            Catalogue.objects.filter(pk=workspace_id).update(epoch=new_epoch(), count=count)
        if not (index := index_of(workspace_id)).discard():
            remaining.append(index.folder)
    return remaining


def indexes_folder() -> Path:
    return settings.DATA_DIR / "index"


def index_of(workspace_id: int) -> Index:
    return Index(indexes_folder() / str(workspace_id), _Rows(workspace_id))


def thread_of(workspace_id: int, session: str) -> str:
    return f"{workspace_id}/{session}"


def state_of(catalogue: Catalogue) -> State:
    return State(catalogue.epoch, catalogue.revision, catalogue.count)


class _Rows:
    def __init__(self, workspace_id: int) -> None:
        self.workspace_id = workspace_id

    def state(self) -> State:
        return state_of(Catalogue.objects.get(pk=self.workspace_id))

    def entries(self, after: int, through: int, limit: int) -> list[Entry]:
        rows = Document.objects.filter(workspace=self.workspace_id, revision__gt=after, revision__lte=through)
        zone = timezone.get_default_timezone()
        return [
            Entry(
                key=row.pk,
                revision=row.revision,
                text="\n".join([row.text, *row.tags]),
                day=row.created.astimezone(zone).date(),
                aside=row.calls,
                labels=tuple(row.labels.strip().split("\n")),
                thread=thread_of(self.workspace_id, row.session) if row.session and row.turn is not None else "",
                position=row.turn or 0,
                curated=row.kind != Kind.RAW,
                chatter=is_chatter(row.answer),
            )
            for row in rows.order_by("revision")[:limit]
        ]

    def keys(self) -> Collection[int]:
        return list(Document.objects.filter(workspace=self.workspace_id).values_list("pk", flat=True))


def _locked(workspace_id: int) -> Catalogue:
    return Catalogue.objects.select_for_update().get_or_create(workspace_id=workspace_id)[0]


def _advance(catalogue: Catalogue) -> int:
    # By the clock, so that a database restored from a backup never reuses a revision that an index has passed.
    catalogue.revision = max(catalogue.revision + 1, time.time_ns() // 1000)
    return catalogue.revision


def _make_ids_unique(workspace: Workspace, rows: Sequence[Document]) -> None:
    """A copied file, or one from a session with the same prefix, gets a suffix. Its file stays as it is."""
    choices = [(row.slug, f"{row.slug}-{short_digest(row.path)}") for row in rows]
    holders = Document.objects.filter(workspace=workspace, slug__in=[slug for pair in choices for slug in pair])
    taken = dict(holders.values_list("slug", "path"))
    for row, pair in zip(rows, choices, strict=True):
        free = [slug for slug in pair if taken.get(slug, row.path) == row.path]
        row.slug = free[0] if free else f"{row.slug}-{secrets.token_hex(4)}"
        taken[row.slug] = row.path
