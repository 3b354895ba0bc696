"""The "test connection" button."""

from typing import NamedTuple

from django.utils.translation import gettext_noop

from memoryhub.jobs.kinds import Wait
from memoryhub.phrases import message_of, phrase

from . import calls, providers
from .agent import tasks
from .failures import ModelFailure
from .models import Provider
from .replies import extract_json

# Those of a real review, so that a model which thinks too long or has too small a context shows it now.
_SECONDS, _REPLY_TOKENS, _FILLER_TURNS = 120, 2048, 110
_SYSTEM = """You review a conversation between a user and a coding agent. Find the lasting rules that the user stated.
Reply with one JSON object and nothing else: {"rules": ["each rule, as one sentence that stands alone"]}"""
_RULE = "User: From now on, always install packages with pnpm, never with npm.\nAgent: Understood."
_FILLER = (
    "User: Please look at why the check on page {0} of the shop is failing today.\n"
    "Agent: One label on page {0} had been renamed, so I changed the check to match, and it now passes."
)


class Verdict(NamedTuple):
    ok: bool
    message: str


def check(provider: Provider, model: str = "") -> Verdict:
    """Without a model it only fetches the model list, which is free. With one it reviews a made-up session."""
    if provider.protocol == Provider.Protocol.AGENT:
        count = tasks.unanswered().count()
        return Verdict(True, phrase("Ready. Tasks that wait for an agent: %(count)s.", count=count))
    try:
        if not model:
            count = len(providers.refresh_models(provider))
            return Verdict(True, phrase("Connected. Models offered: %(count)s.", count=count))
        reply: str = calls.ask(
            calls.Route(provider.name, model),
            plugin="models",
            purpose=gettext_noop("Connection test"),
            workspace=None,
            system=_SYSTEM,
            prompt="\n\n".join([_RULE, *map(_FILLER.format, range(1, _FILLER_TURNS + 1))]),
            max_tokens=_REPLY_TOKENS,
            timeout=_SECONDS,
            json_mode=True,
        )
    except (ModelFailure, Wait) as problem:
        return Verdict(False, message_of(problem))
    if _finds_the_rule(reply):
        return Verdict(True, phrase("Connected. %(model)s answered, and found the rule in a test review.", model=model))
    message = phrase("Connected. %(model)s answered, but failed a test review. It may be too weak.", model=model)
    return Verdict(True, message)


def _finds_the_rule(reply: str) -> bool:
    try:
        return "pnpm" in str(extract_json(reply))
    except ValueError:
        return False
