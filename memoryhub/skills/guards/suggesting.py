"""The guard to offer for a lesson. An offer is never in force: a person has to switch it on."""

from contextlib import suppress

from memoryhub.errors import Refusal
from memoryhub.skills.guards import patterns, wording
from memoryhub.skills.guards.models import Guard, Mode
from memoryhub.skills.guards.patterns import Pattern
from memoryhub.skills.guards.wording import Suggestion
from memoryhub.skills.lessons import checks
from memoryhub.skills.models import Lesson


def for_lesson(lesson: Lesson) -> Suggestion:
    """That of the lesson which it rewords, else the model's draft, else what its own words rule out."""
    if lesson.retires:
        return Suggestion(Pattern())
    old = lesson.replaces
    if old and (guard := Guard.objects.filter(lesson=old).first()) and not checks.contradicts(old.text, lesson.text):
        return Suggestion(Pattern(guard.command, guard.path), guard.paused_from or guard.mode)
    if (draft := lesson.suggested_guard) and lesson.text == lesson.proposed:
        with suppress(Refusal):
            if pattern := patterns.checked(draft.get("command", ""), draft.get("path", "")):
                return Suggestion(pattern, Mode.BLOCK)
    return wording.suggest(lesson.text)
