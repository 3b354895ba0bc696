from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memoryhub import plugins
from memoryhub.errors import Invalid, Refusal
from memoryhub.phrases import phrase
from memoryhub.review import decisions
from memoryhub.review.forms import DecisionForm, PreviewForm
from memoryhub.review.models import Proposal, State
from memoryhub.text.cleaning import storable
from memoryhub.web.pages import chosen_workspaces, done, paged
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

_SOURCE_TURNS = 20
_FILTERS = ("workspace", "state", "plugin", "page")


def inbox(request: HttpRequest) -> HttpResponse:
    """The page of the plugin that is reviewed change by change, unless the address asks for proposals."""
    page = next((each.review.inbox for each in plugins.installed() if each.review and each.review.inbox), None)
    return proposals(request) if page is None or {"item", "plugin"} & set(request.GET) else page(request)


def proposals(request: HttpRequest) -> HttpResponse:
    asked = _asked_for(request)
    state = request.GET.get("state") or (asked.state if asked else State.PENDING)
    page = paged(request, _listed(request, state))
    rows = list(page)
    current = asked or next(iter(rows), None)
    context: dict[str, Any] = {
        "page": page,
        "rows": [(row, decisions.version_of(row)) for row in rows],
        "state": state,
        "states": State.choices,
        "plugins": [plugin for plugin in plugins.installed() if plugin.review],
        "last": _last_decisions(request),
    }
    if current:
        context |= _detail(request, current) | _neighbours(rows, current)
    return render(request, "review/proposals.html", context)


@require_POST
def decide(request: HttpRequest) -> HttpResponse:
    """Among several, one that fails is reported and the rest go on."""
    data, user = DecisionForm.read(request), caller_of(request).user
    verdict, chosen, decided = data["verdict"], data["item"], []
    if not chosen:
        raise Invalid(phrase("Tick at least one proposal."))
    for id, _colon, version in (item.partition(":") for item in chosen):
        proposal = access.get(caller_of(request), _shown(request), Role.REVIEWER, pk=_number(id))
        try:
            if verdict == "approve":
                edit = request.POST.get(f"content-{proposal.pk}", data["content"])
                decisions.approve(proposal, user, content=edit and storable(edit), version=version)
            elif verdict == "reject":
                decisions.reject(proposal, user, data["reason"], version=version)
            else:
                decisions.undo(proposal, user)
            decided.append(proposal.pk)
        except Refusal as refusal:
            if len(chosen) == 1:
                raise
            messages.error(request, f"{proposal.name}: {refusal}")
    request.session["decided"] = [] if verdict == "undo" else decided
    query = {name: request.GET[name] for name in _FILTERS if name in request.GET}
    if following := decided[0] if verdict == "undo" and decided else data["then"]:
        query["item"] = str(following)
    if verdict == "undo":
        query.pop("state", None)
    return done(
        request,
        f"{reverse('review:proposals')}?{urlencode(query)}",
        _("Undone.") if verdict == "undo" and decided else "",
    )


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    return render(request, "review/preview.html", PreviewForm.read(request))


def _shown(request: HttpRequest) -> QuerySet[Proposal]:
    return Proposal.objects.shown_to(caller_of(request).user)


def _asked_for(request: HttpRequest) -> Proposal | None:
    item = request.GET.get("item")
    return access.get(caller_of(request), _shown(request), pk=_number(item)) if item else None


def _listed(request: HttpRequest, state: str) -> QuerySet[Proposal]:
    proposals = _shown(request).filter(workspace__in=chosen_workspaces(request), state=state)
    if plugin := request.GET.get("plugin"):
        proposals = proposals.filter(plugin=plugin)
    return decisions.in_order(proposals.select_related("workspace"))


def _detail(request: HttpRequest, proposal: Proposal) -> dict[str, Any]:
    details = decisions.handler_of(proposal).details
    return {
        "proposal": proposal,
        "item": f"{proposal.pk}:{decisions.version_of(proposal)}",
        "can_decide": access.allows(caller_of(request), proposal.workspace, Role.REVIEWER),
        "details": details(request, proposal) if details else "",
        "turns": proposal.turns.select_related("session").order_by("time", "session", "number")[:_SOURCE_TURNS],
    }


def _neighbours(rows: list[Proposal], current: Proposal) -> dict[str, Proposal | None]:
    padded = [None, *rows, None]
    at = padded.index(current) if current in rows else 0
    return {"before": padded[at - 1], "after": padded[at + 1]}


def _last_decisions(request: HttpRequest) -> list[Proposal]:
    proposals = _shown(request).filter(workspace__in=chosen_workspaces(request)).select_related("workspace")
    return list(
        proposals.filter(pk__in=request.session.get("decided", [])).exclude(state=State.PENDING).order_by("-decided_at")
    )


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 19 else 0
