from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memoryhub import plugins
from memoryhub.config import store
from memoryhub.config.models import Change
from memoryhub.dashboard import settings_form
from memoryhub.dashboard.forms import PanelButtonsForm
from memoryhub.dashboard.settings_form import FormField
from memoryhub.llm import providers, routes
from memoryhub.validation import InvalidFields
from memoryhub.web.pages import ALL, chosen_workspace, done
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace


def index(request: HttpRequest) -> HttpResponse:
    chosen_workspace(request)
    return redirect("dashboard:settings", plugins.installed()[0].name)


def panel(request: HttpRequest, plugin: str) -> HttpResponse:
    owner = next((each for each in plugins.installed() if each.name == plugin), None)
    if owner is None:
        raise Http404
    caller, workspace = caller_of(request), chosen_workspace(request)
    is_admin = workspace is not None and access.allows(caller, workspace, Role.ADMIN)
    fields = settings_form.fields_of(owner.settings, workspace, is_admin=is_admin, is_site_admin=caller.is_site_admin)
    context: dict[str, Any] = {
        "plugin": owner,
        "workspace": workspace,
        "action": f"{request.path}?workspace={workspace.slug if workspace else ALL}",
        "groups": _grouped(fields),
        "can_edit": any(field.can_edit for field in fields),
    }
    if request.method == "POST":
        if not (objections := _save(request, owner, workspace, fields)):
            return done(request, context["action"], _("Saved. It applies from now on."))
        return render(request, "dashboard/settings_form.html", context | objections)
    context |= {
        "plugins": plugins.installed(),
        "extra": owner.panel_extra(request, workspace) if owner.panel_extra else "",
        "routes": providers.choices() if caller.is_site_admin else {},
        "history": _history(plugin, workspace),
    }
    return render(request, "dashboard/settings.html", context)


def _save(
    request: HttpRequest, plugin: plugins.Plugin, workspace: Workspace | None, fields: list[FormField]
) -> dict[str, Any]:
    """Saves, or returns what stands in the way."""
    caller, pressed = caller_of(request), PanelButtonsForm.read(request)
    changes, reset = settings_form.changes_from(fields, request.POST), pressed["reset"]
    changes |= {field.option.key: None for field in fields if field.can_reset and reset in (field.option.key, "*")}
    try:
        if plugin.would_break and changes and not pressed["anyway"]:
            settings = store.preview(plugin.settings, changes, workspace)
            if breakage := plugin.would_break(caller, workspace, settings):
                return {"breakage": breakage, "reset": reset}
        routes.update_settings(caller, plugin.settings, changes, workspace)
    except InvalidFields as error:
        problems = dict(error.problems)
        for field in fields:
            own = [key for key in problems if key.partition("[")[0] == field.option.key]
            field.error = " ".join(problems.pop(key) for key in own)
        return {"invalid": True, "problems": list(problems.values())}
    return {}


def _grouped(fields: list[FormField]) -> list[tuple[str, list[FormField]]]:
    groups: dict[str, list[FormField]] = {}
    for field in fields:
        groups.setdefault(str(field.option.about.group) or _("General"), []).append(field)
    return list(groups.items())


def _history(plugin: str, workspace: Workspace | None) -> list[tuple[Change, str, str]]:
    changes = Change.objects.filter(schema=plugin, workspace=workspace).select_related("user")[:30]
    return [(each, settings_form.in_words(each.before), settings_form.in_words(each.after)) for each in changes]
