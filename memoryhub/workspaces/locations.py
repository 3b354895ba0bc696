"""Folders and git remotes as agents spell them, on any system."""

import hashlib
import ntpath
import os
import posixpath
import re
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

_WINDOWS = re.compile(r"[A-Za-z]:([\\/]|$)|\\\\")
# A session started in one of these must not swallow every project below it.
_TOO_BROAD = re.compile(r"(?:[a-z]:|/mnt/[a-z])?/(?:(?:home|users)(?:/[^/]+)?|root|tmp|srv|opt|var|mnt)?", re.I)
_DRIVE = re.compile(r"(?:[a-z]:)?/|/(?:mnt|cygdrive)/[a-z]", re.I)
_NESTED_WORKTREE = re.compile(r"(.+?)/(?:\.claude/worktrees|\.claude-worktrees|\.worktrees|\.conductor)/[^/]", re.I)
_KEPT_WORKTREE = re.compile(
    r".*?/(?:conductor/workspaces|\.cursor/worktrees|\.claude-worktrees|\.codex/worktrees/[^/]+)/[^/]+", re.I
)
_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:@]+)(?::\d+(?=/))?[:/]+([^?#]+)", re.I)


def parse(cwd: str) -> PurePath:
    cwd = cwd.strip().removeprefix("\\\\?\\")
    if _WINDOWS.match(cwd):
        return PureWindowsPath(ntpath.normpath(cwd))
    return PurePosixPath(posixpath.normpath(cwd))


def folder_key(folder: PurePath) -> str:
    text = folder.as_posix()
    return key_of("folder", text.casefold() if isinstance(folder, PureWindowsPath) else text)


def containing(folder: PurePath) -> list[PurePath]:
    """The folders above `folder` that could be a project, nearest first."""
    return [parent for parent in folder.parents if not is_too_broad(parent)]


def is_too_broad(folder: PurePath) -> bool:
    is_home = str(folder) == os.path.expanduser("~")  # noqa: PTH111 - Path.home() raises where there is none
    return is_home or not folder.name or is_drive(folder) or bool(_TOO_BROAD.fullmatch(folder.as_posix()))


def is_drive(folder: PurePath) -> bool:
    return bool(_DRIVE.fullmatch(folder.as_posix())) or bool(folder.drive and not folder.name and ":" in folder.drive)


def plain_remote(remote: str) -> str:
    """`host/path`, the same for ssh and https and free of credentials. Empty for a remote that is a local path."""
    match = None if _WINDOWS.match(remote) or remote.startswith((".", "file:")) else _REMOTE.match(remote.strip())
    return f"{match[1]}/{match[2].rstrip('/').removesuffix('.git')}".lower() if match else ""


def key_of(kind: str, text: str) -> str:
    return hashlib.sha256(f"{kind}:{text}".encode(errors="replace")).hexdigest()


def name_of(folder: PurePath) -> str:
    return folder.name.removesuffix(".git") or folder.name or str(folder)


def on_this_machine(folder: PurePath) -> Path | None:
    try:
        path = Path(str(folder))
        return path.resolve() if path.is_absolute() and path.is_dir() else None
    except (OSError, ValueError):
        return None


def project_around(worktree: PurePath) -> PurePath | None:
    """For a worktree that an agent made inside its project."""
    match = _NESTED_WORKTREE.match(worktree.as_posix())
    project = type(worktree)(match[1]) if match else None
    return project if project and not is_too_broad(project) else None


def project_named_in(worktree: PurePath) -> PurePath | None:
    """For a worktree that an agent keeps in a folder of its own: the part of its path that has the project's name."""
    match = _KEPT_WORKTREE.match(worktree.as_posix())
    return type(worktree)(match[0]) if match else None
