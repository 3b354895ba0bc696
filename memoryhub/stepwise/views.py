from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from memoryhub.config import store
from memoryhub.journal.abilities import Ability, can
from memoryhub.journal.events import Kind
from memoryhub.journal.models import Event, Session, Turn, TurnNote
from memoryhub.stepwise import scheduling
from memoryhub.web import pages
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

from .chart import Line, context_chart
from .models import StepRecord
from .recording import no_route
from .report import Outlook, Report
from .rules import stand_ins
from .rules.history import OUR_SOURCE, Step
from .schema import StepwiseSettings


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    workspaces = pages.chosen_workspaces(request)
    sessions = Session.objects.filter(workspace__in=workspaces).select_related("workspace")
    page = pages.paged(request, sessions.order_by("-active_at", "-pk"), 25)
    settings = store.load(StepwiseSettings, pages.chosen_workspace(request))
    context = {
        "page": page,
        "rows": _overviews(list(page)),
        "settings": settings,
        "on_in": [each for each, own in store.load_each(StepwiseSettings, workspaces).items() if own.enabled],
        "problem": no_route() if settings.writes_steps and not settings.route() else "",
    }
    return render(request, "stepwise/index.html", context)


@require_safe
def detail(request: HttpRequest, session_id: int) -> HttpResponse:
    caller = caller_of(request)
    session = access.get(caller, Session.objects.all(), pk=session_id)
    report = Report(session)
    page = pages.paged(request, list(enumerate(report.steps, 1)), 20)
    ways = _ways(report)
    context = {
        "session": session,
        "report": report,
        "chart": context_chart([line for line, _outlook in ways]) if len(report.steps) > 1 else None,
        "ways": [
            (line, outlook, round(100 * (outlook.sent + outlook.spent) / max(report.raw.sent, 1)))
            for line, outlook in ways
        ],
        "mask_saving": round(100 * report.with_masks.saved / max(report.raw.sent, 1)),
        "route": report.settings.route(),
        "may_order": access.allows(caller, session.workspace, Role.REVIEWER),
        "cannot_replace": not can(session.host, Ability.REPLACES_STEPS),
        "page": page,
        "rows": [_step_row(number, step, report) for number, step in page],
        "lessons": TurnNote.objects.filter(turn__session=session, turn__number__in={step.turn for _n, step in page})
        .select_related("turn")
        .order_by("turn__number"),
    }
    return render(request, "stepwise/session.html", context)


@require_POST
def order_records(request: HttpRequest, session_id: int) -> HttpResponse:
    scheduling.order_session(access.get(caller_of(request), Session.objects.all(), Role.REVIEWER, pk=session_id))
    return pages.done(request, reverse("stepwise:session", args=[session_id]), _("The records are being written."))


def session_panel(request: HttpRequest, session: Session) -> str:
    declined = (
        session.turns.filter(may_spend=False).exists() and store.load(StepwiseSettings, session.workspace).enabled
    )
    return render_to_string("stepwise/panel.html", {"row": _overviews([session])[0], "declined": declined})


def turn_notes(request: HttpRequest, session: Session, turns: Sequence[Turn]) -> dict[int, str]:
    lessons = TurnNote.objects.filter(turn__in=turns).values_list("turn__number", "text")
    return {number: render_to_string("stepwise/lesson.html", {"text": text}) for number, text in lessons}


def _overviews(sessions: list[Session]) -> list[dict[str, Any]]:
    events = Event.objects.filter(session__in=sessions).values_list("session")
    calls = dict(events.filter(kind=Kind.TOOL_CALL).annotate(Count("pk")))
    output = dict(events.filter(kind=Kind.TOOL_RESULT).annotate(Sum("size")))
    replacements = dict(events.filter(kind=Kind.REPLACEMENT, name=OUR_SOURCE).annotate(Count("pk")))
    written = StepRecord.objects.filter(session__in=sessions, state=StepRecord.State.WRITTEN)
    records = dict(written.values_list("session").annotate(Count("pk")))
    counts = {"calls": calls, "output": output, "replacements": replacements, "records": records}
    return [{"session": each, **{name: by.get(each.pk, 0) for name, by in counts.items()}} for each in sessions]


def _ways(report: Report) -> list[tuple[Line, Outlook]]:
    ways = [
        (Line(_("Raw"), 6, report.raw.sizes), report.raw),
        (Line(_("Masked"), 1, report.with_masks.sizes), report.with_masks),
    ]
    if report.with_records:
        ways.append((Line(_("With the records written"), 2, report.with_records.sizes), report.with_records))
    if report.unrecorded or report.pending:
        ways.append(
            (Line(_("With a record of every step (forecast)"), 3, report.forecast.sizes, True), report.forecast)
        )
    return ways


def _step_row(number: int, step: Step, report: Report) -> dict[str, Any]:
    return {
        "number": number,
        "step": step,
        "record": report.records.get(step.first_seq),
        "stub": stand_ins.stub(step, report.settings.mask_over_chars) if step.may_shorten else None,
        "applied": step.stand_in and ("masked" if stand_ins.is_stub(step.stand_in.text) else "record"),
        "why_raw": _why_raw(step),
    }


def _why_raw(step: Step) -> str:
    if step.may_shorten:
        return _("Too small to mask, and it has no record.")
    if not step.calls and not step.announced:
        return _("An answer to the user always stays word for word.")
    if not step.is_whole:
        return _("A call has no result here, so the step stays as it is.")
    if step.is_interleaved or step.is_partly_replaced:
        return _("The host added to this step or shortened it, so it stays as it is.")
    return _("It loaded a skill, whose instructions must stay in view.")
