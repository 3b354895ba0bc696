"""What hosts are given to decide by, and what they report back."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from django.db.models import Q
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field

from memoryhub import limits
from memoryhub.accounts.callers import Caller
from memoryhub.config.redaction import redactor_for
from memoryhub.database import write_transaction
from memoryhub.journal.appending import session_digest
from memoryhub.journal.learning import GUARD_MARK
from memoryhub.journal.models import Tombstone
from memoryhub.offers import ContextRequest, Contribution
from memoryhub.skills.guards.models import Firing, Guard, Mode
from memoryhub.skills.lessons import reading
from memoryhub.skills.models import Lesson, Lessons
from memoryhub.text.cleaning import cut_middle, storable
from memoryhub.web.routes import Id
from memoryhub.workspaces.models import Workspace

_LESSON_CHARS = 2000
_CALL_CHARS = 1000
_REASONS = {
    Mode.BLOCK.value: "This call was not run, because the user has this rule:\n{text}\n"
    "Go on in a way that follows the rule, and do not get round the guard. If that cannot be done, ask the user.",
    Mode.REMIND.value: "The user has a rule about calls like this one:\n{text}\nCheck that you are following it.",
}


class Report(BaseModel):
    id: str = Field(min_length=1, max_length=200, description="Unique, so that sending it again changes nothing.")
    lesson: Id
    mode: Literal["remind", "block"]
    tool: str = ""
    call: str = Field(default="", description="The command or file that matched.")
    time: AwareDatetime | None = None


def context(request: ContextRequest) -> Contribution:
    """The files say which lessons are in force, so deleting one by hand ends its guard too."""
    lessons = _lessons(request.caller, request.workspace)
    guards = Guard.objects.on().filter(lesson__in=lessons).in_bulk()
    in_force = reading.in_force(request.caller, request.workspace, with_twins=True) if guards else []
    listed = [_for_hosts(guards[lesson.pk], lesson) for lesson in in_force if lesson.pk in guards]
    return Contribution(fields={"guards": sorted(listed, key=lambda guard: guard["lesson"])})


def record(caller: Caller, workspace: Workspace, session: str, reports: Sequence[Report]) -> int:
    """How many were new. A host cannot know that a lesson or session has gone, so that is no error."""
    redact, now, session = redactor_for(workspace), timezone.now(), storable(session)
    pauses = list(workspace.pauses.all())

    def is_paused(time: datetime) -> bool:
        return any(each.ended_at is None or each.started_at <= time < each.ended_at for each in pauses)

    firings = {
        (report.lesson, key): Firing(
            lesson_id=report.lesson,
            workspace=workspace,
            key=key,
            session=session,
            mode=report.mode,
            tool=redact(report.tool[:_CALL_CHARS])[:200],
            call="" if is_paused(time) else cut_middle(redact(report.call[: limits.TOOL_TEXT_CHARS]), _CALL_CHARS),
            time=time,
        )
        for report in reports
        for key in [hashlib.sha256(storable(report.id).encode()).hexdigest()]
        for time in [report.time if report.time and report.time.year > 2000 and report.time < now else now]
    }
    with write_transaction():
        if Tombstone.objects.filter(workspace=workspace, digest=session_digest(session)).exists():
            return 0
        named = _lessons(caller, workspace).filter(pk__in={report.lesson for report in reports})
        lessons = set(named.values_list("pk", flat=True))
        known = Firing.objects.filter(lesson__in=lessons, key__in=[key for _lesson, key in firings])
        seen = set(known.values_list("lesson", "key"))
        new = [firing for name, firing in firings.items() if firing.lesson_id in lessons and name not in seen]
        return len(Firing.objects.bulk_create(new, ignore_conflicts=True))


def _lessons(caller: Caller, workspace: Workspace) -> Lessons:
    return Lesson.objects.filter(Q(workspace=workspace.pk, user=None) | Q(user=caller.user))


def _for_hosts(guard: Guard, lesson: Lesson) -> dict[str, Any]:
    text = cut_middle(lesson.text, _LESSON_CHARS)
    return {
        "lesson": lesson.pk,
        "mode": guard.mode,
        "command": guard.command,
        "path": guard.path,
        "text": text,
        "reason": f"{GUARD_MARK} {_REASONS[guard.mode].format(text=text)}",
    }
