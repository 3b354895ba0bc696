"""Which folders of this machine are never recorded. Hooks import it, so it needs nothing but `os`.

hosts/dsh/kept_out.mjs is its twin.
"""

import os

MARKER = ".memoryhub-ignore"
ONLY = "only "


def list_path() -> str:
    """In the home folder, where every host's hook finds it without asking the server."""
    return os.path.join(os.path.expanduser("~"), ".memoryhub-folders")


def covers(*folders: str) -> bool:
    """Whether a project is kept out, given the paths that it goes by. A list that cannot be read keeps all out."""
    try:
        lines = listed()
    except (OSError, ValueError):
        return True
    only = [line[len(ONLY) :] for line in lines if line.lower().startswith(ONLY)]
    never = [line for line in lines if not line.lower().startswith(ONLY)]
    return is_marked(*folders) or _any_fits(never, folders) or bool(only and not _any_fits(only, folders))


def is_marked(*folders: str) -> bool:
    return any(holder(folder, MARKER) for folder in folders if os.path.isabs(folder))


def listed() -> list[str]:
    if not os.path.exists(list_path()):
        return []
    with open(list_path(), encoding="utf-8-sig") as file:
        return [line for line in map(str.strip, file) if line and not line.startswith("#")]


def holder(folder: str, name: str) -> str:
    """The nearest of `folder` and those above it that holds `name`, or ""."""
    while not os.path.exists(os.path.join(folder, name)):
        if folder == (folder := os.path.dirname(folder)) or not os.path.isabs(folder):
            return ""
    return folder


def fits(pattern: str, folder: str) -> bool:
    """A pattern covers all below what it names. `*` is any text, and one that is no full path fits at any depth."""
    pattern = _plain(os.path.expanduser(pattern.strip().strip('"')))
    first, *rest = (pattern if pattern.startswith("/") or pattern[1:2] == ":" else f"*/{pattern}").split("*")
    path, at = _plain(folder), len(first)
    for piece in rest:
        if (at := path.find(piece, at)) < 0:
            return False
        at += len(piece)
    return path.startswith(first)


def _any_fits(patterns: list[str], folders: tuple[str, ...]) -> bool:
    return any(fits(pattern, folder) for pattern in {*patterns, *map(_without_links, patterns)} for folder in folders)


def _without_links(pattern: str) -> str:
    """An agent reports its folder with links resolved."""
    fixed, star, rest = os.path.expanduser(pattern.strip().strip('"')).partition("*")
    folder, name = os.path.split(fixed) if star else (fixed, "")
    return os.path.join(os.path.realpath(folder), name) + star + rest if os.path.isabs(folder) else pattern


def _plain(path: str) -> str:
    return path.replace("\\", "/").lower().removesuffix("/**").rstrip("/") + "/"
