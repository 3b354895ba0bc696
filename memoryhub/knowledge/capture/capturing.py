"""From finished turns to documents. No model is called, and a file that someone has changed is never overwritten."""

import os
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

from django.utils import timezone

from memoryhub.config import store
from memoryhub.database import write_transaction
from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.jobs import queue
from memoryhub.journal.models import Turn
from memoryhub.knowledge.capture import distilling
from memoryhub.knowledge.capture.salience import judge
from memoryhub.knowledge.catalogue import documents, indexing
from memoryhub.knowledge.catalogue.documents import Kind, Page
from memoryhub.knowledge.catalogue.roots import Root, id_prefix, path_for, short_digest, stamp_of
from memoryhub.knowledge.models import Capture, Document
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import semantic
from memoryhub.store import writes
from memoryhub.workspaces.models import Workspace

Verdict = Capture.Verdict
_WRITING_THREADS = 4  # a disk serves several fsyncs in the time of one


def after_turns(workspace: Workspace, turns: Sequence[Turn]) -> None:
    config = store.load(KnowledgeSettings, workspace)
    earlier = Capture.objects.in_bulk([turn.pk for turn in turns])
    captures: list[Capture] = []
    fresh: list[tuple[Capture, Page]] = []
    for turn in turns:
        capture, before = _judged(turn, config), earlier.get(turn.pk)
        if capture.verdict == Verdict.KEPT:
            page = _page(workspace, turn)
            capture.source = storage.revision_of(f"{page.outcome}\n{page.body}".encode())
            if before and before.source == capture.source:
                continue
            capture.written = before.written if before else ""
            fresh.append((capture, page))
        elif before and before.source:  # once kept, it stays
            continue
        captures.append(capture)

    root = Root.of(config)
    with root.locked():
        rows = _Writer(workspace, root, fresh).write_all()
        with write_transaction():
            indexing.put(workspace, rows)
            changing = ["verdict", "score", "min_score", "parts", "source", "written"]
            Capture.objects.bulk_create(captures, update_conflicts=True, unique_fields=["turn"], update_fields=changing)
            if config.distill.enabled:
                queue.enqueue_all(
                    queue.new_job(distilling.distil, capture.pk, workspace=workspace)
                    for capture, _page in fresh
                    if capture.verdict == Verdict.KEPT and capture.turn.may_spend
                )
            semantic.embed_soon(workspace, config)
    if rows:
        indexing.index_of(workspace.pk).follow()


def estimate_calls(workspace: Workspace, turns: Sequence[Turn]) -> int:
    config = store.load(KnowledgeSettings, workspace)
    embeds_remotely = config.semantic.enabled and bool(config.semantic.provider)
    if not (config.distill.enabled or embeds_remotely):
        return 0
    kept = sum(_judged(turn, config).verdict == Verdict.KEPT for turn in turns)
    return (kept if config.distill.enabled else 0) + (-(-kept // semantic.BATCH) if embeds_remotely else 0)


def _judged(turn: Turn, config: KnowledgeSettings) -> Capture:
    salience = judge(turn.question, turn.answer, len(turn.tools), sum(call["ok"] is False for call in turn.tools))
    score, min_score = salience.score, config.salience.min_score
    if not config.capture.enabled:
        verdict = Verdict.OFF
    elif not turn.answer.strip():
        verdict = Verdict.UNANSWERED
    else:
        verdict = Verdict.KEPT if score >= min_score else Verdict.ROUTINE
    return Capture(turn=turn, verdict=verdict, score=score, min_score=min_score, parts=salience.parts())


def _page(workspace: Workspace, turn: Turn) -> Page:
    return Page(
        title=documents.title_for(turn.question, turn.answer),
        session=turn.session.key,
        turn=turn.number,
        created=turn.time.replace(microsecond=turn.time.microsecond // 1000 * 1000),
        outcome=str(turn.outcome),
        cwd=turn.session.cwd,
        workspace=workspace.slug,
        tools=documents.labels(call["name"] for call in turn.tools),
        body=documents.turn_body(turn.question, turn.answer, [(c["name"], c["arguments"]) for c in turn.tools]),
    )


class _Writer:
    """Writes one batch under the root's lock. Files come before rows, so after a crash it finds its own work."""

    def __init__(self, workspace: Workspace, root: Root, fresh: list[tuple[Capture, Page]]) -> None:
        self.workspace, self.root, self.key, self.fresh = workspace, root, root.key, fresh
        self.folder = cache(root.file)
        pages = [page for _capture, page in fresh]
        nearby = Document.objects.filter(
            session__in={page.session for page in pages}, turn__in={page.turn for page in pages}, workspace=workspace
        )
        stored = nearby.exclude(kind=Kind.NOTE).only("root", "path", "slug", "session", "turn")
        self.existing = {(row.session, row.turn): row for row in stored}
        wanted = [id for page in pages for id in self._ids(page)]
        self.taken = set(Document.objects.filter(slug__in=wanted).values_list("slug", flat=True))

    def write_all(self) -> list[Document]:
        planned = [(capture, *place) for capture, page in self.fresh if (place := self._place(capture, page))]
        with ThreadPoolExecutor(_WRITING_THREADS) as pool:
            return list(pool.map(lambda plan: self._save(*plan), planned))

    def _place(self, capture: Capture, page: Page) -> tuple[str, Page] | None:
        """The path to write and the page with its id, unless there is a file that must be left alone."""
        row = self.existing.get((page.session, page.turn))
        if row is None and not capture.written:
            return self._new_place(page)
        if row and row.root == self.key:
            page = replace(page, id=row.slug)
            current, wanted = self._revision(row.path), storage.revision_of(documents.render(page).encode())
            if current and current in (capture.written, wanted):
                return row.path, page
        if capture.written:
            capture.verdict = Verdict.EDITED
        return None

    def _new_place(self, page: Page) -> tuple[str, Page]:
        for id in [*self._ids(page), f"{id_prefix(page.session)}-{secrets.token_hex(8)}-t{page.turn}"]:
            path, named = path_for(page.session, id, page.title), replace(page, id=id)
            folder, name = path.split("/")
            if os.path.lexists(self.folder(folder) / name):
                if self._revision(path) == storage.revision_of(documents.render(named).encode()):
                    break
            elif id not in self.taken:
                break
        self.taken.add(id)
        return path, named

    def _save(self, capture: Capture, path: str, page: Page) -> Document:
        folder, _slash, name = path.rpartition("/")
        capture.written = writes.generate(file := self.folder(folder) / name, documents.render(page))
        return indexing.row_for(self.workspace, self.key, path, stamp_of(file.stat()), page, timezone.now())

    def _revision(self, path: str) -> str:
        try:
            return storage.read(self.root.file(path)).revision
        except Refusal:
            return storage.ABSENT

    def _ids(self, page: Page) -> tuple[str, str]:
        """knowledge-sync's form, and one for when another session with the same prefix has that."""
        prefix = id_prefix(page.session)
        return f"{prefix}-t{page.turn}", f"{prefix}-{short_digest(self.workspace.slug, page.session)}-t{page.turn}"
