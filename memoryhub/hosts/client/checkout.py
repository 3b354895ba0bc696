"""Which git checkout a folder is in, for a server that cannot see this machine's disk."""

import os

from memoryhub.files import kept_out


def describe(cwd: str) -> dict[str, str]:
    """The `cwd`, `git_root` and `git_remote` of a request. A worktree counts as its main checkout."""
    place = {"cwd": cwd}
    if not (folder := top(cwd)):
        return place
    if os.path.isfile(git := os.path.join(folder, ".git")):
        git = os.path.join(folder, _read(git).removeprefix("gitdir:").strip())
        git = os.path.normpath(os.path.join(git, _read(os.path.join(git, "commondir")).strip()))
        folder = os.path.dirname(git) if os.path.basename(git) == ".git" else folder
    return place | {"git_root": folder, "git_remote": _origin(_read(os.path.join(git, "config")))}


def top(folder: str) -> str:
    """Of this very checkout or worktree, or "" outside any."""
    return kept_out.holder(folder, ".git")


def is_ignored(folder: str) -> bool:
    """Also through a link, and in a worktree whose main checkout is ignored."""
    return kept_out.covers(*{folder, os.path.realpath(folder), describe(folder).get("git_root") or folder})


def _origin(config: str) -> str:
    for line in config.partition('[remote "origin"]')[2].partition("\n[")[0].splitlines():
        key, _, url = line.partition("=")
        if key.strip() == "url":
            scheme, separator, rest = url.strip().rpartition("://")
            return scheme + separator + (rest.rpartition("@")[2] if scheme else rest)  # less any password
    return ""


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
