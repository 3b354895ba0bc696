"""What is particular to knowledge in forgetting: its format, whose a document is, and the index."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from memoryhub.config.models import Change
from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.jobs import queue
from memoryhub.knowledge import jobs
from memoryhub.knowledge.catalogue import documents, indexing, roots, scanning
from memoryhub.knowledge.catalogue.documents import Kind, Page
from memoryhub.knowledge.catalogue.roots import Root, id_prefix, path_for
from memoryhub.knowledge.fixes import learning
from memoryhub.knowledge.models import Capture, Catalogue, Document, Problem
from memoryhub.knowledge.schema import KnowledgeSettings, folder_of
from memoryhub.phrases import phrase
from memoryhub.store.erasing.folders import File, Folder, erase
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.rows import Rows
from memoryhub.store.erasing.scrub import Format, Scrub, around, in_markdown, ours, plain
from memoryhub.workspaces.models import Workspace

_HEADINGS = re.compile(r"^(## (?:Question|Answer|Tools|Finding|Evidence|Scope|Summary))$", re.MULTILINE)
_LABEL_NAMES = re.compile(r"^(kind:.*|tag:|tool:)", re.MULTILINE)
_TAGS = re.compile(r"^tags[:：].*(?:\n(?:[ \t]|- ).*)*", re.MULTILINE | re.IGNORECASE)
_OUR_KEYS = dict.fromkeys(("session", "turn", "created", "outcome", "kind", "workspace"), ours)

# They mirror the files, so they are not counted. Those of files that we may not change are masked here all the same.
ROWS = (
    Rows(
        Document,
        "",
        ("title", "tags", "tools", "text", "calls"),
        {"labels": lambda *given: around(_LABEL_NAMES, *given)},
    ),
    Rows(Problem, "", ["stored_cause"]),
)


def in_file(file: File, scrub: Scrub) -> File:
    if not scrub.may_be_in(f"{file.name}\n{file.text}"):
        return file
    try:
        page = documents.parse(file.text)
    except Refusal:
        return File(scrub(file.name), scrub(file.text))
    title, body = scrub(page.title), around(_HEADINGS, page.body, scrub)
    if page.kind != Kind.NOTE and page.title.endswith("…") and body != page.body:  # perhaps cut within the text
        title = documents.title_for(replace(page, body=body[max(body.find("## Question"), 0) :]).searchable()[0], "")
    gone = set(page.tags).difference(scrub.tags(page.tags, f"{page.title}\n{page.body}"))

    def in_tags(value: str, scrub: Scrub) -> str:
        tags = documents.labels(re.split("[,，、;]", value))
        return scrub(", ".join(tag for tag in tags if tag not in gone) if gone.intersection(tags) else value)

    def in_id(value: str, scrub: Scrub) -> str:
        return value if value.startswith(("note-", f"{id_prefix(page.session)}-")) else scrub.name(value)

    keys: dict[str, Format] = {"id": in_id, "supersedes": in_id, "tags": in_tags, "tools": plain, **_OUR_KEYS}
    keys["title"] = lambda value, scrub: scrub(value) if title == page.title else title
    keys["cwd"] = lambda value, scrub: "" if scrub.finds(value) else value
    text = file.text.replace(f"# {page.title}\n", f"# {title}\n", 1)
    text = in_markdown(text, scrub, keys, lambda *given: around(_HEADINGS, *given))
    if gone and gone.intersection(documents.parse(text).tags):  # YAML could not read them, but search does
        kept = json.dumps([scrub(tag) for tag in page.tags if tag not in gone], ensure_ascii=False)
        text = _TAGS.sub(lambda _: f"tags: {kept}", text, count=1)
    if title == page.title and not scrub.finds(file.name):
        return File(file.name, text)
    return File(path_for(page.session, in_id(page.id, scrub), title), text)


def folders(workspaces: Sequence[Workspace], site_wide: bool) -> Iterator[Folder]:
    slugs = {workspace.slug for workspace in workspaces}
    return _folders(lambda slug, session: site_wide or slug in slugs)


def forget(forgetting: Forgetting) -> None:
    scanning.scan()
    theirs = {(slug, session.key) for session in forgetting.sessions for slug in (session.workspace.slug, "")}
    for folder in _folders(lambda *owner: owner in theirs) if theirs else ():
        erase(forgetting, replace(folder, foreign=_unreadable), lambda file: None)


def forgotten(forgetting: Forgetting) -> None:
    learning.forgotten(forgetting)
    if not forgetting.dry_run:
        scanning.scan()
        catalogues = forgetting.within(Catalogue.objects.all())
        for folder in indexing.discard_indexes(catalogues.values_list("pk", flat=True)):
            why = phrase("The old search index is in use or read-only. It is deleted as soon as that is possible.")
            forgetting.cannot_reach(folder, why)
        queue.enqueue(jobs.scan)


def _folders(wanted: Callable[[str, str], bool]) -> Iterator[Folder]:
    """Every root, past or present, with the documents whose workspace and session are `wanted`."""
    changes = Change.objects.filter(schema=KnowledgeSettings.name, key="root").values_list("before", flat=True)
    every = {*roots.in_use(), Root.by_key("knowledge"), *(Root(folder_of(value or "")) for value in changes)}
    return (_folder(root, frozenset(str(other.folder) for other in every - {root}), wanted) for root in every)


def _folder(root: Root, others: frozenset[str], wanted: Callable[[str, str], bool]) -> Folder:
    rows = Document.objects.filter(root=root.key)

    def names() -> Iterator[str]:
        owners = {path: (slug, key) for path, slug, key in rows.values_list("path", "workspace__slug", "session")}
        broken = dict(Problem.objects.filter(root=root.key).values_list("path", "workspace__slug"))
        for entry in root.walk(others):
            if (owner := owners.get(entry.path)) is None:
                page = Page(session=entry.path.partition("/")[0])
                with suppress(Refusal):
                    page = documents.parse(storage.read(root.file(entry.path)).text)
                owner = (broken.get(entry.path) or page.workspace, page.session)
            if wanted(*owner):
                yield entry.path

    def url(name: str) -> str:
        return next((row.get_absolute_url() for row in rows.filter(path=name)), "")

    return Folder(
        root.folder, phrase("knowledge documents"), in_file, None, _foreign, url, names=names, rewritten=_still_ours
    )


def _foreign(file: File) -> str:
    return "" if documents.parse(file.text).id else phrase("This document was written by hand. Edit it yourself.")


def _unreadable(file: File) -> str:
    """A file that does not parse is listed, never deleted on the strength of its folder's name."""
    documents.parse(file.text)
    return ""


def _still_ours(old: storage.Snapshot, change: Callable[[str], str]) -> None:
    """Or the file would pass for edited by hand, and never be captured again."""
    captures = Capture.objects.filter(turn__session__key=documents.parse(old.text).session, written=old.revision)
    captures.update(written=storage.revision_of(old.encode(change(old.text))))
