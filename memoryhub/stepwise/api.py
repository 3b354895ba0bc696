from typing import Any

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import Field

from memoryhub.config import store
from memoryhub.errors import Invalid, NotFound
from memoryhub.journal.models import Session, TurnNote
from memoryhub.phrases import phrase
from memoryhub.stepwise import loading, preparing, scheduling
from memoryhub.text.cleaning import storable
from memoryhub.web.routes import Paging, Where, caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

from .models import StepRecord
from .report import Outlook, Report
from .rules.history import Step
from .rules.projection import Shown, project
from .schema import Mode, StepwiseSettings

router = Router(tags=["stepwise"])


class OfSession(Where):
    session: str = Field(min_length=1, max_length=200, description="The host's id for the session.")

    def find(self, request: HttpRequest, role: Role = Role.VIEWER) -> Session:
        named = Session.objects.filter(workspace__in=self.workspaces(request), key=storable(self.session))
        sessions = list(named.select_related("workspace")[:2])
        if not sessions:
            raise NotFound(phrase("No events of this session have arrived yet. Check its id and its cwd."))
        if len(sessions) > 1:
            raise Invalid(phrase("Several workspaces have a session with this id. Give cwd or workspace."))
        access.require(caller_of(request), sessions[0].workspace, role)
        return sessions[0]


class SessionListing(OfSession, Paging):
    pass


class ProjectionQuery(SessionListing):
    mode: Mode | None = Field(default=None, description="By default, the mode in the settings.")


@router.post("/stepwise/prepare")
def prepare(request: HttpRequest, body: OfSession) -> dict[str, Any]:
    """Call it before each step, once the events so far are ingested. Each `text` is to replace its `seqs`."""
    workspace = body.one(request, Role.REVIEWER)
    settings = store.load(StepwiseSettings, workspace)
    session = workspace.sessions.filter(key=storable(body.session)).first() if settings.enabled else None
    replacements = preparing.prepare(session, settings) if session else []
    return {"enabled": settings.enabled, "replacements": [each._asdict() for each in replacements]}


@router.get("/stepwise/projection")
def projection(request: HttpRequest, query: Query[ProjectionQuery]) -> dict[str, Any]:
    """The context to send: messages word for word, older steps replaced, the newest raw. It calls no model."""
    session = query.find(request)
    settings = store.load(StepwiseSettings, session.workspace)
    history = loading.whole_history(session, results_up_to=settings.mask_over_chars)
    shown = project(history, settings.policy(loading.written(session), query.mode))
    page = query.page(shown, lambda each: each)
    seqs = [seq for each in page["items"] if each.form == "raw" for seq in each.seqs]
    texts = dict(session.events.filter(seq__in=seqs).values_list("seq", "text"))
    return page | {
        "items": [_shown(each, texts) for each in page["items"]],
        "mode": query.mode or settings.mode,
        "chars": sum(each.size.chars for each in shown),
        "raw_chars": sum(block.size.chars for block in history.blocks),
    }


@router.get("/stepwise/records")
def records(request: HttpRequest, query: Query[SessionListing]) -> dict[str, Any]:
    """Step and turn records in the session's order, with those that are pending or failed."""
    session = query.find(request)
    lessons = TurnNote.objects.filter(turn__session=session).values_list("turn__number", "text")
    items = [_step_record(record) for record in loading.records_of(session)]
    items += [{"kind": "turn", "turn": turn, "state": StepRecord.State.WRITTEN, "text": text} for turn, text in lessons]
    return query.page(sorted(items, key=lambda item: item["turn"] or 0), dict)


@router.post("/stepwise/records", response={202: dict[str, Any]})
def order_records(request: HttpRequest, body: OfSession) -> Status:
    """Have the model write the step records that this session lacks, even with the plugin off."""
    return Status(202, {"ordered": scheduling.order_session(body.find(request, Role.REVIEWER))})


@router.get("/stepwise/report")
def get_report(request: HttpRequest, query: Query[OfSession]) -> dict[str, Any]:
    """What was really replaced and spent, and estimates in tokens for each way of running the session."""
    report = Report(query.find(request))
    return {
        "text": report.text(),
        "enabled": report.settings.enabled,
        "mode": report.settings.mode,
        "steps": len(report.steps),
        "recorded": len(report.written),
        "pending": report.pending,
        "replaced": len(report.applied),
        "masked": report.masked,
        "withheld_bytes": report.withheld_bytes,
        "stand_in_bytes": report.stand_in_bytes,
        "tokens_spent": report.tokens_spent,
        "problem": report.problem or None,
        "estimates": {
            "raw": _outlook(report.raw),
            "mask": _outlook(report.with_masks),
            "records": _outlook(report.with_records) if report.with_records else None,
            "all_records": _outlook(report.forecast),
        },
    }


def _shown(shown: Shown, texts: dict[int, str]) -> dict[str, Any]:
    item: dict[str, Any] = {"form": shown.form, "seqs": shown.seqs, "chars": shown.size.chars}
    if not isinstance(shown.block, Step):
        return item | {"kind": shown.block.entry.kind, "turn": shown.block.entry.turn, "text": shown.text}
    item |= {"kind": "step", "turn": shown.block.turn, "step": shown.block.number}
    if shown.form != "raw":
        return item | {"text": shown.text}
    fields = ("seq", "kind", "name", "call_id", "ok")
    events = [
        {name: getattr(each, name) for name in fields} | {"text": texts[each.seq]} for each in shown.block.entries
    ]
    return item | {"events": events}


def _step_record(record: StepRecord) -> dict[str, Any]:
    fields = ("turn", "step", "first_seq", "last_seq", "state", "text", "tokens")
    return {"kind": "step", **{name: getattr(record, name) for name in fields}, "error": record.error or None}


def _outlook(outlook: Outlook) -> dict[str, Any]:
    return {
        "context_by_step": outlook.sizes,
        "sent": outlook.sent,
        "spent": outlook.spent,
        "saved": outlook.saved,
        "break_even_step": outlook.break_even,
    }
