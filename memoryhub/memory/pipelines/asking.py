"""The routes that this plugin's model calls take."""

from collections.abc import Callable
from typing import TypeVar

from django.contrib.auth.models import User

from memoryhub.jobs.kinds import Wait
from memoryhub.llm import calls
from memoryhub.llm.calls import Route
from memoryhub.llm.models import Provider
from memoryhub.memory.pipelines.instructions import DISTIL
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.workspaces.models import Workspace

T = TypeVar("T")


def distil_route(settings: MemorySettings) -> Route | None:
    return calls.find_route(settings.distill_provider, settings.distill_model)


def fitted(settings: MemorySettings) -> MemorySettings:
    """With chunks that the model's context can hold, so that none loses its middle."""
    size = calls.chars_that_fit(
        distil_route(settings), DISTIL, settings.distill_max_tokens, settings.distill_max_input_chars
    )
    return settings.model_copy(update={"distill_max_input_chars": size})


def compact_route(settings: MemorySettings) -> Route | None:
    """Whichever of its provider and model is blank is that of distillation."""
    general = distil_route(settings)
    if not settings.compact_provider and not settings.compact_model:
        return general
    provider = settings.compact_provider or settings.distill_provider or (general.provider if general else "")
    return calls.find_route(provider, settings.compact_model or (general.model if general else ""))


def why_skipped(settings: MemorySettings, *, by_hand: bool = False) -> str:
    """Why distillation does not run, in wb-memory's words. Someone who asks for it overrides autoDistill."""
    if not settings.enabled or not (settings.auto_distill or by_hand):
        return "disabled"
    if (route := distil_route(settings)) is None:
        return "no-model"
    return "" if Provider.objects.filter(name=route.provider).exists() else "provider-not-ready"


def no_route() -> str:
    return phrase("No model is chosen for memory. Choose one on the “Models and usage” page.")


def ask(
    route: Route | None,
    settings: MemorySettings,
    workspace: Workspace | None,
    purpose: str,
    instructions: str,
    material: str,
    parse: Callable[[str], T],
    *,
    whole_file: bool = False,
    key: str = "",
    user: User | None = None,
) -> T:
    if route is None:
        raise Wait(no_route())
    return calls.ask(
        route,
        plugin=settings.name,
        purpose=purpose,
        workspace=workspace,
        system=instructions,
        prompt=material,
        max_tokens=settings.compact_max_tokens if whole_file else settings.distill_max_tokens,
        timeout=settings.distill_timeout_ms / 1000,
        parse=parse,
        key=key,
        user=user,
        whole=whole_file,
    )
