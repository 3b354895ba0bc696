"""Which git checkout a folder is in, for a server that cannot see this machine's disk."""

import os

from memoryhub.files import git, kept_out


def describe(cwd: str) -> dict[str, str]:
    """The `cwd`, `git_root` and `git_remote` of a request. A worktree counts as its main checkout."""
    if (repository := git.around(cwd)) is None:
        return {"cwd": cwd}
    return {"cwd": cwd, "git_root": repository.project, "git_remote": repository.remote}


def top(folder: str) -> str:
    """Of this very checkout or worktree, also from within its submodule, or "" outside any."""
    return repository.tops[0] if (repository := git.around(folder)) else ""


def first_commit(place: dict[str, str]) -> str:
    """For a repository without a remote, by which else it could not be known. This runs git, so keep the answer."""
    repository = None if place.get("git_remote") else git.around(place["cwd"])
    return git.first_commits(repository.common) if repository else ""


def is_ignored(folder: str) -> bool:
    """Also through a link, and in a worktree whose main checkout is ignored."""
    return kept_out.covers(*{folder, os.path.realpath(folder), describe(folder).get("git_root") or folder})
