"""Every memory page is about one workspace."""

import functools
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from memoryhub.web.pages import chosen_workspace
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

View = Callable[..., HttpResponse]


def page(view: View) -> View:
    """Gives the view the switcher's workspace, or the only one there is. Otherwise the user is asked for one."""

    @require_safe
    @functools.wraps(view)
    def in_workspace(request: HttpRequest, **parts: Any) -> HttpResponse:
        chosen = chosen_workspace(request)
        choices = [chosen] if chosen else list(access.visible(caller_of(request)))
        if len(choices) != 1:
            return render(request, "memory/choose.html", {"choices": choices})
        return view(request, choices[0], **parts)

    return in_workspace


def action(role: Role) -> Callable[[View], View]:
    """A form names its workspace in its address, since another browser tab may have switched meanwhile."""

    def declare(view: View) -> View:
        @require_POST
        @functools.wraps(view)
        def in_workspace(request: HttpRequest) -> HttpResponse:
            return view(request, access.by_slug(caller_of(request), request.GET.get("workspace", ""), role))

        return in_workspace

    return declare


def show(request: HttpRequest, template: str, workspace: Workspace, **context: Any) -> HttpResponse:
    return render(request, f"memory/{template}.html", about(request, workspace) | context)


def about(request: HttpRequest, workspace: Workspace) -> dict[str, Any]:
    caller = caller_of(request)
    return {
        "workspace": workspace,
        "here": "?" + urlencode({"workspace": workspace.slug}),
        "can_edit": access.allows(caller, workspace, Role.REVIEWER),
        "is_admin": access.allows(caller, workspace, Role.ADMIN),
    }


def address(name: str, workspace: Workspace, /, *parts: str, **query: str) -> str:
    return reverse(f"memory:{name}", args=parts, query={"workspace": workspace.slug, **query})
