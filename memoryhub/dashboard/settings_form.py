"""A settings schema as form fields, and a posted form as changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from django.utils.translation import gettext as _

from memoryhub.config import store
from memoryhub.config.schema import Option, Settings, options_of, values_of
from memoryhub.dashboard import durations
from memoryhub.forms import Text
from memoryhub.workspaces.models import Workspace


@dataclass
class FormField:
    option: Option
    control: str  # checkbox, select, number, duration, lines or text
    value: Any
    source: str  # default, site or workspace
    default: str
    can_edit: bool
    can_reset: bool
    choices: tuple[str, ...]
    can_keep: bool
    typed: Any = None
    typed_unit: int = 1
    error: str = ""

    @property
    def shown(self) -> Any:
        if self.typed is not None:
            return self.typed
        return durations.split(int(self.value))[0] if self.control == "duration" else self.value

    @property
    def unit(self) -> int:
        return durations.split(int(self.value))[1] if self.typed is None else self.typed_unit


def control_of(option: Option) -> str:
    types = _types(option)
    if choices_of(option):
        return "select"
    if option.is_duration:
        return "duration"
    if get_origin(option.field.annotation) in (tuple, list):
        return "lines"
    return "checkbox" if bool in types else "number" if types & {int, float} else "text"


def choices_of(option: Option) -> tuple[str, ...]:
    literals = [each for each in _types(option) if get_origin(each) is Literal]
    choices = get_args(literals[0]) if literals else ()
    return ("", *choices) if choices and type(None) in _types(option) else choices


def bounds_of(option: Option) -> dict[str, Any]:
    rules = [(name, getattr(rule, name, None)) for rule in option.field.metadata for name in ("ge", "gt", "le", "lt")]
    return {name: bound for name, bound in rules if bound is not None}


def fields_of(
    schema: type[Settings], workspace: Workspace | None, *, is_admin: bool, is_site_admin: bool
) -> list[FormField]:
    site, own = store.stored(schema.name, workspace)
    values, defaults = values_of(store.load(schema, workspace)), values_of(schema())
    fields = []
    for key, option in options_of(schema).items():
        about = option.about
        can_edit = (is_site_admin or (is_admin and not about.admin_only)) and not (workspace and about.site_only)
        fields.append(
            FormField(
                option=option,
                control=control_of(option),
                value=_for_input(values[key]),
                source="workspace" if key in own else "site" if key in site else "default",
                default=in_words(defaults[key], option),
                can_edit=can_edit,
                can_reset=can_edit and key in (own if workspace else site),
                choices=choices_of(option),
                can_keep=can_edit and workspace is not None and key not in own and values[key] is not None,
            )
        )
    return fields


def changes_from(fields: list[FormField], form: Mapping[str, Any]) -> dict[str, Any]:
    """What the user changed. It also puts what was typed into `fields`, to be shown again after an error."""
    changes = {}
    for field in fields:
        key = field.option.key
        if not field.can_edit or f"was:{key}" not in form:
            continue
        typed = key in form if field.control == "checkbox" else Text().clean(form.get(key))
        unit = durations.unit_of(form.get(f"unit:{key}", ""))
        value = typed if isinstance(typed, bool) else _parsed(field, typed, unit)
        # Against what the page showed, so that a stale page cannot undo someone else's change.
        if str(value if field.control == "duration" else typed) != Text().clean(form[f"was:{key}"]):
            changes[key], field.typed, field.typed_unit = value, typed, unit
    return changes


def meant_by(pressed: str, fields: list[FormField]) -> list[FormField]:
    """The fields that a button beside one of them acts on. A provider and its model go together."""
    if pressed == "*":
        return fields
    route = pressed.replace("model", "provider").replace("Model", "Provider")
    keys = {pressed, route, route.replace("provider", "model").replace("Provider", "Model")}
    is_route = any(field.option.key == route and field.option.about.widget == "provider" for field in fields)
    return [field for field in fields if field.option.key in (keys if is_route else {pressed})]


def place_problems(fields: list[FormField], problems: dict[str, str]) -> list[str]:
    """Puts each problem beside its field, and returns those that have none."""
    problems = dict(problems)
    for field in fields:
        own = [key for key in problems if key.partition("[")[0] == field.option.key]
        field.error = " ".join(problems.pop(key) for key in own)
        if own and field.control == "duration":  # the schema would speak of milliseconds
            field.error = _range_of(field.option)
    return list(problems.values())


def in_words(value: Any, option: Option | None) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    if value in (None, "", []):
        return _("blank")
    if option and option.is_duration:
        return durations.in_words(value)
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _range_of(option: Option) -> str:
    bounds = bounds_of(option)
    least, most = bounds["ge"], bounds.get("le") or bounds["lt"] // durations.HOUR * durations.HOUR
    times = {"least": durations.in_words(least), "most": durations.in_words(most)}
    return _("Give a time from %(least)s to %(most)s.") % times


def _types(option: Option) -> set[Any]:
    annotation = option.field.annotation
    return {annotation} if get_origin(annotation) in (None, Literal) else set(get_args(annotation))


def _for_input(value: Any) -> Any:
    if isinstance(value, bool):
        return value
    return "\n".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _parsed(field: FormField, text: str, unit: int) -> Any:
    if field.control == "lines":
        return [line for line in text.split("\n") if line.strip()]
    text = text.strip()
    if not text:  # None would bring back the inherited value, which only Reset does
        return None if type(None) in _types(field.option) else text
    if field.control == "duration":
        return text if (milliseconds := durations.parse(text, unit)) is None else milliseconds
    if field.control == "number":
        try:
            return int(text) if int in _types(field.option) else float(text)
        except ValueError:
            return text  # the schema says what is wrong with it
    return text
