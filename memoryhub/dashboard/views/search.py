from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from memoryhub import limits, plugins
from memoryhub.dashboard import finding_sessions
from memoryhub.journal.models import Session
from memoryhub.search.snippets import snippet
from memoryhub.text.analysis import query_terms
from memoryhub.web.pages import chosen_workspaces
from memoryhub.web.routes import caller_of

_SESSIONS = 5


def index(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").strip()[: limits.QUERY_CHARS]
    workspaces = list(chosen_workspaces(request))
    weights = query_terms(query)
    groups = [
        (package, plugin.title, [(item, snippet(item.text, weights)) for item in items])
        for package, plugin in plugins.by_package().items()
        if query and plugin.search and (items := plugin.search(caller_of(request), workspaces, query))
    ]
    sessions = finding_sessions.with_words(Session.objects.filter(workspace__in=workspaces), query)
    newest = sessions.select_related("workspace").order_by("-active_at")[:_SESSIONS] if query else []
    if items := finding_sessions.items(newest, query):
        groups.append(("sessions", _("Sessions"), [(item, snippet(item.text, weights)) for item in items]))
    return render(request, "dashboard/search.html", {"q": query, "groups": groups})
