"""The two wire formats: what to send, and how to read the answer. Pure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .failures import Usage
from .presets import OTHER, Preset

# "error" fields that mean no credit or a spending limit. Anthropic sends them as a 400 or 429, and OpenAI as a 429.
NO_CREDIT = re.compile(rb"insufficient_quota|credit balance is too low|API usage limits|spend_limit_reached")
_THINKING = ("thinking", "reasoning_effort", "output_config", "chat_template_kwargs")
_OPTIONAL = {
    ("response_format",): re.compile("response_format"),
    _THINKING: re.compile("thinking|reasoning|effort|output_config|chat_template_kwargs", re.IGNORECASE),
}


@dataclass(frozen=True)
class Endpoint:
    protocol: str  # a key of PROTOCOLS
    base_url: str
    api_key: str = field(default="", repr=False)
    preset: Preset = OTHER
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


class Question(NamedTuple):
    model: str
    system: str
    prompt: str
    max_tokens: int
    json_mode: bool = False


class Answer(NamedTuple):
    text: str
    usage: Usage | None
    ending: str  # the provider's word for why it stopped
    thought: bool

    @property
    def is_whole(self) -> bool:
        return self.ending in ("stop", "end_turn", "stop_sequence", "eos", "eos_token")

    @property
    def is_cut(self) -> bool:
        return self.ending in ("length", "max_tokens", "model_context_window_exceeded")

    @property
    def is_declined(self) -> bool:
        return self.ending in ("refusal", "content_filter")


class OpenAIChat:
    chat_path = "chat/completions"
    models_path = "models"

    def url(self, endpoint: Endpoint, path: str) -> str:
        return f"{endpoint.base_url.rstrip('/').removesuffix('/chat/completions')}/{path}"

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        return {"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}

    def body(self, endpoint: Endpoint, question: Question) -> dict[str, Any]:
        messages = [{"role": "system", "content": question.system}] if question.system else []
        return {
            "model": question.model,
            "messages": [*messages, {"role": "user", "content": question.prompt}],
            endpoint.preset.limit_name: question.max_tokens,
            **({"response_format": endpoint.preset.json_format} if question.json_mode else {}),
            **endpoint.preset.thinking_options("openai", question.model),
        }

    def read(self, reply: Any) -> Answer:
        choice, counts = reply["choices"][0], reply.get("usage") or {}
        message, details = choice["message"], counts.get("completion_tokens_details") or {}
        content = message.get("content") or ""
        text = content if isinstance(content, str) else _text_blocks(content)
        thinking = (message.get("reasoning_content"), message.get("reasoning"), details.get("reasoning_tokens"))
        return Answer(
            text=text,
            usage=usage_of(counts.get("prompt_tokens"), counts.get("completion_tokens")),
            ending="refusal" if message.get("refusal") else str(choice.get("finish_reason", "stop")),
            thought=any(thinking) or text.lstrip().startswith("<think"),
        )


class AnthropicMessages:
    chat_path = "messages"
    models_path = "models?limit=1000"

    def url(self, endpoint: Endpoint, path: str) -> str:
        return f"{endpoint.base_url.rstrip('/').removesuffix('/messages').removesuffix('/v1')}/v1/{path}"

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": endpoint.api_key} if endpoint.api_key else {})}

    def body(self, endpoint: Endpoint, question: Question) -> dict[str, Any]:
        return {
            "model": question.model,
            "max_tokens": question.max_tokens,
            "messages": [{"role": "user", "content": question.prompt}],
            **({"system": question.system} if question.system else {}),
            **endpoint.preset.thinking_options("anthropic", question.model),
        }

    def read(self, reply: Any) -> Answer:
        counts = reply.get("usage") or {}
        inputs = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return Answer(
            text=_text_blocks(reply["content"]),
            usage=usage_of(sum(counts.get(name) or 0 for name in inputs), counts.get("output_tokens")),
            ending=str(reply.get("stop_reason", "end_turn")),
            thought=any(block.get("type") in ("thinking", "redacted_thinking") for block in reply["content"]),
        )


PROTOCOLS: dict[str, OpenAIChat | AnthropicMessages] = {"openai": OpenAIChat(), "anthropic": AnthropicMessages()}


def adapted(body: dict[str, Any], complaint: str) -> dict[str, Any] | None:
    """The request without the optional part that this model or server turned down."""
    if "max_tokens" in body and "max_completion_tokens" in complaint:
        return {key.replace("max_tokens", "max_completion_tokens"): value for key, value in body.items()}
    unwanted = {key for keys, named in _OPTIONAL.items() if named.search(complaint) for key in keys}
    return {key: body[key] for key in body if key not in unwanted} if unwanted & set(body) else None


def usage_of(input_tokens: Any, output_tokens: Any) -> Usage | None:
    """None unless the counts are believable; a provider that reports nothing must not get past the cap."""
    counts = (input_tokens, output_tokens)
    return Usage(*counts) if all(type(n) is int and 0 <= n < 10**9 for n in counts) and input_tokens else None


def _text_blocks(blocks: list[dict[str, Any]]) -> str:
    return "".join(block["text"] for block in blocks if block.get("type") == "text")
