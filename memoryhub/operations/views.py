from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST
from prometheus_client import CONTENT_TYPE_LATEST

from memoryhub.config import store
from memoryhub.config.schema import options_of
from memoryhub.operations.forget import erasing
from memoryhub.operations.forms import ForgetForm, RetentionForm
from memoryhub.operations.metrics import exposition
from memoryhub.operations.models import Erasure
from memoryhub.operations.retention import MAX_DAYS, RetentionSettings
from memoryhub.web.pages import ALL, chosen_workspace, done, paged
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

_DAYS = "toolOutputDays"


def forget(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _preview_or_forget(request)
    caller, workspace = caller_of(request), chosen_workspace(request)
    kind = Erasure.Kind.SESSION if "session" in request.GET else request.GET.get("kind")
    context = _records(request) | {
        "kinds": Erasure.Kind.choices,
        "kind": kind if kind in Erasure.Kind.values else Erasure.Kind.TEXT,
        "session": request.GET.get("session", ""),
        "workspaces": list(access.visible(caller, Role.ADMIN)),
        "workspace": workspace if kind == Erasure.Kind.SESSION else None,  # a text is best forgotten everywhere
        "is_site_admin": caller.is_site_admin,
        "retention": options_of(RetentionSettings)[_DAYS].about,
        "days": store.load(RetentionSettings).tool_output_days,
        "max_days": MAX_DAYS,
    }
    return render(request, "operations/forget.html", context)


@require_POST
def lift(request: HttpRequest, erasure: int) -> HttpResponse:
    erasing.lift(caller_of(request), erasure)
    return done(request, reverse("operations:forget"), _("It may be stored again from now on."))


@require_POST
def set_retention(request: HttpRequest) -> HttpResponse:
    access.require_site_admin(caller_of(request))
    store.update(caller_of(request), RetentionSettings, {_DAYS: RetentionForm.read(request)["days"]})
    return done(request, reverse("operations:forget"), _("Saved. It applies from now on."))


@require_GET
def metrics(request: HttpRequest) -> HttpResponse:
    access.require_site_admin(caller_of(request))
    return HttpResponse(exposition.render(), content_type=CONTENT_TYPE_LATEST)


def _preview_or_forget(request: HttpRequest) -> HttpResponse:
    caller, asked = caller_of(request), ForgetForm.read(request)
    kind, whole_words = asked["kind"], asked["match"] != "anywhere"
    target = erasing.Target.of(**{kind: kind == Erasure.Kind.PATTERNS or asked["value"]}, whole_words=whole_words)
    workspace = None if asked["scope"] == ALL else access.by_slug(caller, asked["scope"])
    edited = asked["previewed"] not in ("", asked["seal"])
    report = erasing.forget(caller, target, workspace, dry_run=edited or not asked["confirmed"])
    context = {"report": report, "asked": asked, "edited": edited}
    return render(request, "operations/report.html", _records(request) | context)


def _records(request: HttpRequest) -> dict[str, Any]:
    return {"page": paged(request, erasing.visible_erasures(caller_of(request)), 20)}
