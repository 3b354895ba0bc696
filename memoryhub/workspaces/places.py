"""What a request and this machine's disk say about the folder in which an agent works."""

import functools
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath

from memoryhub.accounts.callers import Caller
from memoryhub.errors import Invalid
from memoryhub.files import git
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import storable
from memoryhub.workspaces import locations, roots
from memoryhub.workspaces.models import Location, Sign

MAX_CWD_CHARS = 4096
NO_PROJECT = PurePosixPath("/")  # stands for the root of every drive


@dataclass(frozen=True)
class Place:
    project: PurePath
    is_repository: bool = False
    remote: str = ""
    reported_commits: str = ""
    worktree: PurePath | None = None  # as it was named, if it has gone
    is_guessed: bool = False  # then `project` only bears the project's name
    # Only on this machine, and if the caller may link it:
    home: Path | None = None  # where the project's files belong
    tops: tuple[Path, ...] = ()  # the working tree, then its submodules on the way to the cwd
    repository: git.Repository | None = None
    origin: Path | None = None  # the folder that it was cloned from
    is_verified: bool = False  # the disk has this very remote, or none if none is given

    @property
    def name(self) -> str:
        return locations.name_of(self.project)

    @functools.cached_property
    def folders(self) -> dict[str, PurePath]:
        """Its own, by key."""
        return {locations.folder_key(folder): folder for folder in (self.project, *self.tops)}

    @functools.cached_property
    def folder_keys(self) -> list[str]:
        """Of the folders by which its workspace may be known, best first."""
        found = [self.project, *self.tops[:1], *([] if self.is_repository else locations.containing(self.project))]
        found += [self.worktree, *locations.containing(self.worktree)] if self.worktree else []
        return list(dict.fromkeys(map(locations.folder_key, found)))

    @functools.cached_property
    def birthmark(self) -> str:
        return self.repository.birthmark if self.repository else ""

    @functools.cached_property
    def commits(self) -> list[str]:
        """Asking git takes a moment, so leave this for last."""
        if not self.repository:
            return self.reported_commits.lower().split()[:3]
        changed = 0
        with suppress(OSError):
            changed = Path(self.repository.common, "refs", "heads").stat().st_mtime_ns
        return _first_commits(self.repository.common, self.birthmark, changed).split()

    def signs(self, *, with_commits: bool) -> list[Location]:
        labels = [(Sign.REMOTE, self.remote), (Sign.CLONE, self.birthmark), (Sign.ORIGIN, str(self.origin or ""))]
        labels += [(Sign.COMMIT, commit) for commit in (self.commits if with_commits else ())]
        folders = [Location(key=key, label=storable(str(folder))) for key, folder in self.folders.items()]
        return folders + [sign(kind, label) for kind, label in labels if label]


def sign(kind: Sign, label: str) -> Location:
    return Location(kind=kind, key=locations.key_of(kind.value, label), label=storable(label))


def locate(
    caller: Caller, cwd: str, *, git_root: str = "", git_remote: str = "", git_commit: str = "", link: bool = True
) -> Place:
    if not cwd.strip() or max(map(len, (cwd, git_root, git_remote, git_commit))) > MAX_CWD_CHARS:
        raise Invalid(phrase("cwd must be a folder's path of at most %(limit)s characters.", limit=MAX_CWD_CHARS))
    folder, root = locations.parse(cwd), locations.parse(git_root) if git_root else None
    if locations.is_drive(folder):
        return Place(NO_PROJECT)
    if root and root != folder and locations.is_too_broad(root):  # a repository of dotfiles
        root, git_remote, git_commit = None, "", ""
    reported = Place(root or folder, bool(root), locations.plain_remote(git_remote), git_commit)
    place = (link and (_on_disk(caller, folder, reported) or (root and _on_disk(caller, root, reported)))) or reported
    if place.is_repository:
        return place
    if project := locations.project_around(folder):
        reported = replace(reported, project=project, worktree=folder)
        return (link and _on_disk(caller, project, reported)) or reported
    if project := locations.project_named_in(folder):
        return replace(reported, project=project, worktree=folder, is_guessed=True)
    return place


def may_link(caller: Caller, folder: Path) -> bool:
    return caller.user.is_superuser or roots.covers(folder)


def _on_disk(caller: Caller, folder: PurePath, reported: Place) -> Place | None:
    if not (local := locations.on_this_machine(folder)) or not may_link(caller, local):
        return None
    repository = git.around(str(local))
    if repository is None or not _may_use(caller, repository, local):
        return replace(reported, project=local, is_repository=False, home=local, tops=(local,))
    url = repository.remote
    remote, project = locations.plain_remote(url), Path(repository.project).resolve()
    if remote and reported.remote and remote != reported.remote:  # the same path, but on another machine
        return None
    return Place(
        project,
        is_repository=True,
        remote=remote or reported.remote,
        home=Path(repository.home).resolve(),
        tops=tuple(map(Path, repository.tops)),
        repository=repository,
        origin=_origin(project, url) if url and not remote else None,
        is_verified=bool(remote) or not reported.remote,
    )


def _may_use(caller: Caller, repository: git.Repository, folder: Path) -> bool:
    top = Path(repository.tops[0])
    if top != folder and locations.is_too_broad(top):
        return False
    found = (locations.on_this_machine(Path(path)) for path in (top, repository.project, repository.home))
    return all(path and may_link(caller, path) for path in found)


def _origin(project: Path, url: str) -> Path | None:
    path = locations.on_this_machine(project / url.removeprefix("file://"))
    return path.parent if path and path.name == ".git" else path


@functools.lru_cache(256)
def _first_commits(common: str, *state: object) -> str:
    return git.first_commits(common)
