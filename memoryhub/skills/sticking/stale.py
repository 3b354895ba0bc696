"""Lessons that name a file or script which has gone. Only a linked workspace's checkout can be looked at."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.phrases import phrase
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.skills.sticking.models import Upkeep
from memoryhub.skills.sticking.names import Name, names_in
from memoryhub.workspaces.models import Workspace


def note_present(lessons: Iterable[Lesson]) -> None:
    """What was never there has not gone: a lesson may well forbid a file, or ask for one."""
    for lesson in filter(_can_be_checked, lessons):
        upkeep = getattr(lesson, "upkeep", None)
        seen = set(upkeep.seen if upkeep else ())
        names = (name for name in names_in(lesson.text) if name.digest not in seen)
        if new := {name.digest for name in names if _is_there(lesson.workspace, name)}:
            Upkeep.objects.update_or_create(lesson_id=lesson.pk, defaults={"seen": sorted(seen | new)})


def gone(lesson: Lesson) -> list[Name]:
    if not _can_be_checked(lesson):
        return []
    upkeep, workspace = getattr(lesson, "upkeep", None) or Upkeep(), lesson.workspace
    return [
        name
        for name in names_in(lesson.text)
        if name.digest not in upkeep.excused
        if name.digest in upkeep.seen or (name.is_needed and _is_there(workspace, Name("", name.path.split("/")[0])))
        if _is_there(workspace, name) is False
    ]


def warning(name: str) -> str:
    return phrase("Stale: %(name)s is no longer in the checkout.", name=name)


def _can_be_checked(lesson: Lesson) -> bool:
    return lesson.state == LessonState.APPROVED and not lesson.user_id and lesson.workspace.is_linked


def _is_there(workspace: Workspace, name: Name) -> bool | None:
    """None if it cannot be told, as when the whole folder is away."""
    with suppress(Refusal, OSError, ValueError, AttributeError, TypeError, RecursionError):
        if not name.script:
            return os.path.lexists(workspace.path(name.path))
        files = [workspace.path(each) for each in (name.path.lower(), name.path.capitalize())]
        text = next((storage.read(file).text for file in files if file.is_file()), "")
        if name.path.endswith(".json"):
            return name.script in json.loads(text or "{}").get("scripts", {})
        return bool(re.search(rf"^@?(?:[\w.-]+ +)*{re.escape(name.script)}(?: [^:\n]*)?:(?!=)", text, re.MULTILINE))
    return None
