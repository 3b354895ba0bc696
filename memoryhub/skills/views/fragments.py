"""What distill adds to pages that are not its own."""

from collections.abc import Sequence
from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.journal.models import Session
from memoryhub.plugins import Item
from memoryhub.review.models import Proposal, State
from memoryhub.skills.learning import jobs, progress
from memoryhub.skills.lessons.access import listed
from memoryhub.skills.lessons.proposals import is_overtaken
from memoryhub.skills.library.browsing import matching
from memoryhub.skills.library.shelves import gather
from memoryhub.skills.models import LessonState
from memoryhub.skills.schema import DistillSettings
from memoryhub.text.cleaning import one_line
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

_FEW = 5
_FINDABLE = (LessonState.APPROVED, LessonState.PENDING)
_SEARCHED_WORDS = 20


def evidence(request: HttpRequest, proposal: Proposal) -> str:
    context = {
        "proposal": proposal,
        "lessons": proposal.lessons.filter(user=None).order_by("pk"),
        "outdated": is_overtaken(proposal),
        "can_renew": access.allows(caller_of(request), proposal.workspace, Role.REVIEWER),
    }
    return render_to_string("skills/evidence.html", context)


def session_panel(request: HttpRequest, session: Session) -> str:
    settings, checkpoint = store.load(DistillSettings, session.workspace), progress.checkpoint_of(session)
    proposals = Proposal.objects.filter(plugin=settings.name, turns__session=session).distinct().order_by("-pk")
    context = {
        "session": session,
        "settings": settings,
        "checkpoint": checkpoint,
        "new_messages": progress.message_count(session, after=checkpoint.revision),
        "job": jobs.review_jobs(session.workspace).order_by("-kind").first() if checkpoint.is_due else None,
        "route": progress.route_for(settings),
        "declined": session.turns.filter(may_spend=False).exists(),
        "proposals": proposals[:20],
        "can_reflect": access.allows(caller_of(request), session.workspace, Role.REVIEWER),
    }
    return render_to_string("skills/reflection.html", context)


def reflection(request: HttpRequest, session_id: int) -> HttpResponse:
    """The session's card. Posting to it is "Reflect now"."""
    role = Role.REVIEWER if request.method == "POST" else Role.VIEWER
    session = access.get(caller_of(request), Session.objects.all(), role, pk=session_id)
    if request.method == "POST":
        jobs.reflect_now(session)
    return HttpResponse(session_panel(request, session))


def search(caller: Caller, workspaces: Sequence[Workspace], query: str) -> list[Item]:
    skills, _problems = gather(workspaces, with_user=caller.is_site_admin)
    lessons = listed(caller, workspaces).filter(state__in=_FINDABLE, retires=False)
    for word in query.split()[:_SEARCHED_WORDS]:
        lessons = lessons.filter(text__icontains=word)
    return [
        Item(one_line(lesson.text, 120), lesson.url, lesson.workspace, lesson.get_state_display(), lesson.created_at)
        for lesson in lessons[:_FEW]
    ] + [
        Item(skill.name, skill.url, skill.shelf.workspace, skill.document.description, skill.modified)
        for skill in matching(skills, query)[: 2 * _FEW]
    ]


def learned(workspaces: Sequence[Workspace], since: datetime) -> tuple[int, list[Item]]:
    approved = Proposal.objects.filter(
        workspace__in=workspaces, plugin=DistillSettings.name, state=State.APPROVED, decided_at__gte=since
    )
    newest = approved.select_related("workspace").order_by("-decided_at")[:_FEW]
    return approved.count(), [
        Item(
            p.name,
            reverse("skills:skill", args=[p.workspace.slug, p.data["scope"], p.name]),
            p.workspace,
            p.summary,
            p.decided_at,
        )
        for p in newest
    ]
