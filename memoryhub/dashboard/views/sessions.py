from collections.abc import Sequence
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from memoryhub import limits, plugins
from memoryhub.context import views as handed
from memoryhub.dashboard import finding_sessions
from memoryhub.journal.models import Session, Turn
from memoryhub.search.snippets import snippet
from memoryhub.text.analysis import query_terms
from memoryhub.web.pages import chosen_workspaces, paged
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

TURNS_PER_PAGE = 30


@dataclass
class Entry:
    turn: Turn
    notes: list[str]


def index(request: HttpRequest) -> HttpResponse:
    sessions = Session.objects.filter(workspace__in=chosen_workspaces(request))
    hosts = list(sessions.order_by("host").values_list("host", flat=True).distinct())
    query, host = request.GET.get("q", "").strip()[: limits.QUERY_CHARS], request.GET.get("host", "")
    first, last = (finding_sessions.day_in(request.GET.get(name, "")) for name in ("from", "to"))
    sessions = finding_sessions.within(sessions, first, last)
    if query:
        sessions = finding_sessions.with_words(sessions, query)
    if host:
        sessions = sessions.filter(host=host)
    page = paged(request, sessions.select_related("workspace").order_by("-active_at", "-pk"))
    items, weights = finding_sessions.items(page, query), query_terms(query)
    rows = [(session, item, snippet(item.text, weights)) for session, item in zip(page, items, strict=True)]
    context = {"page": page, "rows": rows, "hosts": hosts, "q": query, "host": host, "first": first, "last": last}
    return render(request, "dashboard/sessions.html", context)


def detail(request: HttpRequest, id: int) -> HttpResponse:
    session = access.get(caller_of(request), Session.objects.select_related("user"), pk=id)
    page = Paginator(session.turns.order_by("number"), TURNS_PER_PAGE).get_page(_page_number(request, session))
    relatives = Session.objects.filter(workspace=session.workspace)
    panels = [plugin.session_panel(request, session) for plugin in plugins.installed() if plugin.session_panel]
    context = {
        "session": session,
        "page": page,
        "entries": _entries(request, session, list(page)),
        "panels": panels,
        "without_model": any(not turn.may_spend for turn in page),
        "can_forget": access.allows(caller_of(request), session.workspace, Role.ADMIN),
        "parent": relatives.filter(key=session.parent).first() if session.parent else None,
        "children": relatives.filter(parent=session.key)[:20],
    }
    return render(request, "dashboard/session.html", context)


def event(request: HttpRequest, id: int, seq: int) -> HttpResponse:
    session = access.get(caller_of(request), Session.objects.all(), pk=id)
    return render(request, "dashboard/event.html", {"event": get_object_or_404(session.events, seq=seq)})


def _page_number(request: HttpRequest, session: Session) -> str | int | None:
    turn = request.GET.get("turn", "")
    if "page" in request.GET or not turn.isdecimal():
        return request.GET.get("page")
    return session.turns.filter(number__lt=int(turn[:10])).count() // TURNS_PER_PAGE + 1


def _entries(request: HttpRequest, session: Session, turns: Sequence[Turn]) -> list[Entry]:
    notes = [plugin.turn_notes(request, session, turns) for plugin in plugins.installed() if plugin.turn_notes]
    notes.insert(0, handed.turn_notes(request, session, turns))
    return [Entry(turn, [each[turn.number] for each in notes if turn.number in each]) for turn in turns]
