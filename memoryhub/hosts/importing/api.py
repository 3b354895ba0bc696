"""The server's side of `import --url`. The client reads the files, and sends events in the journal's vocabulary."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from memoryhub import limits
from memoryhub.hosts.importing.local import Journal
from memoryhub.hosts.rows import LARGEST_NUMBER
from memoryhub.ingest.schemas import IngestIn, SessionIn
from memoryhub.journal.events import TURN_SEQS, Conversation, Kind, NewEvent, Outcome
from memoryhub.notes import Note, NoteKind
from memoryhub.phrases import phrase
from memoryhub.web.routes import caller_of

router = Router(tags=["hosts"])

Number = Annotated[int, Field(ge=0, le=LARGEST_NUMBER // 2)]  # with room to be moved behind the stored turns
Time = Annotated[AwareDatetime, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC))]
Seq = Annotated[int, Field(ge=0, le=LARGEST_NUMBER * TURN_SEQS)]


class MetaIn(BaseModel):
    """Nothing redacts it, so it takes no free text."""

    model_config = ConfigDict(extra="forbid")

    calls: list[str] = []
    reasoning: Seq = 0
    progress: bool = False
    inherited: bool = False
    replaces: list[Seq] = []
    mark: str = Field("", pattern=r"^[a-z-]{1,30}:[0-9a-f]{0,32}$")


class EventIn(BaseModel):
    seq: Seq
    kind: Kind
    turn: Number | None = None
    step: Number | None = None
    time: Time | None = None
    text: str = ""
    name: str = ""
    call_id: str = ""
    ok: bool | None = None
    size: Seq | None = None
    meta: MetaIn = MetaIn()

    @model_validator(mode="after")
    def _ends_plainly(self) -> Self:
        if self.kind is Kind.TURN_END and self.name not in (Outcome.COMPLETED, Outcome.INTERRUPTED, Outcome.FAILED):
            raise ValueError(phrase("Give one of %(choices)s.", choices="completed, interrupted, failed"))
        return self

    def event(self) -> NewEvent:
        return NewEvent(**self.model_dump(exclude_unset=True))


class EventsIn(BaseModel):
    session: SessionIn
    events: list[EventIn] = Field(max_length=limits.REQUEST_EVENTS, fail_fast=True)
    digest: str = Field("", pattern=r"^[0-9a-f]{0,64}$", description="On a session's last piece.")
    is_rewritten: bool = False
    may_spend: bool = False
    dry_run: bool = False


class NoteIn(BaseModel):
    kind: NoteKind
    title: str = Field(max_length=Note.TITLE_CHARS)
    text: str = Field(min_length=1, max_length=Note.TEXT_CHARS)
    source: str = Field(max_length=Note.TITLE_CHARS)


class NotesIn(BaseModel):
    session: SessionIn
    notes: list[NoteIn] = Field(max_length=Note.AT_ONCE, fail_fast=True)
    dry_run: bool = False


class ConsentIn(Schema):
    dry_run: bool = False


@router.get("")
def about_imports(request: HttpRequest) -> dict[str, bool]:
    return {"has_provider": Journal(caller_of(request)).has_provider()}


@router.post("/look-up")
def look_up_session(request: HttpRequest, body: SessionIn) -> dict[str, Any]:
    """What the journal has of a session, so that one which is there need not be sent."""
    return asdict(Journal(caller_of(request)).look_up(_session(body)))


@router.post("/events")
def import_events(request: HttpRequest, body: EventsIn) -> dict[str, Any]:
    journal, piece = Journal(caller_of(request)), _session(body.session)
    piece.events, piece.is_imported = [each.event() for each in body.events], True
    piece.digest, piece.is_rewritten = body.digest, body.is_rewritten
    return asdict(journal.store(journal.prepare(piece), dry_run=body.dry_run, may_spend=body.may_spend))


@router.post("/notes")
def import_notes(request: HttpRequest, body: NotesIn) -> dict[str, Any]:
    """Each becomes a proposal, unless it is known or was rejected."""
    notes = [Note(**dict(each)) for each in body.notes]
    return asdict(Journal(caller_of(request)).propose(_session(body.session), notes, dry_run=body.dry_run))


@router.post("/consent")
def consent_to_model_calls(request: HttpRequest, body: ConsentIn) -> dict[str, Any]:
    """Allow model calls for every turn that you imported without them."""
    return asdict(Journal(caller_of(request)).consent(dry_run=body.dry_run))


def _session(given: SessionIn) -> Conversation:
    """Always by its folder, whose workspace says how it is redacted."""
    return replace(IngestIn(session=given, events=[]).conversation(), workspace="")
