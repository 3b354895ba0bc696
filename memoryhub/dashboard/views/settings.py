from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memoryhub import plugins
from memoryhub.config import store
from memoryhub.config.models import Change
from memoryhub.config.schema import Settings, options_of, values_of
from memoryhub.dashboard import durations, settings_form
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
    shown = _Panel(request, owner, chosen_workspace(request))
    if request.method == "POST":
        return shown.post()
    context = {
        "plugins": plugins.installed(),
        "extra": owner.panel_extra(request, shown.workspace) if owner.panel_extra else "",
        "routes": providers.choices() if caller_of(request).is_site_admin else {},
    }
    return render(request, "dashboard/settings.html", shown.context(shown.fields()) | context)


@dataclass(frozen=True)
class _Panel:
    request: HttpRequest
    plugin: plugins.Plugin
    workspace: Workspace | None

    @property
    def address(self) -> str:
        return f"{self.request.path}?workspace={self.workspace.slug if self.workspace else ALL}"

    def fields(self) -> list[FormField]:
        caller, workspace = caller_of(self.request), self.workspace
        is_admin = workspace is not None and access.allows(caller, workspace, Role.ADMIN)
        return settings_form.fields_of(
            self.plugin.settings, workspace, is_admin=is_admin, is_site_admin=caller.is_site_admin
        )

    def context(self, fields: list[FormField]) -> dict[str, Any]:
        by_key, leading = {field.option.key: field for field in fields}, self.plugin.settings.leading
        return {
            "plugin": self.plugin,
            "workspace": self.workspace,
            "action": self.address,
            "leading": [by_key[key] for key in leading],
            "groups": _grouped([field for field in fields if field.option.key not in leading]),
            "units": durations.UNITS,
            "can_edit": any(field.can_edit for field in fields),
            "history": _history(self.plugin.settings, self.workspace),
        }

    def post(self) -> HttpResponse:
        """Save takes what was typed. A button beside a field takes that field, and leaves the other edits unsaved."""
        pressed, fields = PanelButtonsForm.read(self.request), self.fields()
        edits = settings_form.changes_from(fields, self.request.POST)
        meant = settings_form.meant_by(pressed["reset"] or pressed["keep"], fields)
        if pressed["reset"]:
            changes = {field.option.key: None for field in meant if field.can_reset}
        elif pressed["keep"]:
            values = values_of(store.load(self.plugin.settings, self.workspace)) | edits
            changes = {field.option.key: values[field.option.key] for field in meant if field.can_keep}
        else:
            changes = edits
        try:
            self._require_settable({} if pressed["reset"] else changes)
            breakage = [] if pressed["anyway"] or not changes else self._breakage(changes)
            is_changed = not breakage and self._save(changes)
        except InvalidFields as error:
            return self._form(
                fields, meant, invalid=True, problems=settings_form.place_problems(fields, error.problems)
            )
        if breakage:
            return self._form(fields, meant, breakage=breakage, reset=pressed["reset"])
        if not is_changed:
            return self._form(fields, meant, unchanged=True)
        if pressed["reset"] == "*" or not meant:
            return done(self.request, self.address, _("Saved. It applies from now on."))
        fields = self.fields()
        settings_form.changes_from([f for f in fields if f.option.key not in changes], self.request.POST)
        return self._form(fields, meant, saved=list(changes), reset=pressed["reset"])

    def _require_settable(self, changes: dict[str, Any]) -> None:
        site = store.stored(self.plugin.settings.name, None)[0] if self.workspace else {}
        if blanked := [key for key, value in changes.items() if value is None and site.get(key) is not None]:
            raise InvalidFields(dict.fromkeys(blanked, _("The site sets this, so a workspace cannot leave it blank.")))

    def _breakage(self, changes: dict[str, Any]) -> list[str]:
        if self.plugin.would_break is None:
            return []
        unsaved = store.preview(self.plugin.settings, changes, self.workspace)
        return self.plugin.would_break(caller_of(self.request), self.workspace, unsaved)

    def _save(self, changes: dict[str, Any]) -> bool:
        """Whether that made a difference."""
        schema = self.plugin.settings
        before = store.stored(schema.name, self.workspace)
        routes.update_settings(caller_of(self.request), schema, changes, self.workspace)
        return store.stored(schema.name, self.workspace) != before

    def _form(self, fields: list[FormField], meant: list[FormField], **outcome: Any) -> HttpResponse:
        """The groups in which the user was at work stay open."""
        keys = {field.option.key for field in meant} if len(meant) < len(fields) else set()
        edited = {field.option.key for field in fields if field.typed is not None}
        at_work = keys | edited | {field.option.key for field in fields if field.error}
        context = self.context(fields)
        opened = [title for title, group, _count in context["groups"] if at_work & {f.option.key for f in group}]
        context |= outcome | {"opened": opened, "unsaved": bool(edited)}
        return render(self.request, "dashboard/settings_answer.html", context)


def _grouped(fields: list[FormField]) -> list[tuple[str, list[FormField], int]]:
    """Each group's title, its fields, and how many of them are not at their default."""
    groups: dict[str, list[FormField]] = {}
    for field in fields:
        groups.setdefault(str(field.option.about.group) or _("General"), []).append(field)
    return [(title, group, sum(field.source != "default" for field in group)) for title, group in groups.items()]


def _history(schema: type[Settings], workspace: Workspace | None) -> list[tuple[Change, str, str]]:
    changes = Change.objects.filter(schema=schema.name, workspace=workspace).select_related("user")[:30]
    return [
        (each, settings_form.in_words(each.before, option), settings_form.in_words(each.after, option))
        for each in changes
        for option in [options_of(schema).get(each.key)]
    ]
