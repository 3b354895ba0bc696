import html

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import strip_tags
from django.utils.translation import gettext as _

from memoryhub.config import store
from memoryhub.files import storage
from memoryhub.memory.entries import documents
from memoryhub.memory.folder import ARCHIVE, CANDIDATES, COLD, MEMORY, PINNED, PROFILE, TRASH, Folder, profile_path
from memoryhub.memory.formats import cold, entries, lines, logs
from memoryhub.memory.formats.entries import State
from memoryhub.memory.forms import BringBackForm, FileForm
from memoryhub.memory.pipelines import activity, asking, cold_storage, profile
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.memory.views import common
from memoryhub.memory.views.common import action, address, page
from memoryhub.text import markdown
from memoryhub.text.analysis import fold
from memoryhub.web.pages import done, paged
from memoryhub.web.routes import caller_of
from memoryhub.workspaces.models import Role, Workspace

_GIST_CHARS = 500


@page
def index(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    reader = Reader(workspace, store.load(MemorySettings, workspace))
    folder, query, state = reader.folder, request.GET.get("q", ""), request.GET.get("state", "")
    every, archive = entries.parse(reader.text(MEMORY)).entries, reader.text(COLD)
    found = [e for e in every if state in ("", e.state) and all(word in fold(e.text) for word in fold(query).split())]
    files, listed = documents.listing(folder), paged(request, found, 25)
    return common.show(
        request,
        "files",
        workspace,
        q=query,
        state=state,
        today=reader.today,
        has_entries=bool(every),
        needs_ids=any(entry.heading_line is not None and entry.marker_line is None for entry in every),
        page=listed,
        rows=[(entry, _gist(entry.body)) for entry in listed],
        documents=[file for file in files if not logs.day_of(file.name)],
        logs=[file for file in reversed(files) if logs.day_of(file.name)],
        archived=documents.listing(folder, ARCHIVE)[::-1],
        trashed=documents.trashed(folder),
        cold=cold.parse(archive),
        cold_revision=folder.read(COLD).revision if archive else "",
        problems=reader.problems,
    )


@page
def show(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    folder, name = Folder(workspace), request.GET.get("name", "")
    day = logs.day_of(name)
    place = (day and folder.logs(archived=True).get(day)) or documents.place_of(name)
    file = storage.read(folder.path(name)) if name in (MEMORY, PINNED) else documents.read(folder, *place)
    about = {"is_live": len(place) == 1, "is_trashed": place[0] == TRASH, "shown": _readable(file.text)}
    return common.show(request, "file", workspace, name=name, file=file, **about)


@action(Role.REVIEWER)
def save(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    data = FileForm.read(request)
    documents.save(Folder(workspace), **data)
    return done(
        request, address("file", workspace, name=data["name"]), _("Saved. Any earlier version is in the trash.")
    )


@action(Role.REVIEWER)
def discard(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    documents.discard(Folder(workspace), documents.checked_name(FileForm.read(request)["name"]))
    return done(request, address("files", workspace), _("Moved to the trash."))


@action(Role.REVIEWER)
def restore(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    name = documents.restore(Folder(workspace), FileForm.read(request)["name"])
    return done(request, address("file", workspace, name=name), _("Restored."))


@action(Role.REVIEWER)
def bring_back(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    data = BringBackForm.read(request)
    cold_storage.bring_back(workspace, data["id"], data["revision"])
    return done(request, address("files", workspace), _("The entry is back in MEMORY.md, and will stay there."))


def own_profile(request: HttpRequest) -> HttpResponse:
    user = caller_of(request).user
    if request.method == "POST":
        data = FileForm.read(request)
        profile.save(user, data["text"], data["revision"], CANDIDATES if data["name"] == CANDIDATES else PROFILE)
        return done(request, reverse("memory:profile"), _("Saved."))
    context = {
        "profile": storage.read(profile_path(user)),
        "candidates": storage.read(profile_path(user, CANDIDATES)),
        "events": activity.of(user)[:5],
        "skipped": asking.why_skipped(store.load(MemorySettings)),
    }
    return render(request, "memory/profile.html", context)


def _gist(body: str) -> str:
    return html.unescape(strip_tags(markdown.render(body[:_GIST_CHARS])))


def _readable(text: str) -> str:
    """Comments are hidden, so what a marker says of its entry goes into the heading."""
    document = entries.parse(text)
    states = {State.SUPERSEDED: _("Superseded"), State.RETRACTED: _("Retracted"), State.INVALID: _("Damaged marker")}
    marked = {e.heading_line: f"## {e.title} · *{states[e.state]}*" for e in document.entries if not e.is_current}
    return lines.visible("\n".join(marked.get(number, line) for number, line in enumerate(document.lines)))
