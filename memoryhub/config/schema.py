"""How settings are declared. One declaration drives the panel, the API, validation and the reference page."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Section(BaseModel):
    """Keys that nest under one name. Attributes are snake_case; users see them in camelCase."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, allow_inf_nan=False)


class Settings(Section):
    name: ClassVar[str]  # as in /api/v1/settings/{name}
    leading: ClassVar[tuple[str, ...]] = ()  # the few keys that people change; the panel folds the rest

    def objections(self, before: Self) -> dict[str, str]:
        """What is wrong with the values that are new, by key. Unlike a validator, it lets stored ones load."""
        return {}


@dataclass(frozen=True, eq=False)
class About:
    title: "StrOrPromise"
    help: "StrOrPromise"
    group: "StrOrPromise"
    admin_only: bool
    site_only: bool
    widget: str


def setting(
    default: Any,
    title: "StrOrPromise",
    help: "StrOrPromise",
    *,
    group: "StrOrPromise" = "",
    admin_only: bool = False,
    site_only: bool = False,
    widget: str = "",
    **constraints: Any,
) -> Any:
    """Declare a bool, int, float, str, Literal or tuple[str, ...] setting; a str or number may be optional.

    `admin_only` is for paths, model routes and redaction: only a site admin may change them.
    `site_only` settings cannot be overridden in a workspace.
    `widget` may be "provider" or "model", which offer the known ones.
    """
    field = Field(default, **constraints)
    field.metadata.append(About(title, help, group, admin_only, site_only, widget))
    return field


@dataclass(frozen=True)
class Option:
    key: str  # dotted
    field: FieldInfo
    about: About

    @property
    def is_duration(self) -> bool:
        """Whether it counts milliseconds."""
        return self.key.endswith("Ms")


@functools.cache
def options_of(schema: type[Section], prefix: str = "") -> dict[str, Option]:
    options: dict[str, Option] = {}
    for name, field in schema.model_fields.items():
        key = prefix + (field.alias or name)
        if isinstance(field.default, Section):
            options |= options_of(type(field.default), f"{key}.")
        else:
            options[key] = Option(key, field, next(item for item in field.metadata if isinstance(item, About)))
    return options


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) and value else {prefix + key: value}
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        *sections, name = key.split(".")
        functools.reduce(lambda level, section: level.setdefault(section, {}), sections, nested)[name] = value
    return nested


def values_of(settings: Section) -> dict[str, Any]:
    return flatten(settings.model_dump(mode="json", by_alias=True))
