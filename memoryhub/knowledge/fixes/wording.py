"""A fix as an agent reads it. Pure."""

import os
import re
from collections.abc import Sequence

from memoryhub.knowledge.fixes.calls import Call
from memoryhub.text.calls.guards import within
from memoryhub.text.cleaning import one_line

_COMMAND_CHARS, _CHANGE_CHARS, _CONTEXT_CHARS = 200, 80, 20


def account(failed: Call, fix: Sequence[Call]) -> list[str]:
    """One line for the failure, each step and the success."""
    *steps, worked = fix
    lines = [f"Failed: {code(failed.command)}"]
    lines += [f"Edited: {_edit(step)}" if step.files else f"Ran: {code(step.command)}" for step in steps]
    is_same = worked.command == failed.command
    return [*lines, "Afterwards the same command worked." if is_same else f"Worked: {code(worked.command)}"]


def files_of(call: Call) -> str:
    return ", ".join(code(within(path, call.cwd, call.cwd) or path, _CHANGE_CHARS) for path in call.files[:3])


def _edit(call: Call) -> str:
    files, (old, new) = files_of(call), call.change
    same = max(len(os.path.commonprefix([old, new])) - _CONTEXT_CHARS, 0)  # noqa: RUF071
    start = max(old.rfind("\n", 0, same + _CONTEXT_CHARS) + 1, old.rfind(" ", 0, same) + 1)
    before, after = (code(text[start:], _CHANGE_CHARS) for text in (old, new))
    return f"{files}, from {before} to {after}" if old[start:].strip() and new[start:].strip() else files


def code(text: str, limit: int = _COMMAND_CHARS) -> str:
    """A Markdown code span that the text cannot end."""
    line = one_line(text, limit)
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"
