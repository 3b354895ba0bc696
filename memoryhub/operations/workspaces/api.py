from typing import Any

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from memoryhub.operations.workspaces import changing, deleting, merging, previews
from memoryhub.operations.workspaces.previews import Preview
from memoryhub.web import bodies
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access, twins
from memoryhub.workspaces.describing import described
from memoryhub.workspaces.models import Role, Workspace

router = Router(tags=["workspaces"])


class Asked(BaseModel):
    # A misspelt dry_run must not turn a preview into the real thing.
    model_config = ConfigDict(extra="forbid")

    dry_run: bool = Field(False, description="Answer with a `preview`, and change nothing.")


class ChangeIn(Asked):
    name: str | None = Field(None, description="What pages call it. The slug stays.")
    folder: str | None = Field(None, description="A folder of the server to link it to. Empty: keep it hosted.")
    recording: StrictBool | None = Field(None, description="While false, nothing that is said there is stored.")


class MergeIn(Asked):
    into: str = Field(description="The slug of the workspace that remains.")


@router.get("/workspaces/{slug}")
def get_workspace(request: HttpRequest, slug: str) -> dict[str, Any]:
    """With its checkouts, and the workspaces that may be the same project."""
    caller = caller_of(request)
    workspace = access.by_slug(caller, slug)
    checkouts = workspace.checkouts.order_by("pk").values_list("path", "user__username")
    return described(workspace) | {
        "checkouts": [{"folder": path, "user": user} for path, user in checkouts],
        "twins": [
            {"merge": pair.source.slug, "into": pair.target.slug, "why": pair.why}
            for pair in twins.among(access.visible(caller, Role.ADMIN), workspace)
        ],
    }


@router.patch("/workspaces/{slug}")
def change_workspace(request: HttpRequest, slug: str, body: ChangeIn, dry_run: bool = False) -> dict[str, Any]:
    """Rename it, relink it, or pause its recording."""
    caller, dry_run = caller_of(request), dry_run or body.dry_run
    workspace = access.by_slug(caller, slug)
    preview = changing.change(caller, workspace, **body.model_dump(exclude={"dry_run"}), dry_run=dry_run)
    return _previewed(workspace, preview) if dry_run else described(workspace)


@router.post("/workspaces/{slug}/merge")
def merge_workspace(request: HttpRequest, slug: str, body: MergeIn, dry_run: bool = False) -> dict[str, Any]:
    """Answers with the workspace that remains."""
    caller = caller_of(request)
    source, target = access.by_slug(caller, slug, Role.ADMIN), access.by_slug(caller, body.into, Role.ADMIN)
    if dry_run or body.dry_run:
        return _previewed(target, previews.of_merge(caller, source, target))
    return described(merging.merge(caller, source, target))


@router.delete("/workspaces/{slug}")
def delete_workspace(request: HttpRequest, slug: str, dry_run: bool = False) -> dict[str, Any]:
    """Answers with the workspace as it was. No file in a project's folder is touched."""
    caller = caller_of(request)
    workspace = access.by_slug(caller, slug, Role.ADMIN)
    if dry_run or (request.body and bodies.parse_object(request.body).get("dry_run")):
        return _previewed(workspace, previews.of_delete(caller, workspace))
    deleting.delete(caller, workspace)
    return described(workspace)


def _previewed(workspace: Workspace, preview: Preview) -> dict[str, Any]:
    return described(workspace) | {"dry_run": True, "preview": vars(preview)}
