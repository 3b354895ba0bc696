from typing import Any

from django.db.models import Max
from django.http import HttpRequest
from ninja import Router, Schema, Status

from memoryhub.errors import Invalid
from memoryhub.hosts import formats, hook_uploads
from memoryhub.hosts.importing import api as imports
from memoryhub.hosts.status import server_findings
from memoryhub.hosts.transcript import Position
from memoryhub.ingest import intake, withholding
from memoryhub.ingest.schemas import SessionIn
from memoryhub.journal.events import Conversation
from memoryhub.journal.models import Turn
from memoryhub.phrases import phrase
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access

router = Router(tags=["hosts"])
router.add_router("/imports", imports.router)


class PieceIn(hook_uploads.Piece):
    session: SessionIn


class PieceRead(Schema):
    lines: int
    position: Position
    complete: bool
    cwd: str


@router.post("/hosts/{host}/transcript", response={202: PieceRead})
def take_transcript(request: HttpRequest, host: str, body: PieceIn) -> Status[Any]:
    """For the hook client: the next lines of a transcript, with the `position` from the last answer."""
    if host not in formats.TRANSCRIPT_READERS:
        raise Invalid(phrase("Give one of %(choices)s.", choices=", ".join(formats.TRANSCRIPT_READERS)))
    caller, given = caller_of(request), body.session
    session = Conversation(given.id, given.cwd, git_root=given.git_root or "", git_remote=given.git_remote or "")
    session.workspace, session.git_commit = given.workspace or "", given.git_commit or ""

    def journal_turn() -> int:
        turns = Turn.objects.filter(
            workspace__in=access.visible(caller), session__key=given.id, session__user=caller.user
        )
        stored = turns.aggregate(last=Max("number"))["last"] or 0
        return max(stored, withholding.last_turn(access.visible(caller), given.id))

    reading = hook_uploads.read_piece(formats.TRANSCRIPT_READERS[host], session, body, journal_turn)
    if reading.conversation.events:
        reading.position.follow(intake.ingest(caller, [reading.conversation]).last_turn)
    return Status(202, vars(reading) | {"cwd": reading.conversation.cwd})


@router.get("/doctor")
def doctor(request: HttpRequest) -> dict[str, Any]:
    """The server's side of `memoryhub doctor`."""
    items = [vars(finding) for finding in server_findings(caller_of(request))]
    return {"items": items, "count": len(items)}
