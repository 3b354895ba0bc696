from dataclasses import asdict
from typing import Any

from django.http import HttpRequest
from ninja import Query, Router, Schema, Status
from pydantic import Field

from memoryhub.errors import Invalid
from memoryhub.ingest import context, intake, tools
from memoryhub.ingest.schemas import BatchIn, IngestIn
from memoryhub.web.routes import Where, caller_of

router = Router(tags=["agents"])


class Ingested(Schema):
    workspace: str
    accepted: int
    duplicates: int
    forgotten: int


class BatchIngested(Schema):
    workspaces: list[str]
    accepted: int
    duplicates: int
    forgotten: int


class ContextIn(Where):
    q: str | None = Field("", description="The user's prompt.")
    session: str | None = Field(None, max_length=200)


class ToolCallIn(Where):
    session: str | None = Field(None, max_length=200)
    args: dict[str, Any] = Field(default_factory=dict)


@router.post("/ingest", response={202: Ingested})
def ingest(request: HttpRequest, body: IngestIn) -> Status[dict[str, Any]]:
    """Store turns, or a host's raw events. What was sent before counts as a duplicate and changes nothing."""
    result = intake.ingest(caller_of(request), [body.conversation()])
    return Status(202, {"workspace": result.workspaces[0].slug, **_counts(result)})


@router.post("/ingest/batch", response={202: BatchIngested})
def ingest_batch(request: HttpRequest, body: BatchIn) -> Status[dict[str, Any]]:
    """Store many sessions: all of them, or none."""
    conversations = []
    for index, item in enumerate(body.sessions):
        try:
            conversations.append(item.conversation())
        except Invalid as error:
            raise Invalid(f"sessions[{index}].{error}") from None
    result = intake.ingest(caller_of(request), conversations)
    return Status(202, {"workspaces": [workspace.slug for workspace in result.workspaces], **_counts(result)})


@router.post("/context")
def get_context(request: HttpRequest, body: ContextIn) -> dict[str, Any]:
    """`system` is stable through a session; `recall` depends on `q`."""
    return asdict(context.assemble(caller_of(request), body.one(request), body.q or "", body.session or ""))


@router.get("/tools")
def list_tools(request: HttpRequest, where: Query[Where]) -> dict[str, Any]:
    workspace = where.workspaces(request).first() if where.cwd or where.workspace else None
    items = tools.definitions(workspace)
    return {"items": items, "count": len(items)}


@router.post("/tools/{name}")
def call_tool(request: HttpRequest, name: str, body: ToolCallIn) -> dict[str, Any]:
    return tools.call(caller_of(request), body.one(request), name, body.args, body.session or "")


def _counts(result: intake.Intake) -> dict[str, int]:
    return {"accepted": result.accepted, "duplicates": result.duplicates, "forgotten": result.forgotten}
