from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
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
from memoryhub.memory.views.common import action, address, page, show
from memoryhub.phrases import phrase, thaw
from memoryhub.receipts.models import Receipt
from memoryhub.web.pages import done, paged
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

_BAR_WIDTH = 1000


@page
def index(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    receipts = _receipts(request).filter(workspace=workspace).order_by("-pk")
    latest = receipts.first()
    replays = cases.replay(caller_of(request), workspace, store.load(MemorySettings, workspace))
    return show(
        request,
        "recall",
        workspace,
        page=paged(request, receipts.defer("report", "sent"), 8),
        replays=[(replay, wording.OUTCOMES[replay.outcome]) for replay in replays],
        candidate_ks=evaluation.CANDIDATE_KS,
        **(_explained(workspace, latest.prompt, latest.report, latest) if latest else {}),
    )


@require_safe
def receipt(request: HttpRequest, id: int) -> HttpResponse:
    found = access.get(caller_of(request), _receipts(request), pk=id)
    return show(request, "receipt", found.workspace, **_explained(found.workspace, found.prompt, found.report, found))


@action(Role.VIEWER)
def preview(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    prompt = PromptForm.read(request)["prompt"]
    report = context.preview(workspace, caller_of(request).user, prompt)
    return show(request, "report", workspace, **_explained(workspace, prompt, report))


@action(Role.VIEWER)
def why(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    """A report lists the entries that matched. For any other, the prompt is ranked again."""
    data = PromptForm.read(request)
    prompt, key, past = data["prompt"], data["key"], _receipt(request, workspace, data["receipt"])
    settings = store.load(MemorySettings, workspace)
    reader = Reader(workspace, settings)
    ranking = reader.memory().rank(reader.redact(prompt), top_k=settings.relevant_top_k, today=reader.today)
    outcomes = {entry.key: outcome for entry, outcome in zip(ranking.entries, ranking.outcomes(), strict=True)}
    if key not in outcomes:
        raise NotFound(phrase("MEMORY.md has no such entry. It may have been edited meanwhile."))
    report = past.report if past else context.preview(workspace, caller_of(request).user, prompt)
    listed = {candidate["key"]: candidate["reason"] for candidate in report["candidates"]}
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
    return Receipt.objects.filter(user=caller_of(request).user, report__has_key="mode")


def _receipt(request: HttpRequest, workspace: Workspace, id: int | None) -> Receipt | None:
    return _receipts(request).filter(workspace=workspace, pk=id).first() if id else None


def _explained(
    workspace: Workspace, prompt: str, report: dict[str, Any], past: Receipt | None = None
) -> dict[str, Any]:
    layers, reached = [], 0
    for layer in report["layers"]:
        width = layer["used"] * _BAR_WIDTH // report["limitChars"]
        layers.append(
            layer | {"title": thaw(layer.get("title")) or wording.LAYERS[layer["name"]], "x": reached, "width": width}
        )
        reached += width
    candidates = [
        candidate | {"why": wording.OUTCOMES[candidate["reason"]], "chosen": candidate["reason"] == Outcome.SELECTED}
        for candidate in report["candidates"]
    ]
    return {
        "prompt": prompt,
        "report": report,
        "receipt": past,
        "layers": layers,
        "candidates": candidates,
        "problems": list(map(thaw, report["problems"])),
        "entries": Reader(workspace, store.load(MemorySettings, workspace)).memory().entries,
        "warnings": [
            (warning, wording.LAYERS[warning.layer], wording.WARNINGS[warning.kind])
            for warning in context.warnings(workspace, report)
        ],
    }
