from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memoryhub.accounts.callers import caller_of
from memoryhub.forms import Flag, Form, Text
from memoryhub.operations.workspaces import changing, deleting, merging, previews
from memoryhub.operations.workspaces.previews import Preview
from memoryhub.pages import done, paged
from memoryhub.workspaces import access, twins
from memoryhub.workspaces.models import Role, Sign, Workspace

_MOST_LISTED = 30


class NameForm(Form):
    name = Text(label=gettext_lazy("Name"), required=True)


class RecordingForm(Form):
    recording = Flag()


class ConfirmForm(Form):
    confirmed = Flag()


class FolderForm(ConfirmForm):
    folder = Text(label=gettext_lazy("Folder"), strip=True)


class MergeForm(ConfirmForm):
    into = Text(label=gettext_lazy("Workspace"), required=True)


def index(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    pairs = twins.among(access.visible(caller, Role.ADMIN))
    context = {"page": paged(request, access.visible(caller)), "twins": pairs[:_MOST_LISTED]}
    return render(request, "operations/workspaces/index.html", context)


def workspace(request: HttpRequest, slug: str) -> HttpResponse:
    caller = caller_of(request)
    found, managed = access.by_slug(caller, slug), access.visible(caller, Role.ADMIN)
    context = {
        "workspace": found,
        "is_admin": access.allows(caller, found, Role.ADMIN),
        "others": managed.exclude(pk=found.pk),
        "twins": twins.among(managed, found)[:_MOST_LISTED],
        "remotes": found.locations.filter(kind=Sign.REMOTE),
        "page": paged(request, found.checkouts.select_related("user").order_by("-entered_at", "-pk"), 10),
    }
    return render(request, "operations/workspaces/workspace.html", context)


@require_POST
def rename(request: HttpRequest, slug: str) -> HttpResponse:
    found = _managed(request, slug)
    changing.change(caller_of(request), found, **NameForm.read(request))
    return done(request, _page_of(found), _("Saved."))


@require_POST
def set_recording(request: HttpRequest, slug: str) -> HttpResponse:
    found = _managed(request, slug)
    changing.change(caller_of(request), found, **RecordingForm.read(request))
    return done(request, _page_of(found), _("Recording is on.") if found.recording else _("Recording is paused."))


@require_POST
def relink(request: HttpRequest, slug: str) -> HttpResponse:
    found, data = _managed(request, slug), FolderForm.read(request)
    preview = changing.change(caller_of(request), found, folder=data["folder"], dry_run=not data["confirmed"])
    if not data["confirmed"]:
        return _ask(request, preview, _("Relink"), folder=data["folder"])
    return done(request, _page_of(found), _("Saved."))


@require_POST
def merge(request: HttpRequest, slug: str) -> HttpResponse:
    source, data = _managed(request, slug), MergeForm.read(request)
    target = _managed(request, data["into"])
    if not data["confirmed"]:
        return _ask(request, previews.of_merge(caller_of(request), source, target), _("Merge"), into=target.slug)
    return done(request, _page_of(merging.merge(caller_of(request), source, target)), _("The workspaces are merged."))


@require_POST
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    found = _managed(request, slug)
    if not ConfirmForm.read(request)["confirmed"]:
        return _ask(request, previews.of_delete(caller_of(request), found), _("Delete for good"))
    deleting.delete(caller_of(request), found)
    return done(request, reverse("operations:workspaces"), _("The workspace is deleted."))


def _managed(request: HttpRequest, slug: str) -> Workspace:
    return access.by_slug(caller_of(request), slug, Role.ADMIN)


def _page_of(workspace: Workspace) -> str:
    return reverse("operations:workspace", args=[workspace.slug])


def _ask(request: HttpRequest, preview: Preview, action: str, **fields: str) -> HttpResponse:
    files = list(preview.files.items())
    context = {"preview": preview, "files": files[:_MOST_LISTED], "more": len(files[_MOST_LISTED:])}
    return render(request, "operations/workspaces/preview.html", context | {"action": action, "fields": fields})
