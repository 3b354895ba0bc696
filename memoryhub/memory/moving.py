"""How memory's files and rows follow a workspace that moves or is merged."""

import json
from pathlib import PurePosixPath
from typing import Any

from memoryhub.files.paths import inside
from memoryhub.memory.entries import imported
from memoryhub.memory.folder import COLD, GITIGNORE, MEMORY, PLACE, keep_private
from memoryhub.memory.formats import joining
from memoryhub.memory.models import LogCursor
from memoryhub.workspaces import checkouts
from memoryhub.workspaces.declarations import Clash, Moving
from memoryhub.workspaces.models import Sign, Workspace


def _join(path: str, kept: str, brought: str) -> str | None:
    name, suffix = PurePosixPath(path).name.lower(), PurePosixPath(path).suffix.lower()
    if name == GITIGNORE:
        return kept
    if suffix == ".json":
        try:
            both = _join_values(before := json.loads(kept), json.loads(brought))
        except (ValueError, RecursionError):
            return None
        return kept if both == before else json.dumps(both, ensure_ascii=False, indent=2)
    if join := {MEMORY.lower(): joining.memories, COLD.lower(): joining.cold_archives}.get(name):
        return join(kept, brought)
    return joining.notes(kept, brought) if suffix in (".md", ".txt") else None


def _join_values(kept: Any, brought: Any) -> Any:
    if isinstance(kept, dict) and isinstance(brought, dict):
        return brought | {key: _join_values(value, brought.get(key)) for key, value in kept.items()}
    if isinstance(kept, list) and isinstance(brought, list):
        return kept + [each for each in brought if each not in kept]
    return kept


def _settle(workspace: Workspace, moved: bool) -> None:
    for checkout in [*checkouts.on_this_machine(workspace), workspace.root]:
        if checkout.joinpath(*PLACE).is_dir():
            keep_private(inside(checkout, *PLACE))
    if moved and not workspace.has_gone and workspace.locations.filter(kind=Sign.LEFT).exists():
        imported.propose_lost(workspace)


# A log only grows at its end, so the cursor that stays still holds.
moving = Moving([Clash(LogCursor)], join=_join, settle=_settle)
