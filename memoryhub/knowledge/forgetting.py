"""Taking a string or whole sessions out of the documents, their names, their rows and the index."""

import json
from dataclasses import replace

from memoryhub.config.models import Change
from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.jobs import queue
from memoryhub.journal.forgetting import Forgetting
from memoryhub.knowledge import jobs
from memoryhub.knowledge.catalogue import documents, indexing, roots, scanning
from memoryhub.knowledge.catalogue.documents import Kind, Page
from memoryhub.knowledge.catalogue.roots import Root, path_for, short_digest
from memoryhub.knowledge.models import Capture, Catalogue, Document, Problem
from memoryhub.knowledge.schema import KnowledgeSettings, folder_of
from memoryhub.phrases import message_of, phrase
from memoryhub.text.analysis import fold
from memoryhub.text.cleaning import one_line


def forget(request: Forgetting) -> None:
    scanning.scan()
    every_root = _roots_past_and_present()
    for root in every_root:
        others = frozenset(str(other.folder) for other in every_root if other != root)
        _Sweep(request, root).run(others)
    if request.dry_run:
        return
    scanning.scan()
    ids = [workspace.pk for workspace in request.workspaces]
    quietly = replace(request, changed=type(request.changed)())  # these mirror the files, which are already counted
    if not request.sessions:
        quietly.scrub_rows("", Document.objects.filter(workspace__in=ids), "title", "tags", "labels", "text", "calls")
        quietly.scrub_rows("", Problem.objects.all(), "stored_cause")
    touched = [session.workspace_id for session in request.sessions] or ids
    indexing.discard_indexes(Catalogue.objects.filter(pk__in=touched).values_list("pk", flat=True))
    queue.enqueue(jobs.scan)


def _roots_past_and_present() -> set[Root]:
    changes = Change.objects.filter(schema=KnowledgeSettings.name, key="root").values_list("before", flat=True)
    return {*roots.in_use(), Root.by_key("knowledge"), *(Root(folder_of(value or "")) for value in changes)}


class _Sweep:
    def __init__(self, request: Forgetting, root: Root) -> None:
        self.request, self.root, self.scrub = request, root, request.scrub
        self.slugs = {workspace.slug for workspace in request.workspaces}
        self.sessions = {(session.workspace.slug, session.key) for session in request.sessions}
        self.session_folders = {path_for(key, "", "").partition("/")[0] for _slug, key in self.sessions}
        rows = Document.objects.filter(root=root.key).values_list("path", "workspace__slug", "session")
        self.known = {path: (slug, session) for path, slug, session in rows.iterator()}
        broken = Problem.objects.filter(root=root.key).exclude(workspace=None).values_list("path", "workspace__slug")
        self.owners = dict(broken) | {path: slug for path, (slug, _session) in self.known.items()}

    def run(self, skip: frozenset[str]) -> None:
        for entry in list(self.root.walk(skip)):
            try:
                if entry.error:
                    raise entry.error
                if self._may_hold_it(entry.path):
                    with self.root.locked():
                        self._clean(entry.path)
            except (Refusal, OSError) as error:
                if self.request.site_wide or self.sessions or self.owners.get(entry.path) in self.slugs:
                    self.request.cannot_reach(self.root.folder / entry.path, self._safe(message_of(error)))

    def _may_hold_it(self, path: str) -> bool:
        if self.sessions and path in self.known:
            return self.known[path] in self.sessions
        if self.sessions:
            return path.partition("/")[0] in self.session_folders
        if path in self.owners and self.owners[path] not in self.slugs:
            return False
        text = f"{path}\n{self.root.file(path).read_text('utf-8', errors='replace')}"
        return self.scrub(text) != text

    def _clean(self, path: str) -> None:
        file = storage.read(self.root.file(path))
        page = documents.parse(file.text)
        slug, session = self.known.get(path, (page.workspace, page.session))
        if self.sessions:
            if not any(key == session and slug in (own, "") for own, key in self.sessions):
                return
        elif slug not in self.slugs and not self.request.site_wide:
            return
        elif not page.id:
            raise Refusal(phrase("This document was written by hand. Edit it yourself."))
        self.request.note(phrase("knowledge documents"))
        if self.request.dry_run:
            return
        if self.sessions:
            self.root.remove(path)
        else:
            self._rewrite(path, file, page)

    def _rewrite(self, path: str, file: storage.Snapshot, page: Page) -> None:
        clean = self._scrubbed(page)
        data = file.encode(self._scrubbed_text(file.text, page, clean))
        # The name goes first: after a crash, the text still shows that there is work to do.
        if clean.title != page.title or self.scrub(path) != path:
            name = path_for(clean.session, clean.id, clean.title)
            if self.scrub(name) != name or (name != path and self.root.file(name).exists()):
                name = f"{short_digest(clean.session)}/{short_digest(path, file.revision)}.md"
            self._move(path, name)
            path = name
        storage.replace(self.root.file(path), data)
        Capture.objects.filter(turn__session__key=page.session, written=file.revision).update(
            written=storage.revision_of(data)
        )

    def _move(self, path: str, to: str) -> None:
        if path != to:
            self.root.file(to).parent.mkdir(exist_ok=True)
            self.root.file(path).rename(self.root.file(to))
            self.root.remove(path)

    def _scrubbed(self, page: Page) -> Page:
        scrub = self.scrub
        clean = replace(
            scanning.redacted(page, scrub),
            id=scrub(page.id),
            session=scrub(page.session),
            supersedes=scrub(page.supersedes),
            tools=tuple(map(scrub, page.tools)),
            cwd=page.cwd if scrub(page.cwd) == page.cwd else "",
        )
        before, after = fold(f"{page.title}\n{page.body}"), fold(f"{clean.title}\n{clean.body}")
        # A tag can be one word of the string.
        clean = replace(clean, tags=tuple(tag for tag in clean.tags if fold(tag) in after or fold(tag) not in before))
        if page.kind != Kind.NOTE and page.title.endswith("…") and clean.body != page.body:  # cut within the string?
            turn = replace(clean, body=clean.body[max(clean.body.find("## Question"), 0) :])
            return replace(clean, title=documents.title_for(turn.searchable()[0], ""))
        return replace(clean, title=one_line(clean.title))

    def _scrubbed_text(self, text: str, page: Page, clean: Page) -> str:
        """Keeps the file's own keys and layout, unless only writing it afresh gets the string out."""
        quoted, clean_quoted = (json.dumps(each.title, ensure_ascii=False) for each in (page, clean))
        text = self.scrub(text.replace(quoted, clean_quoted, 1).replace(f"# {page.title}\n", f"# {clean.title}\n", 1))
        try:
            return text if documents.parse(text) == clean else documents.render(clean)
        except Refusal:
            return documents.render(clean)

    def _safe(self, message: str) -> str:
        return message if self.scrub(message) == message else self.scrub(message)
