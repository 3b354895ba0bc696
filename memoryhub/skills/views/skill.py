from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from memoryhub.errors import NotFound
from memoryhub.journal.models import Turn
from memoryhub.phrases import phrase
from memoryhub.review.models import Proposal
from memoryhub.skills.lessons import items
from memoryhub.skills.library import changes, health, usage
from memoryhub.skills.library.browsing import locate, may_change
from memoryhub.skills.library.shelves import Scope, Skill
from memoryhub.skills.library.supporting import files_of
from memoryhub.skills.models import Lesson
from memoryhub.store.versions import masked
from memoryhub.web.pages import paged
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

_RECENT = 8
_SOURCES = 20
_SHOWN_BYTES = 200_000


def show(request: HttpRequest, **address: Any) -> HttpResponse:
    caller = caller_of(request)
    skill = locate(caller, **address, follow=True)
    visible, shelf = access.visible(caller), skill.shelf
    loads = usage.loads_of(skill, visible)
    history = changes.own_versions_of(skill).filter(workspace__in=visible)
    lessons = Lesson.objects.filter(workspace=shelf.workspace, scope=shelf.scope, skill=skill.name, user=None)
    told = lessons.filter(text__in=[] if skill.error else items.texts(skill.file.text)).exclude(approved_at=None)
    sources = Turn.objects.filter(tellings__lesson__in=told, workspace__in=visible).distinct().select_related("session")
    first = history.select_related("user").last()
    context = common(request, skill) | {
        "problems": health.load_problems(skill),
        "files": files_of(skill),
        "load_count": loads.count(),
        "loads": loads.select_related("turn__session")[:_RECENT],
        "first": first,
        "proposal": first and Proposal.objects.filter(pk=first.proposal or 0).first(),
        "copied_from": visible.filter(pk__in=history.values("copied_from")).first(),
        "sources": paged(request, sources.order_by("-time", "-pk"), _SOURCES),
        "siblings": [other for other in shelf.skills() if other.owned and other.entry != skill.entry],
        "destinations": [
            workspace
            for workspace in access.visible(caller, Role.REVIEWER)
            if workspace != shelf.workspace or shelf.scope == Scope.USER
        ],
        "can_promote": caller.is_site_admin and shelf.scope != Scope.USER,
    }
    return render(request, "skills/skill.html", context)


def versions(request: HttpRequest, **address: Any) -> HttpResponse:
    skill = locate(caller_of(request), **address, follow=True)
    history = changes.versions_of(skill.shelf, skill.name).filter(workspace__in=access.visible(caller_of(request)))
    page = paged(request, history.select_related("user"), size=10)
    texts = [*history.values_list("text", flat=True)[page.start_index() : page.end_index() + 1], ""]
    latest = history.values_list("text", flat=True).first()
    context = {
        "page": page,
        "rows": [
            (version, texts[index], page.paginator.count - page.start_index() - index + 1)
            for index, version in enumerate(page)
        ],
        "edited_outside": latest if latest not in (None, masked(skill.key, skill.file.text)) else None,
    }
    return render(request, "skills/versions.html", common(request, skill) | context)


def supporting_file(request: HttpRequest, **address: Any) -> HttpResponseBase:
    skill = locate(caller_of(request), **address, follow=True)
    file = next((file for file in files_of(skill) if file.name == request.GET.get("name")), None)
    if file is None:
        raise NotFound(phrase("The skill has no such file."))
    if "download" in request.GET:
        return FileResponse(file.path.open("rb"), as_attachment=True, content_type="application/octet-stream")
    data = file.read() if file.size <= _SHOWN_BYTES else None
    text = None if data is None or b"\0" in data else data.decode("utf-8-sig", errors="replace")
    return render(request, "skills/file.html", common(request, skill) | {"file": file, "text": text})


def common(request: HttpRequest, skill: Skill) -> dict[str, Any]:
    can_change = may_change(caller_of(request), skill) and not skill.error
    return {
        "skill": skill,
        "can_change": can_change,
        "can_edit": can_change and skill.owned and not skill.shelf.archived,
    }
