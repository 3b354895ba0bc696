"""Workspaces that may be one project. Nothing is merged until an admin says so."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from django.db.models import QuerySet

from memoryhub.files import git
from memoryhub.phrases import phrase
from memoryhub.workspaces import locations
from memoryhub.workspaces.models import Location, Sign, Workspace


@dataclass(frozen=True)
class Twins:
    source: Workspace
    target: Workspace  # the one that had better remain
    why: str


def among(workspaces: QuerySet[Workspace], only: Workspace | None = None) -> list[Twins]:
    """The likeliest first. With `only`, those that it is one of."""
    every = sorted(workspaces, key=lambda each: (not each.is_linked or each.has_gone, each.pk))
    keys: dict[tuple[int, str], set[str]] = defaultdict(set)
    for pk, kind, key in Location.objects.filter(workspace__in=workspaces).values_list("workspace", "kind", "key"):
        keys[pk, kind].add(key)

    def sharing(kind: Sign, why: str) -> Iterator[Twins]:
        return _sharing(every, lambda each: keys[each.pk, kind], why)

    def may_be_one(pair: Twins) -> bool:
        ours, theirs = keys[pair.source.pk, Sign.REMOTE], keys[pair.target.pk, Sign.REMOTE]
        return not (ours and theirs and ours.isdisjoint(theirs))

    sure = [
        *sharing(Sign.REMOTE, phrase("They have the same remote.")),
        *_parts(every),
        *sharing(Sign.COMMIT, phrase("They have the same first commit.")),
    ]
    likely = [
        *sharing(Sign.FOLDER, phrase("They have been used in the same folder.")),
        *_moved(every),
        *_sharing(every, _names, phrase("They have the same name.")),
    ]
    found: dict[frozenset[Workspace], Twins] = {}
    for pair in [*sure, *filter(may_be_one, likely)]:
        found.setdefault(frozenset((pair.source, pair.target)), pair)
    return [pair for both, pair in found.items() if only is None or only in both]


def _sharing(every: list[Workspace], marks: Callable[[Workspace], Iterable[str]], why: str) -> Iterator[Twins]:
    first: dict[str, Workspace] = {}
    for workspace in every:
        for mark in marks(workspace):
            if first.setdefault(mark, workspace) != workspace:
                yield Twins(workspace, first[mark], why)


def _names(workspace: Workspace) -> set[str]:
    folder = locations.parse(workspace.cwd)
    return {workspace.name.casefold(), locations.name_of(locations.project_named_in(folder) or folder).casefold()}


def _parts(every: list[Workspace]) -> Iterator[Twins]:
    """Worktrees and submodules that got workspaces of their own, as they did in 0.1.0."""
    by_folder = {locations.folder_key(locations.parse(each.cwd)): each for each in reversed(every)}
    for workspace in every:
        repository = git.around(workspace.folder) if workspace.is_linked and not workspace.has_gone else None
        project = Path(repository.project) if repository else locations.project_around(locations.parse(workspace.cwd))
        if project and (whole := by_folder.get(locations.folder_key(project), workspace)) != workspace:
            yield Twins(workspace, whole, phrase("One is a worktree or a submodule of the other."))


def _moved(every: list[Workspace]) -> Iterator[Twins]:
    """A folder that was renamed stays beside its neighbours."""
    present = defaultdict(list)
    for workspace in (each for each in every if each.is_linked and not each.has_gone):
        present[workspace.root.parent].append(workspace)
    for gone in (each for each in every if each.has_gone):
        since = gone.checkouts.latest("entered_at").entered_at if gone.checkouts.exists() else gone.created_at
        newest = [each for each in present[gone.root.parent] if each.created_at > since][-3:]
        for new in reversed(newest):
            yield Twins(new, gone, phrase("The folder of one has gone, and the other began beside it."))
