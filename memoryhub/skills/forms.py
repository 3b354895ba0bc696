from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Choice, Flag, Form, Id, Several, Text


class EditForm(Form):
    content = Text()
    revision = Text()


class RestoreForm(Form):
    version = Id(label=_("Version"))


class OwnershipForm(Form):
    owned = Choice(["yes", "no"], label=_("Owner"))


class CopyForm(Form):
    to = Text(label=_("Workspace"), required=True)


class NewLessonForm(Form):
    text = Text()
    workspace = Text(label=_("Workspace"), required=True)
    skill = Text(strip=True)
    everywhere = Flag()


class LessonsForm(Form):
    verdict = Choice(["approve", "everywhere", "here", "reject", "retire", "undo"], label=_("Decision"), required=False)
    lesson = Several(Id(), label=_("Lesson"))

    @staticmethod
    def fields_of(request: HttpRequest, id: int) -> dict[str, Any]:
        """What was sent for one of them. A text that was not sent is None, which is not the same as emptied."""
        typed = {
            name: Text(strip=True).clean(request.POST.get(f"{name}-{id}")) for name in ("text", "skill", "version")
        }
        return typed if f"text-{id}" in request.POST else typed | {"text": None}


class MergeForm(Form):
    other = Text(label=_("Skill"), required=True)
