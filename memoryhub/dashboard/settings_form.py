"""A settings schema as form fields, and a posted form as changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from django.utils.translation import gettext as _

from memoryhub.config import store
from memoryhub.config.schema import Option, Settings, options_of, values_of
from memoryhub.forms import Text
from memoryhub.workspaces.models import Workspace


@dataclass
class FormField:
    option: Option
    control: str  # checkbox, select, number, lines or text
    value: Any
    source: str  # default, site or workspace
    default: str
    can_edit: bool
    can_reset: bool
    choices: tuple[str, ...]
    typed: Any = None
    error: str = ""

    @property
    def shown(self) -> Any:
        return self.value if self.typed is None else self.typed


def control_of(option: Option) -> str:
    types = _types(option)
    if choices_of(option):
        return "select"
    if get_origin(option.field.annotation) in (tuple, list):
        return "lines"
    return "checkbox" if bool in types else "number" if types & {int, float} else "text"


def choices_of(option: Option) -> tuple[str, ...]:
    literals = [each for each in _types(option) if get_origin(each) is Literal]
    choices = get_args(literals[0]) if literals else ()
    return ("", *choices) if choices and type(None) in _types(option) else choices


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
                default=in_words(defaults[key]),
                can_edit=can_edit,
                can_reset=can_edit and key in (own if workspace else site),
                choices=choices_of(option),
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
        # Against what the page showed, so that a stale page cannot undo someone else's change.
        if str(typed) != Text().clean(form[f"was:{key}"]):
            changes[key] = typed if isinstance(typed, bool) else _parsed(field, typed)
            field.typed = typed
    return changes


def in_words(value: Any) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    if value in (None, "", []):
        return _("blank")
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _types(option: Option) -> set[Any]:
    annotation = option.field.annotation
    return {annotation} if get_origin(annotation) in (None, Literal) else set(get_args(annotation))


def _for_input(value: Any) -> Any:
    if isinstance(value, bool):
        return value
    return "\n".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _parsed(field: FormField, text: str) -> Any:
    if field.control == "lines":
        return [line for line in text.split("\n") if line.strip()]
    text = text.strip()
    if field.control == "number" and text:
        try:
            return int(text) if int in _types(field.option) else float(text)
        except ValueError:
            return text  # the schema says what is wrong with it
    return text if text or _types(field.option) == {str} else None
