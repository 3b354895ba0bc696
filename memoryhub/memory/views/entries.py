from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from memoryhub.config import store
from memoryhub.errors import NotFound, Refusal
from memoryhub.memory.entries import editing, proposals
from memoryhub.memory.entries.editing import Fate
from memoryhub.memory.entries.proposals import Offer
from memoryhub.memory.folder import COLD, MEMORY, PINNED, Folder
from memoryhub.memory.formats import cold, entries, lifecycle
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
    folder = Folder(workspace)
    document = entries.parse(folder.read(MEMORY).text)
    entry = document.follow(key)
    if entry is None:
        if any(key in (each.entry.key, each.entry.text_key) for each in cold.parse(folder.read(COLD).text)):
            return done(request, address("files", workspace), _("That entry is now in the cold archive, below."))
        raise _gone()
    chain, pins = document.chain(entry), folder.read(PINNED).text
    pinned = [version for version in chain if editing.is_pinned(version, pins)]
    namesakes = [other for other in document.current if other.title == entry.title and other not in chain]
    about = {
        "line": lifecycle.marker_line(entry),
        "successor": next((other for other in chain if other.is_current and other is not entry), None),
        "is_pinned": entry in pinned,
        "has_stale_pin": pinned and not any(version.is_current for version in pinned),
        # By its title where that is its own, so that what was typed outlives a change to its text.
        "draft": f"entry-{workspace.pk}-{entry.text_key if namesakes else entries.title_key(chain[0].title)}",
    }
    return show(request, "entry", workspace, entry=entry, chain=chain, **about)


@page
def ids(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    file = Folder(workspace).read(MEMORY)
    planned = lifecycle.without_ids(entries.parse(file.text))
    return show(request, "ids", workspace, planned=planned, revision=file.revision)


@action(Role.REVIEWER)
def act(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    data = ActionForm.read(request)
    if not data["action"]:
        raise Refusal(phrase("Press the button for what you want done."))
    result = editing.act(workspace, **data)
    url = address("entry", workspace, result.id) if result.id else address("files", workspace)
    return done(request, url, _("Done. Backup: %(name)s") % {"name": result.backup} if result.backup else "")


@action(Role.REVIEWER)
def pin(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    folder, settings = Folder(workspace), store.load(MemorySettings, workspace)
    entry = entries.parse(folder.read(MEMORY).text).follow(ActionForm.read(request)["key"])
    if entry is None or not entry.is_current:
        raise _gone()
    if len(line := editing.as_pin(entry)) > editing.MAX_LINE_CHARS:
        raise Refusal(
            phrase(
                "A pin has at most %(limit)s characters. Write a shorter line under “Edit the pins”.",
                limit=editing.MAX_LINE_CHARS,
            )
        )
    editing.pin(workspace, settings.day_of(timezone.now()), line)
    if len(folder.read(PINNED).text) > settings.pinned_max_chars:
        messages.warning(request, _("The pins are over their budget, so the last may be cut. Raise pinnedMaxChars."))
    return done(request, address("entry", workspace, entry.key), _("Pinned."))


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
    outcomes = {
        Fate.SAVED: _("Saved."),
        Fate.KNOWN: _("An entry says this already, so nothing was added."),
        Fate.REJECTED: _("This change was rejected before, so nothing was added. Correct the entry itself instead."),
        Fate.PROPOSED: _("It resembles an entry, so it waits in the inbox as a correction."),
    }
    return done(request, address("files", workspace), outcomes[fate])


def _gone() -> NotFound:
    return NotFound(phrase("MEMORY.md has no such entry. It may have been edited meanwhile."))
