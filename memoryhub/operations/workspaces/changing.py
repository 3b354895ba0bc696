"""What an admin can do to a workspace. The API, the pages and the command all come here."""

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.operations.workspaces import linking, previews
from memoryhub.operations.workspaces.previews import Preview
from memoryhub.workspaces import access, naming
from memoryhub.workspaces import recording as recorder
from memoryhub.workspaces.models import Role, Workspace


def change(
    caller: Caller,
    workspace: Workspace,
    *,
    name: str | None = None,
    folder: str | None = None,
    recording: bool | None = None,
    dry_run: bool = False,
) -> Preview:
    """None leaves a thing as it is. An empty `folder` makes the workspace hosted."""
    access.require(caller, workspace, Role.ADMIN)
    name, preview = None if name is None else naming.checked(name), Preview([])
    if folder is not None:
        preview = previews.of_relink(workspace, place := linking.place_for(caller, workspace, folder))
        if not dry_run:
            linking.relink(caller, workspace, place)
    if not dry_run:
        with write_transaction():
            if name is not None:
                naming.rename(workspace, name)
            if recording is not None:
                recorder.switch(workspace, on=recording)
        workspace.refresh_from_db()
    return preview
