"""The one way that plugins call a model: routed, redacted, metered and capped. Never call it in a transaction."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import ValidationError

from memoryhub import limits
from memoryhub.config import store
from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Refusal
from memoryhub.jobs.kinds import Wait
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import estimate_tokens, one_line, storable
from memoryhub.validation import InvalidFields, problems_of
from memoryhub.workspaces.models import Workspace

from . import client, fitting, meter, providers, replies
from .agent import tasks
from .failures import Cause, ModelFailure, Usage
from .models import Call, Provider
from .protocols import Answer, Question
from .schema import ModelSettings

T = TypeVar("T")

_LONGEST_TOKEN = 8  # characters, on average over a reply

_REMEMBERED = timedelta(days=7)
_FRAME = 100  # tokens, for the headings and tags around the material
_AGENT_ROOM = 9000  # hosts cut a tool's result at 10,000 tokens or more


@dataclass(frozen=True)
class Route:
    provider: str
    model: str

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"


def find_route(provider: str | None = "", model: str | None = "") -> Route | None:
    """The route named, or with both blank the site's default. None if nobody has chosen one."""
    if not provider and not model:
        site = store.load(ModelSettings)
        provider, model = site.provider, site.model
    return Route(provider, model) if provider and model else None


def ask(
    route: Route,
    *,
    plugin: str,
    purpose: str,
    workspace: Workspace | None,
    system: str,
    prompt: str,
    max_tokens: int,
    timeout: float,
    parse: Callable[[str], T] = str,  # type: ignore[assignment]
    json_mode: bool = False,
    on_usage: Callable[[Usage], None] | None = None,
    key: str = "",
    user: User | None = None,
    whole: bool = False,
) -> T:
    """The model's reply, through `parse`, which raises ValueError or a Refusal for a reply it cannot use.

    Raises Wait if the cap or a missing provider keeps the call from being made, and ModelFailure if it fails.
    `purpose` is a short label marked with gettext_noop, and `timeout` is in seconds. `json_mode` asks the provider for
    a JSON object, where it can; the prompt must then say "JSON". `on_usage` learns the cost, of a failed call too.
    A prompt too long for the provider's context loses its middle, or with `whole` is refused.

    On an agent route it raises Wait until an agent has replied, and the job runs again to get the reply. That belongs
    to the same prompt or, if the prompt may change meanwhile, to the same `key`, which names the material. A question
    without a workspace goes to the agents of `user`.
    """
    redact, provider = redactor_for(workspace), _provider_of(route)
    question = Question(route.model, redact(system), redact(prompt), max_tokens, json_mode)

    def new_call(asked: Question) -> Call:
        return _new_call(route, plugin, purpose, workspace, Usage(fitting.tokens_in(asked), asked.max_tokens))

    def read(reply: str) -> T:
        if not (text := replies.without_thinking(reply)):
            raise ModelFailure(phrase("The model's reply was blank."), Cause.BLANK)
        if len(text) > max(limits.REPLY_CHARS, _LONGEST_TOKEN * max_tokens):
            raise ModelFailure(phrase("The model's reply is far longer than its limit allows."), Cause.INVALID)
        try:
            return parse(replies.redact_reply(text, redact))
        except (ValueError, Refusal) as error:
            cause = InvalidFields(problems_of(error.errors())) if isinstance(error, ValidationError) else error
            raise ModelFailure(
                phrase("The model's reply cannot be used. %(cause)s", cause=cause), Cause.INVALID
            ) from None

    if provider.protocol == Provider.Protocol.AGENT:
        return tasks.answer(question, new_call(question), key, user.pk if user else None, read)
    digest = hashlib.sha256(repr((question, provider.name, provider.updated_at)).encode()).hexdigest()
    while True:
        thinks = provider.preset.thinks(route.model) or _recent(route).filter(thought=True).exists()
        sent = _sized(question, provider, thinks, _recent(route).filter(question=digest), whole)
        call = new_call(sent)
        call.question, call.shortened = digest, sent.prompt != question.prompt
        try:
            with _metered(call, timeout, on_usage, provider.call_limit) as attempt:
                answer = client.complete(providers.endpoint_of(provider), sent, timeout)
                attempt.used(answer.usage, estimate_tokens(answer.text))
                call.thought = answer.thought or (answer.is_cut and not answer.text.strip())
                return read(_whole_text(answer, sent, provider))
        except ModelFailure as failure:
            if failure.cause != Cause.CUT or thinks or not call.thought:  # else it has just turned out to think
                raise


def embed(
    route: Route, *, plugin: str, purpose: str, workspace: Workspace | None, texts: Sequence[str], timeout: float
) -> list[list[float]]:
    """A vector for each text, in order. Raises as `ask` does."""
    if not texts:
        return []
    provider, redacted = _provider_of(route), list(map(redactor_for(workspace), texts))
    most = Usage(sum(map(estimate_tokens, redacted)), 0)
    with _metered(_new_call(route, plugin, purpose, workspace, most), timeout, None) as attempt:
        vectors, usage = client.embed(providers.endpoint_of(provider), route.model, redacted, timeout)
        attempt.used(usage, 0)
        return vectors


def prompt_room(route: Route, max_tokens: int) -> int | None:
    """The tokens that instructions and prompt together should stay within. None if that is not known."""
    provider = Provider.objects.filter(name=route.provider).first() or Provider()
    if provider.context_tokens:
        return fitting.room(provider.context_tokens, max_tokens)
    return _AGENT_ROOM if provider.protocol == Provider.Protocol.AGENT else None


def chars_that_fit(route: Route | None, system: str, max_tokens: int, wanted: int) -> int:
    """`wanted`, or fewer if a prompt of that length might not fit. A character can take a whole token."""
    room = prompt_room(route, max_tokens) if route else None
    return wanted if room is None else min(wanted, max(room - estimate_tokens(system) - _FRAME, _FRAME))


def _recent(route: Route) -> QuerySet[Call]:
    return Call.objects.filter(day__gte=timezone.localdate() - _REMEMBERED, provider=route.provider, model=route.model)


def _sized(question: Question, provider: Provider, thinks: bool, earlier: QuerySet[Call], whole: bool) -> Question:
    """With room for thinking, and within the context. A call that was cut is made once more, with a higher limit."""
    lost = list(earlier.filter(outcome__in=[Cause.CUT, Cause.OVERFLOW]).order_by("pk"))
    question = question._replace(max_tokens=(question.max_tokens + fitting.THINKING_TOKENS * thinks) << len(lost))
    sent = fitting.fitted(question, provider.context_tokens) if provider.context_tokens else question
    if sent.prompt != question.prompt and (whole or not sent.prompt):
        raise ModelFailure(phrase("This work does not fit the provider's context size."), Cause.OVERFLOW)
    if lost and (len(lost) > 1 or lost[0].outcome == Cause.OVERFLOW or sent.max_tokens < question.max_tokens / 2):
        message = phrase("%(cause)s Until then, this call is not made again.", cause=lost[-1].error)
        raise ModelFailure(message, Cause(lost[-1].outcome))
    return sent


def _provider_of(route: Route) -> Provider:
    if provider := Provider.objects.filter(name=route.provider).first():
        return provider
    raise Wait(
        phrase("There is no provider named “%(name)s”. Add it under Models, or choose another.", name=route.provider)
    )


def _new_call(route: Route, plugin: str, purpose: str, workspace: Workspace | None, most: Usage) -> Call:
    call = Call(
        workspace=workspace, plugin=plugin, purpose=purpose[:100], provider=route.provider, model=route.model[:200]
    )
    call.input_tokens, call.output_tokens = most
    return call


@dataclass
class _Attempt:
    call: Call
    usage: Usage | None = None

    def used(self, reported: Usage | None, estimated_output: int) -> None:
        self.usage = reported or Usage(self.call.input_tokens, estimated_output)
        self.call.estimated = reported is None


@contextmanager
def _metered(
    call: Call, timeout: float, on_usage: Callable[[Usage], None] | None, at_once: int | None = None
) -> Iterator[_Attempt]:
    meter.reserve(call, timeout, at_once)
    attempt, failure = _Attempt(call), None
    try:
        yield attempt
    except Exception as error:
        failure = error if isinstance(error, ModelFailure) else ModelFailure(type(error).__name__, Cause.INVALID)
        raise
    finally:
        if attempt.usage is None:
            # A provider that took the request may bill it although we never saw the answer.
            call.estimated = failure is None or failure.cause not in (Cause.REJECTED, Cause.UNREACHABLE)
            attempt.usage = Usage(call.input_tokens if call.estimated else 0, 0)
        is_wanted = meter.settle(call, attempt.usage, failure)
        if on_usage:
            on_usage(attempt.usage)
    if not is_wanted:
        raise Wait(phrase("Something was forgotten during this call, so its reply was dropped."), timezone.now())


def _whole_text(answer: Answer, sent: Question, provider: Provider) -> str:
    if answer.usage and fitting.was_truncated(sent, answer.usage.input, provider.preset):
        message = phrase(
            "The model read only %(read)s of about %(sent)s tokens. Give the provider its context size, or raise that.",
            read=answer.usage.input,
            sent=fitting.tokens_in(sent),
        )
        raise ModelFailure(message, Cause.OVERFLOW)
    if answer.is_declined:
        raise ModelFailure(phrase("The model declined to answer."), Cause.INVALID)
    if answer.is_cut:
        raise ModelFailure(
            phrase("The reply was cut off at the limit of %(limit)s tokens. Raise the limit.", limit=sent.max_tokens),
            Cause.CUT,
        )
    if not answer.is_whole:
        ending = one_line(storable(answer.ending), 40)
        raise ModelFailure(phrase("The provider broke off its reply (%(ending)s).", ending=ending), Cause.BROKEN)
    return answer.text
