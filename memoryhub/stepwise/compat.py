"""stepwise-distill's own route, in its format."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from memoryhub.config import store
from memoryhub.errors import Refusal
from memoryhub.journal.models import Session, TurnNote
from memoryhub.phrases import phrase
from memoryhub.stepwise import loading
from memoryhub.web import bodies
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access

from .models import StepRecord
from .rules.projection import project
from .schema import StepwiseSettings


@csrf_exempt  # the guard has checked the Origin
@require_POST
def records(request: HttpRequest) -> HttpResponse:
    """Newest first. The request names no workspace, so of several sessions with this id the latest is meant."""
    key = bodies.parse_object(request.body or b"{}").get("sessionId")
    if not isinstance(key, str) or not key.strip():
        raise Refusal(phrase("Give %(name)s as text.", name="sessionId"))
    named = Session.objects.filter(workspace__in=access.visible(caller_of(request)), key=key)
    session = named.select_related("workspace").order_by("-received_at").first()
    answer = {"ok": True, "value": _records(session) if session else [], "context": _tokens(session) if session else 0}
    return JsonResponse(answer, json_dumps_params={"ensure_ascii": False})


def _records(session: Session) -> list[dict[str, Any]]:
    steps = loading.records_of(session).filter(state=StepRecord.State.WRITTEN).values_list("turn", "step", "text")
    turns = TurnNote.objects.filter(turn__session=session).values_list("turn__number", "text")
    oldest_first = [*(_record("step", *each) for each in steps), *(_record("turn", n, None, text) for n, text in turns)]
    return sorted(oldest_first, key=lambda record: record["turn"] or 0)[::-1]


def _record(kind: str, turn: int | None, step: int | None, text: str) -> dict[str, Any]:
    name = "-".join("?" if part is None else str(part) for part in (kind, turn, step))
    return {"id": name, "kind": kind, "text": text, "turn": turn, "step": step, "size": len(text.encode())}


def _tokens(session: Session) -> int:
    settings = store.load(StepwiseSettings, session.workspace)
    history = loading.whole_history(session, results_up_to=settings.mask_over_chars)
    return sum(each.size.tokens for each in project(history, settings.policy(loading.written(session), None)))
