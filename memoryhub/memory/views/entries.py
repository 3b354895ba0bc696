from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from memoryhub.config import store
from memoryhub.errors import NotFound
from memoryhub.memory.entries import editing, proposals
from memoryhub.memory.entries.editing import Fate
from memoryhub.memory.entries.proposals import Offer
from memoryhub.memory.folder import MEMORY, Folder
from memoryhub.memory.formats import entries, lifecycle
from memoryhub.memory.formats.markers import Metadata
from memoryhub.memory.forms import ActionForm, EntryForm
from memoryhub.memory.schema import MemorySettings
from memoryhub.memory.views.common import action, address, page, show
from memoryhub.phrases import phrase
from memoryhub.review.models import Proposal
from memoryhub.web.pages import done
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace


@page
def detail(request: HttpRequest, workspace: Workspace, key: str) -> HttpResponse:
    file = Folder(workspace).read(MEMORY)
    document = entries.parse(file.text)
    if (entry := document.find(key)) is None:
        raise NotFound(phrase("MEMORY.md has no such entry. It may have been edited meanwhile."))
    chain = document.chain(entry)
    about = {
        "line": lifecycle.marker_line(entry),
        "successor": next((other for other in chain if other.is_current and other is not entry), None),
    }
    return show(request, "entry", workspace, entry=entry, chain=chain, revision=file.revision, **about)


@page
def ids(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    file = Folder(workspace).read(MEMORY)
    planned = lifecycle.without_ids(entries.parse(file.text))
    return show(request, "ids", workspace, planned=planned, revision=file.revision)


@action(Role.REVIEWER)
def act(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    result = editing.act(workspace, **ActionForm.read(request))
    url = address("entry", workspace, result.id) if result.id else address("files", workspace)
    return done(request, url, _("Done. Backup: %(name)s") % {"name": result.backup} if result.backup else "")


@require_POST
def keep_both(request: HttpRequest, id: int) -> HttpResponse:
    own = Proposal.objects.filter(plugin=MemorySettings.name)
    proposals.keep_both(access.get(caller_of(request), own, Role.REVIEWER, pk=id))
    return HttpResponseClientRefresh()


@action(Role.REVIEWER)
def add(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    settings = store.load(MemorySettings, workspace)
    metadata = Metadata(day=settings.day_of(timezone.now()))
    draft = editing.new_draft(workspace, metadata=metadata, **EntryForm.read(request))
    [fate] = editing.offer(workspace, settings, [Offer(draft)])
    messages = {
        Fate.SAVED: _("Saved."),
        Fate.KNOWN: _("An entry says this already, so nothing was added."),
        Fate.REJECTED: _("This change was rejected before, so nothing was added. Correct the entry itself instead."),
        Fate.PROPOSED: _("It resembles an entry, so it waits in the inbox as a correction."),
    }
    return done(request, address("files", workspace), messages[fate])
