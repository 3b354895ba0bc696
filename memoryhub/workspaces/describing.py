from typing import Any

from memoryhub.workspaces.models import Workspace


def described(workspace: Workspace) -> dict[str, Any]:
    """As the API gives it."""
    return {
        "slug": workspace.slug,
        "name": workspace.name,
        "label": str(workspace),
        "cwd": workspace.cwd,
        "linked": workspace.is_linked,
        "folder": workspace.folder or None,
        "gone": workspace.has_gone,
        "recording": workspace.recording,
    }
