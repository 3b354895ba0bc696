"""What differs between providers. Model names come from each provider's own list."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

_LOW_EFFORT: Mapping[str, Mapping[str, Any]] = {
    "openai": {"reasoning_effort": "low"},
    "anthropic": {"output_config": {"effort": "low"}},
}


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    protocol: str
    base_url: str
    other_url: str = ""  # where it may be found too
    thinkers: tuple[str, ...] = ()  # parts of the names of models that think whatever they are told; "" for all
    no_thinking: Mapping[str, Any] | None = field(default=None, hash=False)  # what stops the others thinking
    limit_name: str = "max_tokens"
    json_format: Mapping[str, Any] = field(default_factory=lambda: {"type": "json_object"}, hash=False)
    calls_at_once: int | None = None
    context_tokens: int | None = None  # its default, which the form suggests
    drops_prompt_start: bool = False  # of a prompt that is too long, without saying so

    def thinks(self, model: str) -> bool:
        return any(part in model for part in self.thinkers)

    def thinking_options(self, protocol: str, model: str) -> Mapping[str, Any]:
        """Thinking counts against the reply's limit, and can use it all up before the answer begins."""
        return _LOW_EFFORT[protocol] if self.no_thinking is None or self.thinks(model) else self.no_thinking


OTHER = Preset("other", "", "openai", "")
PRESETS = [
    Preset(
        "deepseek", "DeepSeek", "openai", "https://api.deepseek.com", no_thinking={"thinking": {"type": "disabled"}}
    ),
    Preset(
        "openai", "OpenAI", "openai", "https://api.openai.com/v1", thinkers=("",), limit_name="max_completion_tokens"
    ),
    Preset("anthropic", "Anthropic", "anthropic", "https://api.anthropic.com", thinkers=("",)),
    Preset(
        "ollama",
        "Ollama",
        "openai",
        "http://127.0.0.1:11434/v1",
        thinkers=("gpt-oss",),
        no_thinking={"reasoning_effort": "none"},
        calls_at_once=1,
        context_tokens=4096,
        drops_prompt_start=True,
    ),
    Preset(
        "llama-cpp",
        "llama.cpp",
        "openai",
        "http://127.0.0.1:8080/v1",
        "http://127.0.0.1:9931/v1",
        thinkers=("gpt-oss",),
        no_thinking={"chat_template_kwargs": {"enable_thinking": False}},
        json_format={"type": "json_object", "schema": {"type": "object"}},  # without a schema it enforces nothing
        calls_at_once=1,
    ),
]
BY_NAME = {preset.name: preset for preset in (*PRESETS, OTHER)}


def preset_for(chosen: str, name: str, base_url: str) -> Preset:
    """For a provider saved without one, that which has its address, else its name."""
    host = urlsplit(base_url).netloc.lower().replace("localhost", "127.0.0.1")
    at_address = (each for each in PRESETS if host in {urlsplit(url).netloc for url in (each.base_url, each.other_url)})
    return BY_NAME.get(chosen) or (host and next(at_address, None)) or BY_NAME.get(name.lower(), OTHER)
