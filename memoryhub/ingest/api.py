from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema, Status

from memoryhub.errors import Invalid
from memoryhub.ingest import intake
from memoryhub.ingest.schemas import BatchIn, IngestIn
from memoryhub.web.routes import caller_of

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


@router.post("/ingest", response={202: Ingested})
def ingest(request: HttpRequest, body: IngestIn) -> Status[dict[str, Any]]:
    """Store turns, or a host's raw events. What was sent before counts as a duplicate and changes nothing."""
    result = intake.ingest(caller_of(request), [body.conversation()])
    slug = result.workspaces[0].slug if result.workspaces else ""  # its folder is kept out
    return Status(202, {"workspace": slug, **_counts(result)})


@router.post("/ingest/batch", response={202: BatchIngested})
def ingest_batch(request: HttpRequest, body: BatchIn) -> Status[dict[str, Any]]:
    """Store many sessions: all of them or none, unless they take several writes."""
    conversations = []
    for index, item in enumerate(body.sessions):
        try:
            conversations.append(item.conversation())
        except Invalid as error:
            raise Invalid(f"sessions[{index}].{error}") from None
    result = intake.ingest(caller_of(request), conversations)
    return Status(202, {"workspaces": [workspace.slug for workspace in result.workspaces], **_counts(result)})


def _counts(result: intake.Intake) -> dict[str, int]:
    return {"accepted": result.accepted, "duplicates": result.duplicates, "forgotten": result.forgotten}
