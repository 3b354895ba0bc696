"""The folders that Cursor and VS Code have opened, which both note in the same way."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import platformdirs


def user_folder(editor: str) -> Path:
    return platformdirs.user_config_path(editor, appauthor=False, roaming=True) / "User"


def windows(user: Path) -> Iterator[tuple[Path, str]]:
    """The folder in which the editor keeps each window's state, and the project that was open in it."""
    for path in sorted(user.glob("workspaceStorage/*/workspace.json")):
        try:
            about = json.loads(path.read_bytes())
            project = path_of(about.get("folder") or about["workspace"].rpartition("/")[0])
        except (OSError, ValueError, KeyError, AttributeError, TypeError):
            continue
        yield path.parent, project


def opened_folders() -> set[str]:
    return {project for editor in ("Cursor", "Code") for _state, project in windows(user_folder(editor))}


def path_of(uri: str) -> str:
    """For a remote window, the path on the other machine."""
    parts = urlsplit(uri)
    path = unquote(parts.path)
    if parts.scheme == "file" and parts.netloc:
        return f"//{parts.netloc}{path}".replace("/", "\\")
    return path[1:] if re.match(r"/[A-Za-z]:", path) else path
