"""Finding, in a session's calls, what came between an error and the same command working. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memoryhub.knowledge.fixes.calls import Call, file_name
from memoryhub.knowledge.fixes.errors import Error

_REACH = 40  # calls that change something, from the error to the success
_STEPS = 6  # commands and edited files. With more, nobody can tell which of them helped
_CHECKS = re.compile(
    r"(?:curl|wget|invoke-\w+|pytest|jest|vitest|tsc|mypy|eslint|gh \w+ (?:view|list|checks)|python -c|node -e)\b"
    r"|(?!.*\b(?:install|add|--fix)\b)(?:\S+ ){1,3}?(?:test|pytest|lint|typecheck|type-check|check|vet|verify|tsc)\b"
)
_RECORDS = re.compile(r"git (?:add|commit|push)\b")
_PROSE = re.compile(r"\.(?:md|mdx|mdc|rst)$", re.IGNORECASE)


@dataclass(frozen=True)
class Episode:
    failed: Call
    error: Error
    fix: Sequence[Call] = ()  # the steps, then the call that worked; empty if nothing is known to have helped


def episodes(calls: Sequence[Call]) -> Iterator[Episode]:
    """One for each command that failed and said why."""
    acting = [call for call in calls if call.acts]
    for index, call in enumerate(acting):
        if call.work and call.failed and call.error:
            yield Episode(call, call.error, _fix(call, call.error, acting[index + 1 : index + 1 + _REACH]))


def _fix(failed: Call, error: Error, later: Sequence[Call]) -> list[Call]:
    steps: list[Call] = []
    is_past = False
    for call in later:
        if call.output is None and not call.files:
            continue
        if not call.retries(failed):
            if not (is_past or call.failed) and _may_help(call, failed, error):
                steps.append(call)
        elif call.error and call.error.signature == error.signature:
            return []  # it is still there, and that call has an episode of its own
        elif call.failed:
            # Another error is progress after a command. After an edit, it may be the edit's own.
            is_past = bool(call.error) and any(not step.files for step in steps)
        elif call.drops_the_cause(failed):
            return [call]
        else:
            distinct = list({tuple(step.files) or step.command: step for step in steps}.values())
            is_explained = distinct or call.substance != failed.substance  # or else it was chance
            return [*distinct, call] if is_explained and len(distinct) <= _STEPS else []
    return []


def _may_help(call: Call, failed: Call, error: Error) -> bool:
    if call.files:
        return any(not _PROSE.search(path) or file_name(path) in (failed.output or "") for path in call.files)
    is_about_git = failed.work[0][0] in ("git", "gh") or "commit" in error.line.lower()
    lines = [" ".join(words) for words in call.work]
    return not lines or not all(_CHECKS.match(line) or (_RECORDS.match(line) and not is_about_git) for line in lines)
