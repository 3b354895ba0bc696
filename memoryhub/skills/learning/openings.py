"""Text that an app or a template puts at the start of prompts. It recurs word for word, and is no one's lesson."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from os.path import commonprefix

from django.db.models.fields.json import KT
from django.db.models.functions import Left

from memoryhub.journal.models import Turn
from memoryhub.skills.lessons.filing import filing
from memoryhub.skills.lessons.tellings import Finding
from memoryhub.skills.models import LessonState
from memoryhub.text.cleaning import estimate_tokens
from memoryhub.text.sentences import SENTENCE_END
from memoryhub.workspaces.models import Workspace

_SESSIONS = 3  # in two, it is as likely a prompt that someone tried again
_LEAST_TOKENS = 25
_HEAD_CHARS = 25
_COMPARED = 50  # prompts that start alike
# Cursor sends this as the user's, often after a title, whenever a plan is accepted.
_CURSORS_PLAN = re.compile(
    r"Implement the plan as specified, it is attached for your reference\..{0,300}to-dos\.", re.S
)


def without_openings(workspace: Workspace, turns: Sequence[Turn]) -> tuple[dict[int, list[str]], set[str]]:
    """What people typed in each turn, by its key, and the openings that were cut off."""
    found = _openings(workspace, (message for turn in turns for message in turn.user_messages))
    typed = {
        turn.pk: [_CURSORS_PLAN.sub("", each.removeprefix(found.get(each, ""))).strip() for each in turn.user_messages]
        for turn in turns
    }
    return typed, set(found.values())


def withdraw_quotes(workspace: Workspace, openings: Collection[str]) -> None:
    """The first sessions with an opening gave no sign of what it was."""
    waiting = workspace.lessons.filter(state__in=[LessonState.PENDING, LessonState.MAYBE]) if openings else ()
    for lesson in [each for each in waiting if any(each.text in text for text in openings)]:
        said = lesson.sources.values_list("turn__user_messages", flat=True)
        if all(typed and any(message.startswith(tuple(openings)) for message in typed) for typed in said):
            with filing(workspace) as filer:
                filer.retire(lesson, Finding(""))


def _openings(workspace: Workspace, messages: Iterable[str]) -> dict[str, str]:
    long = {message for message in messages if estimate_tokens(message) >= _LEAST_TOKENS}
    if not long:
        return {}
    turns = Turn.objects.filter(workspace=workspace).annotate(head=Left(KT("user_messages__0"), _HEAD_CHARS))
    alike: dict[str, list[tuple[int, str]]] = defaultdict(list)
    rows = turns.filter(head__in={message[:_HEAD_CHARS] for message in long}).order_by("-pk")
    for head, session, typed in rows.values_list("head", "session", "user_messages").iterator():
        if len(alike[head]) < _COMPARED:
            alike[head].append((session, typed[0]))
    return {message: found for message in long if (found := opening(message, alike[message[:_HEAD_CHARS]]))}


def opening(message: str, prompts: Iterable[tuple[int, str]]) -> str:
    """The whole sentences and lines with which `message` and other sessions' prompts start, if they are many."""
    shared: dict[int, int] = defaultdict(int)
    for session, other in prompts:
        shared[session] = max(shared[session], len(commonprefix([message, other])))  # noqa: RUF071
    if len(shared) < _SESSIONS:
        return ""
    size = sorted(shared.values())[-_SESSIONS]
    ends = [match.end() for match in SENTENCE_END.finditer(message[: size + 1]) if match.end() <= size]
    line_end = message.rfind("\n", 0, size + 1)
    text = message if size == len(message) else message[: max(0, line_end, *ends)]
    # One sentence, however long, is what a person would say again.
    is_block = line_end > 0 or any(end < len(text.rstrip()) for end in ends)
    return text if is_block and estimate_tokens(text) >= _LEAST_TOKENS else ""
