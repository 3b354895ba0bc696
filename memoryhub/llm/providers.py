"""Saving, removing and asking about providers."""

import json
import os
import re
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.errors import NotFound
from memoryhub.jobs import queue
from memoryhub.phrases import phrase
from memoryhub.validation import InvalidFields
from memoryhub.workspaces import access

from . import client, keys
from .failures import Cause, ModelFailure
from .models import Provider
from .presets import BY_NAME
from .protocols import Endpoint

LIST_SECONDS = 15
LISTED_MODELS = 2000

_NAME = re.compile(r"\w[\w.-]{0,63}")
_HEADER = re.compile(r"(?!(?:host|content-length|transfer-encoding)$)[a-z0-9_-]{1,100}", re.IGNORECASE | re.ASCII)
_VARIABLE = re.compile(r"(?:env:|\$env:|\$)([A-Za-z_]\w{0,99})|\$\{([A-Za-z_]\w{0,99})\}", re.ASCII)


class ProviderFields(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    protocol: Literal["openai", "anthropic", "agent"]
    base_url: str = Field(default="", max_length=500, validate_default=True, description="An agent has none.")
    api_key: str | None = Field(
        default=None,
        max_length=4000,
        description="The key, or env:NAME to read it from the server's environment. Omit it to keep the saved one.",
    )
    headers: dict[str, str] | None = Field(
        default=None, max_length=20, description="Sent with every request. Omit it to keep the saved ones."
    )
    preset: str | None = Field(default=None, description="Whose habits it has. By default, by its address or name.")
    context_tokens: int | None = Field(default=None, ge=1024, le=10**8, description="Prompts are fitted to this.")
    calls_at_once: int | None = Field(default=None, ge=1, le=1000)

    @field_validator("preset")
    @classmethod
    def _known_preset(cls, name: str | None) -> str | None:
        if name and name not in BY_NAME:
            raise ValueError(phrase("Give one of %(choices)s.", choices=", ".join(BY_NAME)))
        return name

    @field_validator("headers")
    @classmethod
    def _plain_headers(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        for name, value in (headers or {}).items():
            if not (_HEADER.fullmatch(name) and 0 < len(value) <= 4000 and value.isascii() and value.isprintable()):
                raise ValueError(phrase("Give each header as a name and a value, in ASCII."))
        return headers

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str, info: ValidationInfo) -> str:
        if info.data.get("protocol", "agent") == "agent":
            return ""
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or not url.isprintable() or " " in url:
            raise ValueError(phrase("Give an address that starts with http:// or https://."))
        if "@" in parts.netloc or "?" in url or "#" in url:
            raise ValueError(phrase("Give the address without a login or a query. The key has its own field."))
        return url.rstrip("/")

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: str | None) -> str | None:
        if key and not (key.isascii() and key.isprintable()):
            raise ValueError(phrase("The key holds a line break or a character outside ASCII. Copy it again."))
        return key


def save(caller: Caller, name: str, fields: ProviderFields) -> Provider:
    """Chooses no route, so it causes no call by itself."""
    access.require_site_admin(caller)
    if not _NAME.fullmatch(name):
        raise InvalidFields({"name": phrase("Use up to 64 letters, digits, dots and hyphens.")})
    with write_transaction():
        provider, created = Provider.objects.select_for_update().get_or_create(name=name)
        moved = not created and urlsplit(provider.base_url)[:2] != urlsplit(fields.base_url)[:2]
        if fields.protocol == Provider.Protocol.AGENT:
            provider.key_variable = provider.sealed_key = ""
        elif fields.api_key is not None:
            variable = _VARIABLE.fullmatch(fields.api_key)
            provider.key_variable = variable[1] or variable[2] if variable else ""
            provider.sealed_key = "" if variable else keys.seal(fields.api_key)
        elif moved and provider.has_key:
            raise InvalidFields({"api_key": phrase("A saved key is not sent to a new address. Give the key again.")})
        if fields.headers is not None or fields.protocol == Provider.Protocol.AGENT:
            provider.sealed_headers = keys.seal(json.dumps(fields.headers) if fields.headers else "")
        elif moved and provider.sealed_headers:
            raise InvalidFields({"headers": phrase("Saved headers are not sent to a new address. Give them again.")})
        for name in fields.model_fields_set & {"context_tokens", "calls_at_once"}:
            setattr(provider, name, getattr(fields, name))
        if fields.preset is not None:
            provider.preset_name = fields.preset
        if moved:
            provider.known_models = []
        provider.protocol, provider.base_url = fields.protocol, fields.base_url
        provider.save()
        queue.release_held()
    return provider


def get(caller: Caller, name: str) -> Provider:
    access.require_site_admin(caller)
    provider = Provider.objects.filter(name=name).first() if _NAME.fullmatch(name) else None
    if provider is None:
        raise NotFound(phrase("There is no such provider."))
    return provider


def remove(caller: Caller, name: str) -> None:
    """Work routed to it then waits and says so; it never moves to another provider."""
    with write_transaction():
        get(caller, name).delete()


def refresh_models(provider: Provider) -> list[str]:
    """Asks for the model list, which costs no tokens."""
    if provider.protocol == Provider.Protocol.AGENT:
        return []
    provider.known_models = client.list_models(endpoint_of(provider), LIST_SECONDS)[:LISTED_MODELS]
    with write_transaction():
        Provider.objects.filter(pk=provider.pk).update(known_models=provider.known_models)
    return provider.known_models


def choices() -> dict[str, list[str]]:
    """Providers and their known models, for the pickers in settings panels."""
    return dict(Provider.objects.values_list("name", "known_models"))


def endpoint_of(provider: Provider) -> Endpoint:
    if provider.key_variable:
        key = os.environ.get(provider.key_variable, "").strip() or None
        problem = phrase(
            "The environment variable %(name)s is not set where the server runs.", name=provider.key_variable
        )
    else:
        key = keys.unseal(provider.sealed_key)
        problem = phrase("The site's secret key has changed. Enter the provider's key again.")
    if key is None:
        raise ModelFailure(problem, Cause.REJECTED)
    return Endpoint(provider.protocol, provider.base_url, key, provider.preset, headers_of(provider))


def headers_of(provider: Provider) -> dict[str, str]:
    return json.loads(keys.unseal(provider.sealed_headers) or "{}")
