"""Reading and changing settings: default < site < workspace. Every read is fresh, so changes apply at once."""

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

from django.contrib.auth.models import User
from django.db.models import Q
from django.dispatch import Signal
from pydantic import ValidationError

from memoryhub.accounts.callers import Caller
from memoryhub.config.models import Change, Overrides
from memoryhub.config.schema import Settings, flatten, nest, options_of, values_of
from memoryhub.database import write_transaction
from memoryhub.errors import Forbidden
from memoryhub.phrases import phrase
from memoryhub.validation import InvalidFields, problems_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

S = TypeVar("S", bound=Settings)

# Sent inside the transaction: sender is the schema, with `workspace` (or None), `before` and `after`.
settings_changed = Signal()


def load(schema: type[S], workspace: Workspace | None = None) -> S:
    """The settings in force, for one query."""
    site, own = stored(schema.name, workspace)
    return _build(schema, site | own)


def load_each(schema: type[S], workspaces: Iterable[Workspace]) -> dict[Workspace, S]:
    """As `load`, for many workspaces and still one query."""
    rows = Overrides.objects.filter(schema=schema.name)
    values: dict[int | None, Any] = dict(rows.values_list("workspace", "values"))
    return {each: _build(schema, values.get(None, {}) | values.get(each.pk, {})) for each in workspaces}


def stored(name: str, workspace: Workspace | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the site sets and what the workspace sets, by dotted key."""
    rows = Overrides.objects.filter(Q(workspace=None) | Q(workspace=workspace), schema=name)
    values: dict[int | None, Any] = dict(rows.values_list("workspace", "values"))
    return values.get(None, {}), values.get(workspace.pk, {}) if workspace else {}


def preview(schema: type[S], changes: Mapping[str, Any], workspace: Workspace | None = None) -> S:
    """The settings that `update` would put in force."""
    site, own = stored(schema.name, workspace)
    flat = _known(schema, changes, workspace)
    after = _build(schema, site | _applied(own, flat) if workspace else _applied(site, flat))
    objections = after.objections(_build(schema, site | own))
    if problems := {key: text for key, text in objections.items() if flat.get(key) is not None}:
        raise InvalidFields(problems)
    return after


def update(caller: Caller, schema: type[S], changes: Mapping[str, Any], workspace: Workspace | None = None) -> S:
    """Apply nested or dotted `changes`, all or none. None brings back the inherited value."""
    flat = _known(schema, changes, workspace)
    _check_rights(caller, schema, flat, workspace)
    with write_transaction():
        row, _ = Overrides.objects.select_for_update().get_or_create(schema=schema.name, workspace=workspace)
        before, after = load(schema, workspace), preview(schema, flat, workspace)
        earlier, row.values = row.values, _applied(row.values, flat)
        if workspace is None:
            _check_workspaces(schema, row.values)
        row.save()
        touched = [key for key in flat if earlier.get(key) != row.values.get(key)]
        _record(caller.user, workspace, touched, before, after)
        settings_changed.send(schema, workspace=workspace, before=before, after=after)
    return after


def _known(schema: type[Settings], changes: Mapping[str, Any], workspace: Workspace | None) -> dict[str, Any]:
    options = options_of(schema)
    flat: dict[str, Any] = {}
    for key, value in flatten(changes).items():
        within = [name for name in options if name.startswith(f"{key}.")]
        if within and value in (None, {}):
            flat |= dict.fromkeys(within if value is None else [])
        elif key not in options:
            cause = phrase("Give an object of keys.") if within else phrase("There is no such key.")
            raise InvalidFields({key[:100]: cause})
        elif workspace and options[key].about.site_only and value is not None:
            raise InvalidFields({key: phrase("This is set for the whole site, not per workspace.")})
        else:
            flat[key] = value
    return flat


def _check_rights(caller: Caller, schema: type[Settings], flat: dict[str, Any], workspace: Workspace | None) -> None:
    if workspace is None:
        access.require_site_admin(caller)
        return
    access.require(caller, workspace, Role.ADMIN)
    reserved = [key for key in flat if options_of(schema)[key].about.admin_only]
    if reserved and not caller.is_site_admin:
        raise Forbidden(phrase("Only a site admin can change %(keys)s.", keys=", ".join(reserved)))


def _check_workspaces(schema: type[Settings], site: dict[str, Any]) -> None:
    for row in Overrides.objects.filter(schema=schema.name).exclude(workspace=None).select_related("workspace"):
        try:
            _build(schema, site | row.values)
        except InvalidFields as error:
            text = phrase("This clashes with what %(workspace)s sets: %(cause)s", workspace=row.workspace, cause=error)
            raise InvalidFields({"": text}) from None


def _record(user: User, workspace: Workspace | None, keys: list[str], before: Settings, after: Settings) -> None:
    old, new = values_of(before), values_of(after)
    Change.objects.bulk_create(
        Change(schema=after.name, workspace=workspace, key=key, before=old[key], after=new[key], user=user)
        for key in keys
    )


def _applied(values: dict[str, Any], flat: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in (values | flat).items() if value is not None}


def _build(schema: type[S], values: dict[str, Any]) -> S:
    try:
        return cast(S, _validate(schema, json.dumps(nest(values), sort_keys=True)))
    except ValidationError as error:
        raise InvalidFields(problems_of(error.errors())) from None


@functools.lru_cache(maxsize=256)
def _validate(schema: type[Settings], document: str) -> Settings:
    return schema.model_validate_json(document, strict=True)
