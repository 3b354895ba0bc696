from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from memoryhub.config import store
from memoryhub.errors import NotFound
from memoryhub.memory.forms import CaseForm, PromptForm
from memoryhub.memory.models import RecallCase
from memoryhub.memory.recall import cases, context, evaluation
from memoryhub.memory.recall.ranking import Outcome
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.memory.views import wording
from memoryhub.memory.views.common import about, action, address, page, show
from memoryhub.phrases import phrase
from memoryhub.receipts import keeping
from memoryhub.receipts.models import Receipt
from memoryhub.web.pages import done, paged
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

_COLD_SHOWN = 5


@page
def index(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    receipts = _receipts(request).filter(workspace=workspace).order_by("-pk")
    replays = cases.replay(caller_of(request), workspace, store.load(MemorySettings, workspace))
    return show(
        request,
        "recall",
        workspace,
        page=paged(request, receipts.defer("report", "sent"), 8),
        replays=[(replay, wording.OUTCOMES[replay.outcome]) for replay in replays],
        candidate_ks=evaluation.CANDIDATE_KS,
        latest=receipts.values_list("pk", flat=True).first(),
    )


@require_safe
def moved_receipt(request: HttpRequest, id: int) -> HttpResponse:
    return redirect("context:receipt", keeping.get(caller_of(request), id).pk)


@action(Role.VIEWER)
def moved_preview(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    return redirect(reverse("context:preview", query={"workspace": workspace.slug}), preserve_request=True)


def explain(request: HttpRequest, receipt: Receipt) -> str:
    """Memory's part of a receipt or a preview."""
    workspace, report = receipt.workspace, receipt.report
    reader = Reader(workspace, store.load(MemorySettings, workspace))
    if "candidates" not in report:
        return "" if reader.settings.enabled else render_to_string("memory/off.html")
    cold = reader.cold().rank(receipt.prompt, top_k=reader.settings.relevant_top_k, today=reader.today)
    values = {
        "receipt": receipt,
        "report": report,
        "candidates": [
            each | {"why": wording.OUTCOMES[each["reason"]], "chosen": each["reason"] == Outcome.SELECTED}
            for each in report["candidates"]
        ],
        "cold": [candidate.entry for candidate in cold.candidates[:_COLD_SHOWN]],
        "why_cold": wording.OUTCOMES[Outcome.COLD],
        "entries": [*reader.memory().entries, *cold.entries],
        "warnings": [
            (warning, phrase(context.LAYERS[warning.layer]), wording.WARNINGS[warning.kind])
            for warning in context.warnings(workspace, report)
        ],
    }
    return render_to_string("memory/report.html", about(request, workspace) | values)


@action(Role.VIEWER)
def why(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    """A report lists the entries that matched. For any other, the prompt is ranked again."""
    data = PromptForm.read(request)
    prompt, key, past = data["prompt"], data["key"], _receipt(request, workspace, data["receipt"])
    settings = store.load(MemorySettings, workspace)
    reader = Reader(workspace, settings)
    ranking = reader.memory().rank(reader.redact(prompt), top_k=settings.relevant_top_k, today=reader.today)
    outcomes = {entry.key: outcome for entry, outcome in zip(ranking.entries, ranking.outcomes(), strict=True)}
    outcomes = dict.fromkeys((entry.key for entry in reader.cold().entries), Outcome.COLD) | outcomes
    if key not in outcomes:
        raise NotFound(phrase("MEMORY.md has no such entry. It may have been edited meanwhile."))
    report = past.report if past else context.preview(workspace, caller_of(request).user, prompt)
    listed = {candidate["key"]: candidate["reason"] for candidate in report.get("candidates", ())}
    matches_now = any(candidate.entry.key == key for candidate in ranking.candidates)
    code = listed.get(key) or (wording.CHANGED_SINCE if matches_now else outcomes[key])
    return show(request, "why", workspace, key=key, code=code, reason=wording.OUTCOMES[code])


@action(Role.REVIEWER)
def save_case(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    data = CaseForm.read(request)
    past, key = _receipt(request, workspace, data["receipt"]), data["must"] or data["must_not"]
    cases.save(workspace, data["prompt"], key, must=bool(data["must"]), session=past.session if past else "")
    return done(request, address("recall", workspace), _("Saved as a case."))


@require_POST
def delete_case(request: HttpRequest, id: int) -> HttpResponse:
    case = access.get(caller_of(request), RecallCase.objects.all(), Role.REVIEWER, pk=id)
    case.delete()
    return done(request, address("recall", case.workspace), _("The case is deleted."))


@page
def evaluate(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    asked = {str(k): k for k in evaluation.CANDIDATE_KS}.get(request.GET.get("candidateK", "1"), 0)
    result = evaluation.compare(store.load(MemorySettings, workspace), asked)
    pairs = list(zip(result["baseline"]["cases"], result["candidate"]["cases"], strict=True))
    pairs.sort(key=lambda pair: pair[0]["pass"] and pair[1]["pass"])
    summaries = [result["baseline"]["summary"], result["candidate"]["summary"]]
    return show(request, "evaluation", workspace, summaries=summaries, pairs=pairs)


def _receipts(request: HttpRequest) -> QuerySet[Receipt]:
    return Receipt.objects.filter(user=caller_of(request).user)


def _receipt(request: HttpRequest, workspace: Workspace, id: int | None) -> Receipt | None:
    return _receipts(request).filter(workspace=workspace, pk=id).first() if id else None
