"""The "test connection" button."""

from typing import NamedTuple

from django.utils.translation import gettext_noop

from memoryhub.jobs.kinds import Wait
from memoryhub.phrases import message_of, phrase

from . import calls, providers
from .agent import tasks
from .failures import ModelFailure
from .models import Provider

TEST_SECONDS = 60
TEST_TOKENS = 1024  # room for a model that thinks first


class Verdict(NamedTuple):
    ok: bool
    message: str


def check(provider: Provider, model: str = "") -> Verdict:
    """Without a model it only fetches the model list, which is free. With one it makes a small metered call."""
    if provider.protocol == Provider.Protocol.AGENT:
        count = tasks.unanswered().count()
        return Verdict(True, phrase("Ready. Tasks that wait for an agent: %(count)s.", count=count))
    try:
        if not model:
            count = len(providers.refresh_models(provider))
            return Verdict(True, phrase("Connected. Models offered: %(count)s.", count=count))
        calls.ask(
            calls.Route(provider.name, model),
            plugin="models",
            purpose=gettext_noop("Connection test"),
            workspace=None,
            system="",
            prompt="Answer with the single word: ready",
            max_tokens=TEST_TOKENS,
            timeout=TEST_SECONDS,
        )
    except (ModelFailure, Wait) as problem:
        return Verdict(False, message_of(problem))
    return Verdict(True, phrase("Connected. %(model)s answered.", model=model))
