"""Turns, shortened for the model. What people typed comes first; the agent's work gets the room that is left."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memoryhub.skills.transcript import Call, Exchange
from memoryhub.text.cleaning import estimate_tokens, one_line
from memoryhub.text.sentences import own_lines

_TOKENS_A_MESSAGE = 190
_LEAST_TOKENS = 900  # the instructions cost nearly as much, so a review of a few turns may as well see them well
_INPUT_TOKENS = 40
_COMMAND_TOKENS = 70  # a procedure needs its commands whole
_ERROR = re.compile(r"error|fail|fatal|denied|not found|no such|cannot|unable|refused|错误|失败|无法", re.IGNORECASE)
_FRAME = re.compile(r'\s*(?:at |File "|\[?exit code)', re.IGNORECASE)
_ONLY_LOOKS = re.compile(
    r"(?:ls|dir|cat|type|head|tail|grep|rg|find|sed|echo|wc|pwd|which|sleep|git (?:status|diff|log|show)|Get-\w+)\b"
)
_CHANGES_FOLDER = re.compile(r"^cd [^&;\n]+(?:&&|;|\n)\s*")


@dataclass(frozen=True)
class _Detail:
    message: int  # tokens
    answer: int  # tokens
    calls: int


_RICH, _USUAL, _SPARE = (_Detail(1500, 300, 12), _Detail(1000, 120, 6)), _Detail(700, 60, 4), _Detail(300, 30, 2)

_Run = tuple[str, bool]  # a call's input, and whether it worked


def shortened(exchanges: Sequence[Exchange], room: int) -> list[dict[str, Any]]:
    """Each turn, numbered from 1, in the most detail that the review has room for."""
    thrift = max(_LEAST_TOKENS, _TOKENS_A_MESSAGE * sum(len(exchange.messages) for exchange in exchanges))
    for detail in (*_RICH, _USUAL, _SPARE):
        shown: set[_Run] = set()
        turns = [_turn(number, exchange, detail, shown) for number, exchange in enumerate(exchanges, 1)]
        if estimate_tokens(dump(turns)) <= (min(thrift, room) if detail in _RICH else room):
            break
    return turns


def usual_tokens(exchange: Exchange) -> int:
    """The most that it takes in the usual detail. It needs no outputs, which are slow to fetch."""
    turn = _turn(99, exchange, _USUAL, set())
    return estimate_tokens(dump(turn)) + 1 + _INPUT_TOKENS * sum("failed" in call for call in turn.get("calls", ()))


def dump(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def clip(text: str, tokens: int) -> str:
    """Both ends of a text: people write before and after what they paste, and agents conclude at the end."""
    size = estimate_tokens(text)
    if size <= tokens:
        return text
    half = len(text) * tokens // size // 2
    return f"{text[:half]} […] {text[len(text) - half :]}"


def _turn(number: int, exchange: Exchange, detail: _Detail, shown: set[_Run]) -> dict[str, Any]:
    messages = "\n\n".join(_typed(message, detail.message) for message in exchange.messages)
    runs = _telling(exchange.calls, detail.calls, shown)
    shown |= runs.keys()
    parts = {
        "user": clip(messages, 2 * detail.message),
        "calls": [
            {"ok": text} if worked else {"failed": text, "error": _error_line(call.output)}
            for (text, worked), call in runs.items()
        ],
        "agent": clip(one_line(exchange.answer), detail.answer),
    }
    return {"turn": number} | {name: part for name, part in parts.items() if part}


def _typed(message: str, tokens: int) -> str:
    """Of a message that is too long, pasted code and logs go first."""
    if estimate_tokens(message) > tokens:
        message = "\n".join(line.text for line in own_lines(message)) or message
    return clip(message, tokens)


def _telling(calls: Sequence[Call], most: int, shown: set[_Run]) -> dict[_Run, Call]:
    """The calls around the last command that failed, which show how it was mended. If none did, a few of the last."""
    runs = {(_input(call), bool(call.worked)): call for call in calls if _teaches(call)}
    failed = [place for place, call in enumerate(runs.values()) if call.command and not call.worked]
    centre, most = (failed[-1] + 0.25, most) if failed else (len(runs), most // 2)
    new = [(place, run) for place, run in enumerate(runs) if run not in shown or (failed and run[1])]
    nearest = sorted(new, key=lambda each: (not runs[each[1]].command, abs(each[0] - centre)))[:most]
    return {run: runs[run] for _, run in sorted(nearest)}


def _teaches(call: Call) -> bool:
    """Reads, edits and searches that went well say nothing about how the project is run."""
    return call.worked is False or bool(call.worked and call.command and not _ONLY_LOOKS.match(_input(call)))


def _input(call: Call) -> str:
    command = _CHANGES_FOLDER.sub("", call.command.strip())
    return clip(
        one_line(command or f"{call.tool} {call.arguments}"), _COMMAND_TOKENS if command else _INPUT_TOKENS // 2
    )


def _error_line(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()] or [""]
    said = [line for line in lines if not _FRAME.match(line)] or lines
    return clip(one_line(next(filter(_ERROR.search, reversed(said)), said[-1])), _INPUT_TOKENS)
