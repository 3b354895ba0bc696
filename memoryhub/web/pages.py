"""What the plugins' page views share."""

from urllib.parse import parse_qs

from django.db.models import QuerySet
from django.http import HttpRequest

from memoryhub.accounts.callers import caller_of
from memoryhub.errors import NotFound
from memoryhub.pages import done as done
from memoryhub.pages import paged as paged
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Workspace

ALL = "all"


def chosen_workspace(request: HttpRequest) -> Workspace | None:
    """The switcher's choice: `?workspace=`, else that of the page that asks, else the last one. None is all."""
    if not hasattr(request, "_workspace"):
        asked = request.GET.get("workspace")
        slug = asked or _of_asking_page(request) or request.session.get("workspace", ALL)
        try:
            workspace = None if slug == ALL else access.by_slug(caller_of(request), slug)
        except NotFound:
            if asked:
                raise
            workspace, slug = None, ALL
        if request.session.get("workspace", ALL) != slug:
            request.session["workspace"] = slug
        request._workspace = workspace  # type: ignore[attr-defined]
    return request._workspace  # type: ignore[attr-defined]


def chosen_workspaces(request: HttpRequest) -> QuerySet[Workspace]:
    workspace = chosen_workspace(request)
    return Workspace.objects.filter(pk=workspace.pk) if workspace else access.visible(caller_of(request))


def _of_asking_page(request: HttpRequest) -> str:
    """So that each browser tab keeps to its own. site.js holds the choice in the address."""
    query = request.headers.get("Referer", "").partition("?")[2]
    return parse_qs(query).get("workspace", [""])[0].replace("\0", "")
