"""The comments that sit beside an entry's heading: its id marker and its metadata."""

import base64
import re
import uuid
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_EVENTS = 200
MAX_REASON_CHARS = 300
IMPORTANCE = ("low", "medium", "high")

MARKER_START = re.compile(r"<!--\s*wb-memory\b", re.IGNORECASE)
_MARKER = re.compile(r"<!--\s*wb-memory:\s*([\w-]+)=*\s*-->", re.IGNORECASE)
_BOOKKEEPING = re.compile(r"(?:^|\n)[ \t]*<!--[ \t]*wb-memory\b.*|\n{0,2}<!-- wb-distill-batch:.*", re.IGNORECASE)
_KEY = r"(tags|date|importance|expiry)\s*[:：]"
_METADATA_START = re.compile(rf"<!--\s*{_KEY}", re.IGNORECASE)
_FIELD = re.compile(rf"\b{_KEY}", re.IGNORECASE)
_DATE = re.compile(r"(\d{4})\s?[-/.年]\s?(\d{1,2})\s?[-/.月]\s?(\d{1,2})(?!\d)")


def _timestamp(text: str) -> str:
    datetime.fromisoformat(text)
    return text


EntryId = Annotated[str, Field(pattern=r"^mem_[0-9a-f]{32}$")]
Action = Literal["migrate", "created", "correct", "retract", "restore"]


class Event(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    action: Action
    at: Annotated[str, AfterValidator(_timestamp)]
    reason: str = Field(max_length=MAX_REASON_CHARS)
    related: EntryId | None = None


class Marker(BaseModel):
    """An entry's id, state, history and place in its chain of corrections."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    v: Literal[1]
    id: EntryId
    state: Literal["current", "superseded", "retracted"]
    predecessor: EntryId | None = Field(default=None, alias="from")
    by: EntryId | None = None
    events: tuple[Event, ...] = Field(min_length=1, max_length=MAX_EVENTS)

    def line(self) -> str:
        data = self.model_dump_json(exclude_none=True).encode()
        return f"<!-- wb-memory:{base64.urlsafe_b64encode(data).decode().rstrip('=')} -->"


def read_marker(line: str) -> Marker | None:
    """None if the marker is damaged."""
    match = _MARKER.fullmatch(line.strip())
    try:
        return Marker.model_validate_json(base64.urlsafe_b64decode(match[1] + "==")) if match else None
    except ValueError:
        return None


def size(text: str) -> int:
    """The characters that count towards a size or a budget: all but id markers and distillation's receipts."""
    return len(_BOOKKEEPING.sub("", text))


def new_marker(first: Event, predecessor: str | None = None) -> Marker:
    fields = {"v": 1, "id": f"mem_{uuid.uuid4().hex}", "state": "current", "from": predecessor, "events": [first]}
    return Marker.model_validate(fields)


def event(action: Action, reason: str, at: datetime, related: str | None = None) -> Event:
    return Event(action=action, reason=reason, at=iso(at), related=related)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class Metadata:
    tags: tuple[str, ...] = ()
    day: date | None = None
    importance: str = ""
    expiry: date | None = None

    def line(self) -> str:
        """The comment that says this, or nothing if there is nothing to say."""
        tags = filter(None, (" ".join(re.sub(r"[^\w.+#/@ -]|--+", " ", tag).split()) for tag in self.tags))
        fields = {"tags": ",".join(tags), "date": self.day, "importance": self.importance, "expiry": self.expiry}
        said = " / ".join(f"{key}: {value}" for key, value in fields.items() if value)
        return f"<!-- {said} -->" if said else ""

    def correcting(self, old: "Metadata") -> "Metadata":
        """Prompts find an entry by its tags and importance, so a correction keeps them."""
        tags = tuple(dict.fromkeys(old.tags + self.tags))
        return replace(self, tags=tags, importance=old.importance or self.importance)


def is_metadata(line: str) -> bool:
    return bool(_METADATA_START.match(line.lstrip()))


def read_metadata(line: str) -> Metadata:
    _, *parts = _FIELD.split(line.partition("-->")[0])
    fields = {key.lower(): value.strip(" \t/|;") for key, value in zip(parts[::2], parts[1::2], strict=True)}
    importance = fields.get("importance", "").lower()
    return Metadata(
        tags=tuple(filter(None, map(str.strip, re.split("[,，、]", fields.get("tags", ""))))),
        day=find_date(fields.get("date", "")),
        importance=importance if importance in IMPORTANCE else "",
        expiry=find_date(fields.get("expiry", "")),
    )


def find_date(text: str) -> date | None:
    """The first date written year first. Other orders are ambiguous."""
    match = _DATE.search(text)
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None
