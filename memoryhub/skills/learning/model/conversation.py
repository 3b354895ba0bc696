"""Turns, shortened for the model. What people typed comes first; the agent's work gets the room that is left."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memoryhub.skills.transcript import Call, Exchange
from memoryhub.text.cleaning import estimate_tokens, one_line

_TOKENS_A_MESSAGE = 190
_LEAST_TOKENS = 900  # the instructions cost nearly as much, so a review of a few turns may as well see them well
_INPUT_TOKENS = 40
_ERROR = re.compile(r"error|fail|fatal|denied|not found|no such|cannot|unable|refused|错误|失败|无法", re.IGNORECASE)
_ONLY_LOOKS = re.compile(
    r"(?:ls|dir|cat|type|head|tail|grep|rg|find|sed|echo|wc|pwd|which|sleep|git (?:status|diff|log|show)|Get-\w+)\b"
)
_CHANGES_FOLDER = re.compile(r"^cd [^&;\n]+(?:&&|;|\n)\s*")


@dataclass(frozen=True)
class _Detail:
    message: int  # tokens
    answer: int  # tokens
    calls: int


_DETAILS = (
    _Detail(1500, 300, 12),
    _Detail(600, 120, 6),
    _Detail(450, 60, 3),
    _Detail(350, 45, 2),
    _Detail(300, 30, 1),
)


def shortened(exchanges: Sequence[Exchange], room: int) -> list[dict[str, Any]]:
    """Each turn, numbered from 1, in the most detail that the review has room for."""
    messages = sum(len(exchange.messages) for exchange in exchanges)
    room = min(max(_LEAST_TOKENS, _TOKENS_A_MESSAGE * messages), room)
    for detail in _DETAILS:
        shown: set[tuple[str, bool | None]] = set()
        turns = [_turn(number, exchange, detail, shown) for number, exchange in enumerate(exchanges, 1)]
        if estimate_tokens(dump(turns)) <= room:
            break
    return turns


def least_tokens(exchange: Exchange) -> int:
    return estimate_tokens(dump(_turn(1, exchange, _DETAILS[-2], set())))


def dump(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def clip(text: str, tokens: int) -> str:
    """Both ends of a text: people write before and after what they paste, and agents conclude at the end."""
    size = estimate_tokens(text)
    if size <= tokens:
        return text
    half = len(text) * tokens // size // 2
    return f"{text[:half]} […] {text[len(text) - half :]}"


def _turn(number: int, exchange: Exchange, detail: _Detail, shown: set[tuple[str, bool | None]]) -> dict[str, Any]:
    messages = "\n\n".join(clip(message, detail.message) for message in exchange.messages)
    new = {key: call for call in exchange.calls if _teaches(call) and (key := (_input(call), call.worked)) not in shown}
    # A failure and what worked after it are the last things that a turn does about it.
    kept = set(sorted(new, key=lambda key: key[1] is False and bool(new[key].command))[-detail.calls :])
    shown |= kept
    calls = [
        {"ok": key[0]} if call.worked else {"failed": key[0], "error": _error_line(call.output)}
        for key, call in new.items()
        if key in kept
    ]
    parts = {
        "user": clip(messages, 2 * detail.message),
        "calls": calls,
        "agent": clip(one_line(exchange.answer), detail.answer),
    }
    return {"turn": number} | {name: part for name, part in parts.items() if part}


def _teaches(call: Call) -> bool:
    """Reads, edits and searches that went well say nothing about how the project is run."""
    return call.worked is False or bool(call.worked and call.command and not _ONLY_LOOKS.match(_input(call)))


def _input(call: Call) -> str:
    command = _CHANGES_FOLDER.sub("", call.command.strip())
    return clip(one_line(command or f"{call.tool} {call.arguments}"), _INPUT_TOKENS // (1 if command else 2))


def _error_line(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()] or [""]
    return clip(one_line(next(filter(_ERROR.search, reversed(lines)), lines[0])), _INPUT_TOKENS)
