"""The "models and usage" page. Everyone sees their workspaces' usage; only site admins see providers."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import ValidationError

from memoryhub.config import store
from memoryhub.config.schema import options_of
from memoryhub.forms import changed_on_the_page
from memoryhub.validation import InvalidFields, problems_of
from memoryhub.web import pages
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access

from . import connection, providers, routes, usage
from .agent import offer
from .chart import plugin_titles, usage_chart
from .forms import ConsentForm, ProviderForm, RouteForm
from .models import Call, Provider
from .presets import BY_NAME, PRESETS
from .schema import ModelSettings

CHART_DAYS = 14
_TONES = {Call.Outcome.OK: "good", Call.Outcome.RUNNING: "info"}


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    is_admin = caller_of(request).is_site_admin
    scope = None if is_admin and not pages.chosen_workspace(request) else pages.chosen_workspaces(request)
    days, titles = usage.by_day(scope, CHART_DAYS), plugin_titles()
    page = pages.paged(request, usage.calls_in(scope).select_related("workspace"), 25)
    context = {
        "is_admin": is_admin,
        "budget": usage.budget(),
        "today": days[-1],
        "period_tokens": sum(day.tokens for day in days),
        "days": CHART_DAYS,
        "chart": usage_chart(days),
        "page": page,
        "calls": [(call, titles.get(call.plugin, call.plugin), _TONES.get(call.state, "bad")) for call in page],
        "presets": PRESETS,
    }
    return render(request, "llm/index.html", context | _route_form(store.load(ModelSettings).model_dump(by_alias=True)))


@require_POST
def save_route(request: HttpRequest) -> HttpResponse:
    values = RouteForm.read(request)
    cap = values["dailyTokenCap"]
    changes = values | {"dailyTokenCap": int(cap) if cap.isdecimal() and len(cap) < 20 else cap}
    changes = changed_on_the_page(request, changes | ({} if values["provider"] else {"model": ""}))
    try:
        routes.update_settings(caller_of(request), ModelSettings, changes)
    except InvalidFields as invalid:
        problems = {key or "model": text for key, text in invalid.problems.items()}
        was = {key: request.POST.get(f"was:{key}", "") for key in values}
        return render(request, "llm/route_form.html", _route_form(values) | {"problems": problems, "was": was})
    return pages.done(request, reverse("llm:index"), _("Saved."))


@require_POST
def use_agent(request: HttpRequest) -> HttpResponse:
    offer.accept(caller_of(request))
    return pages.done(request, reverse("llm:index"), _("Saved. Now tell your agent: “learn from my sessions”."))


@require_POST
def save_consent(request: HttpRequest) -> HttpResponse:
    offer.consent(caller_of(request).user, ConsentForm.read(request)["background"])
    return pages.done(request, reverse("llm:index"), _("Saved."))


@require_http_methods(["GET", "POST"])
def provider_form(request: HttpRequest) -> HttpResponse:
    """`?edit=` names a saved provider, `?preset=` a starting point for a new one."""
    caller = caller_of(request)
    access.require_site_admin(caller)
    saved = providers.get(caller, request.GET["edit"]) if "edit" in request.GET else None
    context: dict[str, Any] = {"saved": saved, "protocols": Provider.Protocol.choices, "presets": PRESETS}
    context["header_names"] = list(providers.headers_of(saved)) if saved else []
    if request.method == "GET":
        preset = saved.preset if saved else BY_NAME.get(request.GET.get("preset", ""))
        return render(request, "llm/provider_form.html", context | {"values": saved or preset, "preset": preset})
    values = ProviderForm.read(request)
    name = saved.name if saved else values["name"]
    try:
        if not saved and Provider.objects.filter(name=name).exists():
            raise InvalidFields({"name": _("A provider of this name exists. Edit it, or choose another name.")})
        providers.save(caller, name, _provider_fields(values))
    except (ValidationError, InvalidFields) as invalid:
        problems = problems_of(invalid.errors()) if isinstance(invalid, ValidationError) else invalid.problems
        context |= {"values": values, "problems": problems, "preset": BY_NAME.get(values["preset"])}
        return render(request, "llm/provider_form.html", context)
    return pages.done(request, reverse("llm:index"), _("Saved. No model is called until a route names this provider."))


@require_POST
def test_provider(request: HttpRequest, name: str) -> HttpResponse:
    provider, site = providers.get(caller_of(request), name), store.load(ModelSettings)
    verdict = connection.check(provider, site.model if site.provider == name else "")
    return render(request, "llm/verdict.html", {"verdict": verdict, "providers": Provider.objects.all()})


@require_POST
def remove_provider(request: HttpRequest, name: str) -> HttpResponse:
    providers.remove(caller_of(request), name)
    return pages.done(request, reverse("llm:index"), _("Removed."))


def _provider_fields(values: dict[str, Any]) -> providers.ProviderFields:
    """A secret that is left empty is kept."""
    headers = dict(line.partition(":")[::2] for line in values["headers"].split("\n") if line.strip())
    return providers.ProviderFields.model_validate(
        values
        | {name: values[name] or None for name in ("context_tokens", "calls_at_once")}
        | {"api_key": values["api_key"] or ("" if values["drop_key"] else None)}
        | {"headers": headers or ({} if values["drop_headers"] else None)}
    )


def _route_form(values: dict[str, Any]) -> dict[str, Any]:
    saved = list(Provider.objects.all())
    return {
        "route": values,
        "was": {key: values[key] for key in RouteForm.base_fields},
        "about": {key: option.about for key, option in options_of(ModelSettings).items()},
        "providers": saved,
        "provider_is_missing": values["provider"] and values["provider"] not in [each.name for each in saved],
    }
