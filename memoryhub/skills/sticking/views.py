"""Remedies for a lesson that does not stick, and making a lesson of what was repeated."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memoryhub.accounts.callers import Caller
from memoryhub.errors import Invalid
from memoryhub.forms import Choice, Form, Id, Several, Text
from memoryhub.journal.models import Turn
from memoryhub.phrases import phrase
from memoryhub.skills.guards import suggesting
from memoryhub.skills.lessons import access, deciding
from memoryhub.skills.models import Lesson
from memoryhub.skills.sticking import remedies, repeats, stale
from memoryhub.web.pages import done
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access as workspaces
from memoryhub.workspaces.models import Role, Workspace

CITED_TURNS = 200
_TROUBLES = 30


class RemedyForm(Form):
    # Ctrl-Enter presses no button.
    remedy = Choice(["always", "as_needed", "reword", "leave", "retire"], required=False)
    text = Text()
    back = Choice(["overview", "inbox"], required=False)


class RepeatForm(Form):
    verdict = Choice(["keep", "everywhere", "reject"], required=False)
    workspace = Text(required=True)
    text = Text(strip=True)
    lesson = Id(required=False)
    turn = Several(Id())


@require_POST
def remedy(request: HttpRequest, id: int) -> HttpResponse:
    caller = caller_of(request)
    lesson, data = access.find(caller, id, Role.REVIEWER), RemedyForm.read(request)
    if data["remedy"] in ("reword", ""):
        if deciding.checked_text(lesson.workspace, data["text"]) == lesson.text:
            raise Invalid(phrase("The wording is the same. Change it, or choose another remedy."))
        deciding.approve(lesson, caller.user, text=data["text"])
    elif data["remedy"] == "retire":
        deciding.retire(lesson, caller.user)
    elif data["remedy"] == "leave":
        remedies.leave(lesson)
    else:
        remedies.always_send(lesson, wanted=data["remedy"] == "always")
    pages = {"overview": reverse("dashboard:overview"), "inbox": reverse("review:inbox")}
    return done(request, pages.get(data["back"], lesson.url), _("Saved."))


@require_POST
def repeated(request: HttpRequest) -> HttpResponse:
    """An instruction or an error from the overview becomes a lesson, or is turned down."""
    caller, data = caller_of(request), RepeatForm.read(request)
    workspace = workspaces.by_slug(caller, data["workspace"], Role.REVIEWER)
    waiting = access.find(caller, data["lesson"], Role.REVIEWER) if data["lesson"] else None
    visible = Turn.objects.filter(workspace__in=workspaces.visible(caller)).select_related("session")
    turns = visible.filter(pk__in=data["turn"][:CITED_TURNS])
    overview = reverse("dashboard:overview")
    if data["verdict"] == "reject":
        repeats.turn_down(caller, waiting or workspace, data["text"], turns)
        return done(request, overview, _("Rejected. The inbox can bring it back."))
    if data["text"].endswith((",", "，")):
        raise Invalid(phrase("Finish the sentence: what should the agent do?"))
    repeats.keep(caller, waiting or workspace, data["text"], turns, everywhere=data["verdict"] == "everywhere")
    return done(request, overview, _("It is a lesson now. Agents get it from their next session."))


def troubles(caller: Caller, chosen: Iterable[Workspace]) -> list[dict[str, Any]]:
    """For skills/sticking/troubles.html."""
    lessons = remedies.in_trouble(caller, chosen)[:_TROUBLES]
    counts = remedies.counts(lessons)
    return [
        {
            "lesson": lesson,
            "counts": counts[lesson.pk],
            "gone": stale.gone(lesson),
            "last": access.sources(caller).filter(lesson=lesson, time__gt=lesson.approved_at).last(),
            "can_guard": bool(suggesting.for_lesson(lesson).pattern),
            "can_change": access.may_change(caller, lesson),
        }
        for lesson in lessons
    ]


def record(lesson: Lesson) -> dict[str, Any]:
    """For skills/sticking/record.html."""
    return {"counts": remedies.counts([lesson])[lesson.pk], "gone": stale.gone(lesson)}
