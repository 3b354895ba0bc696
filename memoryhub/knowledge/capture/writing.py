"""Writing one document together with its row."""

from django.utils import timezone

from memoryhub.config import store
from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import NotFound
from memoryhub.knowledge.catalogue import documents, indexing
from memoryhub.knowledge.catalogue.documents import Kind, Page
from memoryhub.knowledge.catalogue.roots import Root, id_prefix, path_for, short_digest, stamp_of
from memoryhub.knowledge.models import Document
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import semantic
from memoryhub.phrases import phrase
from memoryhub.store import writes
from memoryhub.text.cleaning import one_line, storable
from memoryhub.workspaces.models import Workspace


def save(workspace: Workspace, root: Root, path: str, page: Page) -> tuple[Document, str]:
    """Returns the row and the file's revision. The caller holds the root, and has checked what is there."""
    revision = writes.generate(file := root.file(path), documents.render(page))
    row = indexing.row_for(workspace, root.key, path, stamp_of(file.stat()), page, timezone.now())
    with write_transaction():
        indexing.put(workspace, [row])
        semantic.embed_soon(workspace, store.load(KnowledgeSettings, workspace))
    return row, revision


def write_note(
    workspace: Workspace,
    session: str,
    *,
    title: str,
    finding: str,
    evidence: str,
    scope: str,
    tags: list[str],
    supersedes: str,
) -> Document:
    """The same note from the same session is written once."""
    redact, session = redactor_for(workspace), storable(session)[: documents.NAME_CHARS]
    ours = Document.objects.filter(workspace=workspace)
    if supersedes and not ours.filter(slug=storable(supersedes)).exists():
        raise NotFound(phrase("supersedes names no document of this workspace. Take the id from knowledge_search."))
    title = one_line(redact(title), documents.NAME_CHARS)
    body = documents.sections(Finding=redact(finding), Evidence=redact(evidence), Scope=redact(scope))
    labels = documents.labels(map(redact, tags))
    id = f"{id_prefix(session or 'note')}-n{short_digest(workspace.slug, session, title, body, supersedes, *labels)}"
    page = Page(
        id=id,
        title=title,
        kind=Kind.NOTE,
        session=session,
        created=timezone.now().replace(microsecond=0),
        cwd=workspace.cwd,
        workspace=workspace.slug,
        tags=labels,
        supersedes=supersedes,
        body=body,
    )
    root = Root.of(store.load(KnowledgeSettings, workspace))
    with root.locked():
        twin = ours.filter(slug=id).first()
        if twin and Root.by_key(twin.root).file(twin.path).exists():
            return twin
        path = path_for(session, id, title)
        if root.file(path).exists():  # left by a crash, or broken by an edit
            path = path_for(session, f"{id}-{short_digest(str(timezone.now()))}", title)
        return save(workspace, root, path, page)[0]
