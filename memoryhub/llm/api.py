from dataclasses import asdict
from typing import Any

from django.http import HttpRequest
from ninja import Body, Query, Router, Schema
from pydantic import Field

from memoryhub.web.routes import Listing, Paging, Where, caller_of
from memoryhub.workspaces import access

from . import connection, providers, usage
from .agent import offer
from .models import Call, Provider
from .presets import PRESETS

router = Router(tags=["models"])


class Period(Where):
    days: int = Field(default=7, ge=1, le=366)


class Consent(Schema):
    background: bool


@router.get("/providers")
def list_providers(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    access.require_site_admin(caller_of(request))
    presets = [{key: getattr(each, key) for key in ("name", "title", "protocol", "base_url")} for each in PRESETS]
    return paging.page(Provider.objects.all(), _provider) | {"presets": presets}


@router.get("/providers/{name}")
def get_provider(request: HttpRequest, name: str) -> dict[str, Any]:
    return _provider(providers.get(caller_of(request), name))


@router.put("/providers/{name}")
def save_provider(request: HttpRequest, name: str, fields: Body[providers.ProviderFields]) -> dict[str, Any]:
    """Add or change a provider. The key is never shown again, and no model is called until a route names it."""
    return _provider(providers.save(caller_of(request), name, fields))


@router.delete("/providers/{name}")
def remove_provider(request: HttpRequest, name: str) -> dict[str, Any]:
    providers.remove(caller_of(request), name)
    return {"removed": name}


@router.get("/providers/{name}/models")
def list_models(request: HttpRequest, name: str, paging: Query[Paging]) -> dict[str, Any]:
    """Ask the provider for its models."""
    return paging.page(providers.refresh_models(providers.get(caller_of(request), name)), lambda model: {"id": model})


@router.post("/providers/{name}/test")
def test_provider(
    request: HttpRequest, name: str, model: str = Query("", pattern=r"^[^\x00]{0,200}$")
) -> dict[str, Any]:
    """Fetch the model list or, given a model, review a made-up session."""
    return connection.check(providers.get(caller_of(request), name), model)._asdict()


@router.get("/agent/consent")
def get_consent(request: HttpRequest) -> dict[str, bool]:
    return {"background": offer.has_consented(caller_of(request).user)}


@router.put("/agent/consent")
def set_consent(request: HttpRequest, body: Consent) -> dict[str, bool]:
    """Whether dsh may answer tasks for this user in the background, at the cost of its own model."""
    offer.consent(caller_of(request).user, body.background)
    return get_consent(request)


@router.get("/usage")
def get_usage(request: HttpRequest, period: Query[Period]) -> dict[str, Any]:
    """Today's budget, tokens by day and plugin, and the routes whose last call failed."""
    scope = _scope(request, period)
    return {
        "today": asdict(usage.budget()),
        "days": [asdict(day) | {"tokens": day.tokens} for day in usage.by_day(scope, period.days)],
        "failing": [_call(call) for call in usage.failing_routes(scope)],
    }


@router.get("/usage/calls")
def list_calls(request: HttpRequest, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(usage.calls_in(_scope(request, listing)).select_related("workspace"), _call)


def _scope(request: HttpRequest, where: Where) -> Any:
    is_site_wide = caller_of(request).is_site_admin and not (where.cwd or where.workspace)
    return None if is_site_wide else where.workspaces(request)


def _provider(provider: Provider) -> dict[str, Any]:
    return {
        "name": provider.name,
        "protocol": provider.protocol,
        "base_url": provider.base_url,
        "has_key": provider.has_key,
        "key_variable": provider.key_variable or None,
        "headers": list(providers.headers_of(provider)),
        "preset": provider.preset.name,
        "context_tokens": provider.context_tokens,
        "calls_at_once": provider.call_limit,
        "models": provider.known_models,
    }


def _call(call: Call) -> dict[str, Any]:
    plain = ("id", "started_at", "plugin", "purpose", "provider", "model", "input_tokens", "output_tokens", "estimated")
    return {name: getattr(call, name) for name in plain} | {
        "workspace": call.workspace.slug if call.workspace else None,
        "shortened": call.shortened,
        "milliseconds": call.milliseconds,
        "outcome": call.state.value,
        "error": call.error or None,
    }
