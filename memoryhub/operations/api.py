from typing import Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from memoryhub.errors import NotFound
from memoryhub.operations.forget import erasing
from memoryhub.operations.models import Erasure
from memoryhub.operations.workspaces.api import router as workspaces_router
from memoryhub.phrases import phrase
from memoryhub.text.spellings import Scrubber
from memoryhub.web.routes import Id, Paging, caller_of
from memoryhub.workspaces import resolve

router = Router(tags=["forget"])
router.add_router("", workspaces_router)


class ForgetIn(BaseModel):
    # A misspelt dry_run must not turn a preview into the real thing.
    model_config = ConfigDict(extra="forbid")

    text: str | None = Field(None, description="Mask this wherever it is stored, and from now on.")
    session: str | None = Field(None, max_length=200, description="Remove this session and all that came of it.")
    patterns: StrictBool = Field(False, description="Apply the redaction settings to what is stored.")
    whole_words: StrictBool = Field(True, description="Leave the text where it is only a part of a longer word.")
    dry_run: bool = Field(False, description="Report, and change nothing.")
    cwd: str | None = Field(None, description="Only in this folder's workspace. Default: wherever you are an admin.")
    workspace: str | None = Field(None, description="Only in the workspace with this slug.")


@router.post("/forget")
def forget(request: HttpRequest, body: ForgetIn, dry_run: bool = False) -> dict[str, Any]:
    """What was, or would be, changed, and what is out of reach. The answer does not repeat the text."""
    target = erasing.Target.of(
        text=body.text, session=body.session, patterns=body.patterns, whole_words=body.whole_words
    )
    workspace = None
    if body.cwd or body.workspace:
        workspace = resolve.scope(caller_of(request), body.cwd, body.workspace).first()
        if workspace is None:
            raise NotFound(phrase("You have no workspace in that folder."))
    report = erasing.forget(caller_of(request), target, workspace, dry_run=body.dry_run or dry_run)
    return {
        "dry_run": report.dry_run,
        "total": report.total,
        "changed": dict(report.changed),
        "excerpts": [
            {
                "place": place,
                "before": each.before,
                "after": each.after,
                "url": None if body.text and Scrubber(body.text, mask="")(each.url) != each.url else each.url,
            }
            for place, excerpts in report.excerpts.items()
            for each in excerpts
        ],
        "sessions": [{"id": each.key, "workspace": each.workspace.slug} for each in report.sessions],
        "unreachable": [{"where": where, "why": why} for where, why in report.unreachable],
    }


@router.get("/forget/records")
def list_records(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    """Who forgot how much, and when."""
    return paging.page(erasing.visible_erasures(caller_of(request)), _record)


@router.post("/forget/records/{id}/lift")
def lift(request: HttpRequest, id: Id) -> dict[str, bool]:
    """Stop keeping that text or session out. Nothing comes back until it is sent again."""
    erasing.lift(caller_of(request), id)
    return {"lifted": True}


def _record(erasure: Erasure) -> dict[str, Any]:
    return {
        "id": erasure.pk,
        "kind": erasure.kind,
        "user": erasure.user.username if erasure.user else None,
        "site_wide": erasure.site_wide,
        "workspaces": [workspace.slug for workspace in erasure.workspaces.all()],
        "changed": dict(erasure.changes),
        "started": erasure.started_at,
        "finished": erasure.finished_at,
        "kept_out": erasure.keeps_out,
    }
