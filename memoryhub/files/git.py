"""The repository around a folder, read from git's own files. The hook client imports this, so it loads little."""

# ruff: noqa: PTH110, PTH111, PTH113, PTH116, PTH117, PTH118, PTH119, PTH120, PTH123, PTH208
import os

_MOST_ROOTS = 3
NO_WINDOW = 0x08000000 if os.name == "nt" else 0  # or a server without a console flashes one for each git
_GIT_SECONDS = 1


class Repository:
    def __init__(self, top: str, common: str, project: str) -> None:
        self.tops = [top]  # of the working tree, then of the submodules that lead to the folder
        self.common = common  # git's own folder, which worktrees share
        self.project = project  # the main checkout, or a bare clone

    @property
    def home(self) -> str:
        """Where the project's files belong. A bare clone has no files, so a worktree of its own branch stands in."""
        if self.project != self.common:
            return self.project
        head, worktrees = _read(self.common, "HEAD"), os.path.join(self.common, "worktrees")
        for name in sorted(os.listdir(worktrees)):
            marker = os.path.join(worktrees, name, _read(worktrees, name, "gitdir"))
            if _read(worktrees, name, "HEAD") == head and os.path.isfile(marker):
                return os.path.dirname(os.path.normpath(marker))
        return self.tops[0]

    @property
    def remote(self) -> str:
        """`origin`, or else the first one, less any password."""
        urls = {section: value for section, key, value in reversed(_settings(self.common, "config")) if key == "url"}
        remotes = [url for section, url in urls.items() if section.startswith("remote ")]
        url = urls.get('remote "origin"') or (remotes[-1] if remotes else "")
        scheme, separator, rest = url.rpartition("://")
        return scheme + separator + (rest.rpartition("@")[2] if scheme else rest)

    @property
    def birthmark(self) -> str:
        """Tells this clone from any other, also at the same path. Git writes the file once, and a move keeps it."""
        try:
            stat = os.stat(os.path.join(self.common, "description"))
        except OSError:
            return ""
        return f"{stat.st_ino}:{stat.st_mtime_ns}"


def around(folder: str) -> Repository | None:
    """A submodule is a part of its parent. A repository in the home folder holds settings, not the projects below."""
    top = folder
    while not os.path.exists(os.path.join(top, ".git")):
        if top == (top := os.path.dirname(top)) or not os.path.isabs(top):
            return None
    is_root = top == os.path.dirname(top)
    if top != folder and (is_root or os.path.realpath(top) == os.path.realpath(os.path.expanduser("~"))):
        return None
    if not is_root and (parent := around(os.path.dirname(top))) and _is_submodule(top, parent.tops[-1]):
        parent.tops.append(top)
        return parent
    own = os.path.join(top, ".git")
    if os.path.isfile(own):
        own = os.path.normpath(os.path.join(top, _read(own).removeprefix("gitdir:").strip()))
    if not (shared := _read(own, "commondir")):
        return Repository(top, own, top)
    common = os.path.normpath(os.path.join(own, shared))
    is_tucked_away = os.path.basename(common) in (".git", ".bare")
    return Repository(top, common, os.path.dirname(common) if is_tucked_away else common)


def first_commits(common: str) -> str:
    """The oldest commits without a parent, between spaces. The reflog keeps one that was amended."""
    import subprocess

    if not _read(common, "HEAD"):
        return ""
    command = ["git", f"--git-dir={common}", "rev-list", "--max-parents=0", "--branches", "--reflog"]
    try:
        found = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
            creationflags=NO_WINDOW,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return " ".join(found.stdout.decode().split()[-_MOST_ROOTS:])


def _is_submodule(top: str, parent: str) -> bool:
    paths = (value for _section, key, value in _settings(parent, ".gitmodules") if key == "path")
    return any(
        os.path.normcase(os.path.normpath(os.path.join(parent, each))) == os.path.normcase(top) for each in paths
    )


def _settings(*parts: str) -> list[tuple[str, str, str]]:
    """The section, key and value of each line of a file in git's config format."""
    found, section = [], ""
    for line in map(str.strip, _read(*parts).splitlines()):
        key, equals, value = line.partition("=")
        if line.startswith("["):
            section = line[1:].partition("]")[0]
        elif equals:
            found.append((section, key.strip().lower(), value.strip().strip('"').replace("\\\\", "\\")))
    return found


def _read(*parts: str) -> str:
    try:
        with open(os.path.join(*parts), encoding="utf-8-sig", errors="replace") as file:
            return file.read(1_000_000).strip()
    except (OSError, ValueError):
        return ""
