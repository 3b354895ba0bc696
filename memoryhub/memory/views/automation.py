from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from memoryhub.config import store
from memoryhub.config.schema import options_of, values_of
from memoryhub.errors import Conflict
from memoryhub.forms import changed_on_the_page
from memoryhub.jobs import queue
from memoryhub.llm import routes
from memoryhub.llm.models import Provider
from memoryhub.memory import jobs, status
from memoryhub.memory.forms import AutomationForm, CleanupForm, ShrinkForm
from memoryhub.memory.pipelines import activity, asking, cleanup, cold_storage
from memoryhub.memory.schema import MemorySettings
from memoryhub.memory.views.common import action, address, page, show
from memoryhub.web.pages import done
from memoryhub.web.routes import caller_of
from memoryhub.workspaces.models import Role, Workspace


@page
def index(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    now, options = status.Status(workspace), options_of(MemorySettings)
    values, is_site_admin = values_of(now.settings), caller_of(request).is_site_admin
    return show(
        request,
        "automation",
        workspace,
        status=now,
        pending=list(now.pending.items())[:15],
        switches=[(key, options[key].about, values[key]) for key in AutomationForm.SWITCHES],
        routes=[(key, options[key].about, values[key]) for key in AutomationForm.ROUTES if is_site_admin],
        providers=Provider.objects.all() if is_site_admin else (),
        route=asking.distil_route(now.settings),
        compact_route=asking.compact_route(now.settings),
        plan=cleanup.plan(workspace, now.settings) if "cleanup" in request.GET else None,
        events=activity.of(workspace)[:30],
    )


@action(Role.ADMIN)
def switch(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    values = values_of(store.load(MemorySettings, workspace))
    typed = changed_on_the_page(request, AutomationForm.read(request))
    changes = {key: new for key, new in typed.items() if new != values[key]}
    routes.update_settings(caller_of(request), MemorySettings, changes, workspace)
    return done(request, address("automation", workspace), _("Saved. It applies from now on."))


@action(Role.REVIEWER)
def sweep_now(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    jobs.ask_for_sweep(caller_of(request).user, [workspace])
    return done(request, address("automation", workspace), _("Started. The outcome will appear under Activity."))


@action(Role.REVIEWER)
def shrink(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    if ShrinkForm.read(request)["with_model"]:
        queue.start_now(queue.new_job(jobs.compact, workspace.pk, workspace=workspace))
        return done(request, address("automation", workspace), _("Started. The proposal will appear in the inbox."))
    if not (count := cold_storage.sink(workspace, store.load(MemorySettings, workspace))):
        raise Conflict(_("No entry can be moved: five always stay, as do corrected and restored ones."))
    return done(
        request, address("files", workspace), _("Entries moved to the cold archive: %(count)s.") % {"count": count}
    )


@action(Role.ADMIN)
def clean_up(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    cleanup.run(workspace, store.load(MemorySettings, workspace), CleanupForm.read(request)["token"])
    return done(request, address("automation", workspace), _("Cleaned up."))
