"""pydantic's errors as sentences that name the field."""

from collections.abc import Iterable, Mapping
from typing import Any

from memoryhub.errors import Invalid
from memoryhub.phrases import message_of, phrase


class InvalidFields(Invalid):
    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("; ".join(f"{key}: {text}" if key else text for key, text in list(problems.items())[:5]))
        self.problems = problems


def problems_of(errors: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """By field. They never quote the input, which may hold a secret."""
    return {_field_name(error["loc"]): _explain(error) for error in errors}


def _field_name(location: Iterable[str | int]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:100]}" for part in location).lstrip(".")


def _explain(error: Mapping[str, Any]) -> str:
    context = error.get("ctx", {})
    match error["type"].removesuffix("_parsing").removesuffix("_type"):
        case "missing":
            return phrase("This is required.")
        case "extra_forbidden":
            return phrase("There is no such key.")
        case "int" | "int_from_float":
            return phrase("Give a whole number.")
        case "float" | "finite_number":
            return phrase("Give a number.")
        case "bool":
            return phrase("Give true or false.")
        case "string":
            return phrase("Give text.")
        case "greater_than_equal":
            return phrase("Give %(limit)s or more.", limit=context["ge"])
        case "greater_than":
            return phrase("Give more than %(limit)s.", limit=context["gt"])
        case "less_than_equal":
            return phrase("Give %(limit)s or less.", limit=context["le"])
        case "less_than":
            return phrase("Give less than %(limit)s.", limit=context["lt"])
        case "string_too_long" | "too_long":
            return phrase("This is too long: the limit is %(limit)s.", limit=context["max_length"])
        case "string_too_short" | "too_short":
            return phrase("This is too short: the least is %(limit)s.", limit=context["min_length"])
        case "literal_error" | "enum":
            return phrase("Give one of %(choices)s.", choices=context["expected"])
        case "value_error":
            cause = context["error"]
            return message_of(cause) if isinstance(cause, Exception) else str(cause)
    return error["msg"]
