"""Finding the folder that a host has named one of its own after, by turning the punctuation into hyphens."""

import os
import re
from collections.abc import Callable
from contextlib import suppress


def folder_named(name: str, spell: Callable[[str], str]) -> str:
    """The folder on this machine that `spell` gives `name` for; blank if there is none, or no telling which."""
    drive = re.match(r"([A-Za-z])-", name)
    level = [f"{drive[1].upper()}:\\" if drive and os.name == "nt" else os.sep]
    wanted = name.lower()
    while level:
        if found := [folder for folder in level if spell(folder).lower() == wanted]:
            return found[0] if len(found) == 1 else ""
        level = [child for folder in level for child in _children(folder) if wanted.startswith(spell(child).lower())]
    return ""


def _children(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []
