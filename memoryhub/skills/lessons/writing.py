"""A lesson that a person writes, which needs no review."""

from memoryhub.accounts.callers import Caller
from memoryhub.errors import Refusal
from memoryhub.skills.document import check_name
from memoryhub.skills.lessons import checks, deciding, reading
from memoryhub.skills.lessons.filing import filing
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.text.likeness import same
from memoryhub.workspaces.models import Workspace


def write(caller: Caller, workspace: Workspace, text: str, skill: str = "", *, everywhere: bool = False) -> Lesson:
    """If a lesson says this already, or waits to, that one is approved."""
    if everywhere:
        caller.require_unscoped()
    text, skill = deciding.checked_text(workspace, text), skill and check_name(skill)
    with filing(workspace) as filer:
        reading.sync(workspace, [caller.user.pk])
        own = Lesson.objects.filter(user=caller.user, state=LessonState.APPROVED) if everywhere else ()
        twin = next((each for each in (*own, *filer.live()) if same(each.text, text)), None)
        rival = None if twin else filer.rival_of(text)
        lesson = twin or Lesson(
            workspace=workspace,
            state=LessonState.MAYBE,
            text=text,
            scope=rival.scope if rival else filer.shelf.scope,
            skill=rival.skill if rival else filer.skill_for(text),
            replaces=rival,
        )
        if not twin:
            checks.warn(lesson, filer.lessons, filer.instructions)
            lesson.save()
        try:
            wording = text if lesson.is_open else None
            deciding.approve(lesson, caller.user, text=wording, skill=skill, everywhere=everywhere)
        except Refusal:
            if not twin:
                lesson.delete()
            raise
    return lesson
