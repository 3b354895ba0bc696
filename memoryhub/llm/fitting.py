"""Fitting a question to a model's context, and noticing when it did not fit. Pure."""

import re

from memoryhub.text.cleaning import cut_middle, estimate_tokens

from .presets import Preset
from .protocols import Question

THINKING_TOKENS = 4096
_ESTIMATE_SHARE = 0.8  # code and markup take more tokens than the estimate says
_SMALLEST_CONTEXT = 2000
_REPEATS = re.compile(r"(.)\1{3,}")


def tokens_in(question: Question) -> int:
    return estimate_tokens(question.system) + estimate_tokens(question.prompt)


def room(context: int, max_tokens: int) -> int:
    """For instructions and prompt. The reply is left a third of a small context, whatever its limit."""
    return int((context - min(max_tokens, context // 3)) * _ESTIMATE_SHARE)


def fitted(question: Question, context: int) -> Question:
    """The instructions stay whole. The prompt loses its middle, or all if there is no room for it."""
    allowed, prompt = room(context, question.max_tokens) - estimate_tokens(question.system), question.prompt
    while prompt and (tokens := estimate_tokens(prompt)) > allowed:
        prompt = cut_middle(question.prompt, max(min(len(prompt) * allowed // tokens, len(prompt) * 49 // 50), 0))
    question = question._replace(prompt=prompt)
    left = context - int(tokens_in(question) / _ESTIMATE_SHARE)
    return question._replace(max_tokens=min(question.max_tokens, left))


def was_truncated(question: Question, reported: int, preset: Preset) -> bool:
    """Whether the provider read fewer tokens than any tokenizer would make of it.

    Counts are not always honest, so those of other providers must also look like a context size, or half of one.
    """
    text = _REPEATS.sub(r"\1", question.system + question.prompt)
    narrow = len(text.encode("ascii", "ignore"))
    fewest = narrow / 6 + (len(text) - narrow) * 0.4
    if preset.drops_prompt_start:
        return _SMALLEST_CONTEXT // 2 <= reported < fewest
    return _SMALLEST_CONTEXT <= reported < fewest and (reported + 8) % 1024 <= 16
