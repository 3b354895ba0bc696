"""Recall diagnostics: what a call gave, and why."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from memoryhub import plugins
from memoryhub.config.redaction import redactor_for
from memoryhub.context import answering, assembling, reports, timeline
from memoryhub.context.forms import PreviewForm
from memoryhub.journal.models import Session, Turn
from memoryhub.offers import ContextRequest, Moment
from memoryhub.phrases import thaw
from memoryhub.receipts import keeping
from memoryhub.receipts.models import Receipt
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access

_BAR_WIDTH = 1000
_MOMENTS = {Moment.START: _("Session start"), Moment.SUBAGENT: _("Subagent"), Moment.FAILURE: _("Failed call")}


@require_safe
def receipt(request: HttpRequest, id: int) -> HttpResponse:
    return render(request, "context/receipt.html", _explained(request, keeping.get(caller_of(request), id)))


@require_safe
def report(request: HttpRequest, id: int) -> HttpResponse:
    return render(request, "context/report.html", _explained(request, keeping.get(caller_of(request), id)))


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    workspace = access.by_slug(caller_of(request), request.GET.get("workspace", ""))
    return _tried(request, Receipt(workspace=workspace, prompt=PreviewForm.read(request)["prompt"]))


@require_POST
def replay(request: HttpRequest, id: int) -> HttpResponse:
    past = keeping.get(caller_of(request), id)
    return _tried(
        request, Receipt(workspace=past.workspace, prompt=past.prompt, event=past.event, command=past.command)
    )


def turn_notes(request: HttpRequest, session: Session, turns: Sequence[Turn]) -> dict[int, str]:
    """What was handed over at each turn."""
    receipts = Receipt.objects.filter(workspace=session.workspace, session=session.key, user=caller_of(request).user)
    calls = [timeline.Call(*row) for row in receipts.order_by("pk").values_list("pk", "created_at", "event", "prompt")]
    every = session.turns.order_by("number").values_list("number", "time", "user_messages")
    placed = timeline.by_turn(calls, list(every)) if calls else {}
    shown = {pk: turn.number for turn in turns for pk in placed.get(turn.number, ())}
    given: dict[int, list[dict[str, Any]]] = {}
    system = None
    for each in receipts.filter(pk__in=shown).order_by("pk"):
        is_news = each.report["system"] and (each.report["system"] != system or each.event == Moment.SUBAGENT)
        system = each.report["system"] or system
        if is_news or each.report["recall"]:
            about = {"receipt": each, "with_system": is_news, "moment": _MOMENTS.get(Moment(each.event))}
            given.setdefault(shown[each.pk], []).append(about)
    return {number: render_to_string("context/turn.html", {"calls": calls}) for number, calls in given.items()}


def _tried(request: HttpRequest, trial: Receipt) -> HttpResponse:
    """As if it opened a session. The receipt is never saved."""
    asked = ContextRequest(caller_of(request), trial.workspace, trial.prompt, "", Moment(trial.event), trial.command)
    asked = answering.cleaned(asked, redactor_for(trial.workspace))
    trial.prompt, trial.report = asked.query, reports.describe(assembling.assemble(asked))
    return render(request, "context/report.html", _explained(request, trial))


def _explained(request: HttpRequest, receipt: Receipt) -> dict[str, Any]:
    report, layers, reached = receipt.report, [], 0
    explainers = {plugin.name: plugin.explain for plugin in plugins.installed() if plugin.explain}
    for layer in report["layers"]:
        width = layer["used"] * _BAR_WIDTH // report["limitChars"]
        listed = [_thawed(each, "why", "because") for each in report["passages"] if each["layer"] == layer["name"]]
        is_listed = layer["plugin"] not in explainers and (listed or layer["silence"])
        about = {"x": reached, "width": width, "passages": listed, "is_listed": is_listed}
        layers.append(_thawed(layer, "title", "silence") | about)
        reached += width
    return {
        "receipt": receipt,
        "report": report,
        "moment": _MOMENTS.get(Moment(receipt.event)),
        "layers": layers,
        "problems": list(map(thaw, report["problems"])),
        "explanations": [explain(request, receipt) for explain in explainers.values()],
    }


def _thawed(row: dict[str, Any], *names: str) -> dict[str, Any]:
    return row | {name: thaw(row[name]) for name in names}
