"""Typed access to a host's raw JSON rows. A wrong type is refused with the field's path."""

import json
from datetime import UTC, datetime
from typing import Any

from memoryhub.errors import Invalid, TooLarge
from memoryhub.phrases import phrase

LARGEST_NUMBER = 2**31 - 1
ROW_PARTS = 500_000  # each can cost 200 bytes once parsed


class Row:
    """A JSON object and where it was found."""

    __slots__ = ("path", "values")

    def __init__(self, values: Any, path: str) -> None:
        if not isinstance(values, dict):
            raise Invalid(phrase("%(field)s must be an object.", field=path))
        self.values: dict[str, Any] = values
        self.path = path

    def get(self, key: str) -> Any:
        return self.values.get(key)

    def text(self, key: str) -> str:
        value = self.values.get(key)
        if value is not None and not isinstance(value, str):
            raise Invalid(phrase("%(field)s must be a string.", field=f"{self.path}.{key}"))
        return value or ""

    def number(self, key: str) -> int:
        value = self.values.get(key)
        if type(value) is not int or not 0 <= value <= LARGEST_NUMBER:
            raise Invalid(
                phrase(
                    "%(field)s must be a whole number from 0 to %(most)s.",
                    field=f"{self.path}.{key}",
                    most=LARGEST_NUMBER,
                )
            )
        return value

    def optional_number(self, key: str) -> int | None:
        return None if self.values.get(key) is None else self.number(key)

    def child(self, key: str) -> "Row":
        value = self.values.get(key)
        return Row({} if value is None else value, f"{self.path}.{key}")

    def blocks(self, key: str = "content") -> list["Row"]:
        """Message content, which every host writes as a list of blocks or as bare text."""
        value = self.values.get(key) or []
        if isinstance(value, str):
            value = [{"type": "text", "text": value}]
        if not isinstance(value, list):
            raise Invalid(phrase("%(field)s must be a string or a list.", field=f"{self.path}.{key}"))
        return [Row(block, f"{self.path}.{key}[{index}]") for index, block in enumerate(value)]

    def texts(self, key: str = "content") -> list[str]:
        """The text blocks alone: no image, file or reasoning."""
        return [block.text("text") for block in self.blocks(key) if block.text("type").endswith("text")]

    def json_text(self, key: str) -> str:
        value = self.values.get(key)
        if value is None or isinstance(value, str):
            return value or ""
        return json.dumps(value, ensure_ascii=False)

    def time(self, key: str) -> datetime | None:
        """Milliseconds since 1970, or ISO 8601."""
        value = self.values.get(key)
        if value is None:
            return None
        try:
            if not isinstance(value, str):
                return datetime.fromtimestamp(value / 1000, UTC)
            moment = datetime.fromisoformat(value)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, TypeError, OverflowError, OSError):
            raise Invalid(
                phrase("%(field)s must be an ISO 8601 time or milliseconds since 1970.", field=f"{self.path}.{key}")
            ) from None


def parse_row(text: str, path: str) -> Row:
    if len(text) > ROW_PARTS and sum(map(text.count, "{[,")) > ROW_PARTS:
        raise TooLarge(phrase("The body has too many parts. Send it in pieces."))
    try:
        return Row(json.loads(text), path)
    except (ValueError, RecursionError):
        raise Invalid(phrase("%(field)s must be an object.", field=path)) from None
