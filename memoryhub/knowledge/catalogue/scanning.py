"""Keeping the rows true to the files, whoever edits, adds or deletes them."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, reduce
from itertools import islice
from pathlib import Path
from stat import S_ISREG

from memoryhub.accounts.owner import owner
from memoryhub.config.redaction import Filter, redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import Invalid, Refusal
from memoryhub.files import storage
from memoryhub.files.conflicts import require_merged
from memoryhub.knowledge.catalogue import documents, indexing, roots
from memoryhub.knowledge.catalogue.documents import Page
from memoryhub.knowledge.catalogue.roots import Listed, Root, stamp_of
from memoryhub.knowledge.models import Catalogue, Document, Problem
from memoryhub.phrases import freeze, message_of, phrase
from memoryhub.text.blocks import lines_outside_fences
from memoryhub.text.cleaning import storable
from memoryhub.workspaces import resolve
from memoryhub.workspaces.models import FormerSlug, Workspace

_BATCH_FILES = 200
_RETRIED_PROBLEMS = 200  # a cause can lie outside the file, so this many are read again although unchanged


def scan(*, everything: bool = False) -> None:
    """Read the files that have changed, or all of them."""
    in_use = roots.in_use()
    keys = [root.key for root in in_use]
    for key in set(Document.objects.values_list("root", flat=True).distinct()).difference(keys):
        with Root.by_key(key).locked():
            if Root.by_key(key) not in roots.in_use():
                _remove_rows(key, list(Document.objects.filter(root=key).values_list("path", flat=True)))
    Problem.objects.exclude(root__in=keys).delete()
    for root, sole_user in in_use.items():
        others = frozenset(str(other.folder) for other in in_use if other != root)
        _Scan(root, sole_user).run(others, everything)


def refresh_indexes(seconds: float) -> bool:
    """Bring this machine's indexes up to date, each for `seconds` at most. Returns whether all are."""
    folders = list(indexing.indexes_folder().glob("*"))  # first, so that none is newer than the catalogues
    catalogues = {str(each.pk): each for each in Catalogue.objects.all()}
    for folder in folders:
        if folder.name not in catalogues:
            shutil.rmtree(folder, ignore_errors=True)
    indexes = [(indexing.index_of(each.pk), indexing.state_of(each)) for each in catalogues.values()]
    finished = [index.follow(seconds) for index, state in indexes if not index.has_reached(state)]
    for index, _state in indexes:
        index.remove_leftovers()
    return all(finished)


def reindex() -> None:
    scan(everything=True)
    indexing.discard_indexes(Catalogue.objects.values_list("pk", flat=True))
    refresh_indexes(float("inf"))


def redacted(page: Page, redact: Filter) -> Page:
    return replace(page, title=redact(page.title), body=redact(page.body), tags=tuple(map(redact, page.tags)))


def _joined(first: str, second: str) -> str:
    return phrase("%(first)s %(second)s", first=first, second=second)


def _remove_rows(root: str, paths: Sequence[str]) -> None:
    for start in range(0, len(paths), _BATCH_FILES):
        indexing.remove(Document.objects.filter(root=root, path__in=paths[start : start + _BATCH_FILES]))


class _Scan:
    def __init__(self, root: Root, sole_user: Workspace | None) -> None:
        self.root, self.key, self.sole_user = root, root.key, sole_user
        self.rows = Document.objects.filter(root=self.key)
        self.problems = Problem.objects.filter(root=self.key)
        self.redactor_for: Callable[[Workspace | None], Filter] = cache(redactor_for)
        self.named_workspace = cache(self._named_workspace)

    def run(self, skip: frozenset[str], everything: bool) -> None:
        known = dict(self.rows.values_list("path", "stamp").iterator())
        broken = dict(self.problems.values_list("path", "stamp"))
        refused = ((path, stamp) for path, stamp in broken.items() if path not in known)
        settled = dict(islice(refused, _RETRIED_PROBLEMS, None))
        changed, unlisted = [], []
        for entry in self.root.walk(skip):
            broken.pop(storable(entry.path), None)
            if entry.error:
                unlisted.append(entry)
            elif entry.stamp != known.pop(entry.path, settled.get(entry.path)) or everything:
                changed.append(entry.path)
        # A folder that cannot be listed says nothing about its files.
        gone = [path for path in known if not path.startswith(tuple(entry.path for entry in unlisted))]
        if gone or broken or unlisted:
            with self.root.locked():
                _remove_rows(self.key, gone)
                for path in broken:
                    self.problems.filter(path=path).delete()
                self._report([self._unlisted(entry) for entry in unlisted])
        changed.sort()
        for start in range(0, len(changed), _BATCH_FILES):
            with self.root.locked():
                self._take(changed[start : start + _BATCH_FILES], everything)

    def _take(self, paths: list[str], everything: bool) -> None:
        # What capture wrote during the walk has its row by now.
        names = list(map(storable, paths))
        known = {} if everything else dict(self.rows.filter(path__in=names).values_list("path", "stamp"))
        read: dict[Workspace, list[Document]] = defaultdict(list)
        former = dict(self.problems.filter(path__in=names).values_list("path", "former_document"))
        problems, remarks = [], []
        for path in paths:
            stamp = 0
            try:
                stat = (self.root.folder / path).lstat()
                if (stamp := stamp_of(stat)) == known.get(path):
                    continue
                if path.endswith(storage.TEMP_SUFFIX):  # writers hold the lock, so a crash left this
                    with suppress(OSError):
                        (self.root.folder / path).unlink()
                    continue
                if not S_ISREG(stat.st_mode):
                    raise Invalid(phrase("This is a link or a device, not a plain file."))
                row, odd_fields = self._read(path, stamp, datetime.fromtimestamp(stat.st_mtime, UTC))
                row.pk = former.get(path)
                read[row.workspace].append(row)
                if odd_fields:
                    remarks.append(self._problem(path, stamp, reduce(_joined, odd_fields), row.workspace))
            except FileNotFoundError:
                continue
            except (Refusal, OSError) as error:
                problems.append(self._problem(storable(path), stamp, message_of(error)))
        for workspace, rows in read.items():
            indexing.put(workspace, rows)
        if read:
            self.problems.filter(path__in=[row.path for rows in read.values() for row in rows]).delete()
        former |= dict(self.rows.filter(path__in=[each.path for each in problems]).values_list("path", "pk"))
        for problem in problems:
            problem.former_document = former.get(problem.path)
        self._report(problems + remarks)
        _remove_rows(self.key, [problem.path for problem in problems])

    def _read(self, path: str, stamp: int, modified: datetime) -> tuple[Document, Sequence[str]]:
        if storable(path) != path:
            raise Invalid(phrase("The file's name is not UTF-8. Rename it."))
        text = storage.read(self.root.file(path)).text
        # A conversation may quote a conflict, but capture then escapes or fences this line.
        if any(line == "=======" for _index, line in lines_outside_fences(text.split("\n"))):
            require_merged(Path(path), text)
        page = documents.parse(text)
        workspace = self.named_workspace(page.workspace, page.cwd) or self._nearby_workspace(path)
        if workspace is None and len(only := Workspace.objects.all()[:2]) == 1:
            workspace = only[0]
        if workspace is None:
            raise Invalid(phrase('It names no project. Add cwd: "/the/project" to its front matter.'))
        page = redacted(page, self.redactor_for(workspace))
        return indexing.row_for(workspace, self.key, path, stamp, page, modified), page.problems

    def _named_workspace(self, slug: str, cwd: str) -> Workspace | None:
        """A member chooses their cwd, so it counts only where no slug of ours decides."""
        found = Workspace.objects.filter(slug=slug).first() if slug else None
        if slug and not found and (former := FormerSlug.objects.filter(slug=slug).first()):
            found = former.workspace or self.sole_user
            if found is None:
                raise Invalid(phrase("Its workspace was deleted. Delete the file, or name another workspace in it."))
        if cwd and not found:
            found = resolve.find(owner(), cwd) or self.sole_user or resolve.enter(owner(), cwd)
        if found and self.sole_user and found != self.sole_user:
            raise Invalid(phrase("It belongs to another workspace, which does not use this folder."))
        return found

    def _nearby_workspace(self, path: str) -> Workspace | None:
        """That of the folder, or of the file as it was, or of the files beside it."""
        if self.sole_user:
            return self.sole_user
        folder = path.rpartition("/")[0]
        row = self.rows.filter(path=path).first()
        if row is None and folder:
            row = self.rows.filter(path__gt=f"{folder}/", path__startswith=f"{folder}/").order_by("path").first()
        return row.workspace if row else None

    def _unlisted(self, entry: Listed) -> Problem:
        assert entry.error
        return self._problem(entry.path, 0, phrase("Cannot list this folder: %(cause)s.", cause=entry.error.strerror))

    def _problem(self, path: str, stamp: int, cause: str, workspace: Workspace | None = None) -> Problem:
        workspace = workspace or self._nearby_workspace(path)
        clean = self.redactor_for(workspace)(cause)
        stored_cause = freeze(cause) if clean == cause else clean
        return Problem(workspace=workspace, root=self.key, path=path, stamp=stamp, stored_cause=stored_cause)

    def _report(self, problems: list[Problem]) -> None:
        earlier = {each.path: each for each in self.problems.filter(path__in=[each.path for each in problems])}
        for problem in problems:
            old = earlier.get(problem.path)
            if old is None or (old.stamp, old.stored_cause) != (problem.stamp, problem.stored_cause):
                if old:
                    problem.pk, problem.workspace_id = old.pk, problem.workspace_id or old.workspace_id
                with write_transaction():
                    problem.save()
