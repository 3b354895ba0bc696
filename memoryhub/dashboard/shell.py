"""What surrounds every page: navigation, the workspace switcher and banners."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryhub import plugins
from memoryhub.dashboard import health
from memoryhub.review import decisions
from memoryhub.review.models import Proposal
from memoryhub.web.pages import chosen_workspace, chosen_workspaces
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Workspace


@dataclass
class Link:
    icon: str
    title: str
    url: str
    count: int = 0
    current: bool = False


def shell(request: HttpRequest) -> dict[str, Any]:
    theme = request.COOKIES.get("memoryhub_theme")
    return {"shell": Shell(request), "theme": theme if theme in ("light", "dark") else ""}


class Shell:
    """Lazy, so that a fragment pays for none of it."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request

    @cached_property
    def workspace(self) -> Workspace | None:
        return chosen_workspace(self.request)

    @cached_property
    def workspaces(self) -> list[Workspace]:
        return list(access.visible(caller_of(self.request)))

    @cached_property
    def banners(self) -> list[health.Banner]:
        return health.banners(caller_of(self.request))

    @cached_property
    def navigation(self) -> list[tuple[str, list[Link]]]:
        proposals = Proposal.objects.shown_to(caller_of(self.request).user)
        pending = decisions.waiting(proposals.filter(workspace__in=chosen_workspaces(self.request)))
        for review in (each.review for each in plugins.installed()):
            if review and review.returned:
                pending += review.returned(caller_of(self.request), chosen_workspaces(self.request))
        sections = {
            "": [
                _link("overview", _("Overview"), "dashboard:overview"),
                _link("inbox", _("Inbox"), "review:inbox", pending),
                _link("sessions", _("Sessions"), "dashboard:sessions"),
            ],
            _("Library"): [
                _link(name, str(each.title), f"{name}:index") for name, each in plugins.by_package().items()
            ],
            _("Manage"): [
                _link("connect", _("Connect"), "hosts:connect"),
                _link("models", _("Models and usage"), "llm:index"),
                _link("jobs", _("Jobs"), "dashboard:jobs"),
                _link("settings", _("Settings"), "dashboard:settings_index"),
                _link("folder", _("Workspaces"), "operations:workspaces"),
                _link("team", _("Team"), "workspaces:team"),
                _link("forget", _("Forget"), "operations:forget"),
            ],
        }
        for link in (link for links in sections.values() for link in links):
            link.current = self.request.path == link.url or (link.url != "/" and self.request.path.startswith(link.url))
        return list(sections.items())

    @property
    def switch_url(self) -> str:
        """Switching workspace stays on a list, but leaves a page that is about one item."""
        match = self.request.resolver_match
        if match and set(match.kwargs) <= {"plugin", "tab"}:
            return self.request.path
        return next((link.url for _, links in self.navigation for link in links if link.current), "/")


def _link(icon: str, title: str, view: str, count: int = 0) -> Link:
    return Link(icon, title, reverse(view), count)
