"""Importing into a server, over its API. It remembers what it has, so a run that was cut off goes on from there."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from pydantic import TypeAdapter

from memoryhub import limits
from memoryhub.errors import TooMany, Unauthorized, Unavailable
from memoryhub.hosts.importing.destination import Destination, Interrupted, Stored, Taken
from memoryhub.hosts.setup.connection import Connection
from memoryhub.journal.events import Conversation, NewEvent
from memoryhub.notes import Note
from memoryhub.phrases import message_of
from memoryhub.text.cleaning import cut_middle, storable

LONGEST_WAIT_SECONDS = 600  # for one request
_SESSION_FIELDS = ("id", "cwd", "host", "git_root", "git_remote", "git_commit")

Answer = TypeVar("Answer", Stored, Taken)


@dataclass
class Server(Destination):
    connection: Connection

    def has_provider(self) -> bool:
        return bool(self._patiently(lambda: self.connection.get("imports"))["has_provider"])

    def look_up(self, session: Conversation) -> Stored:
        return self._post("imports/look-up", _described(session), Stored)

    def prepare(self, session: Conversation) -> Conversation:
        """The server redacts, and then cuts each text much shorter, which takes away a secret that this cut halved."""
        cut = (replace(each, size=each.size or len(each.text)) for each in session.events)
        return replace(session, events=[replace(e, text=cut_middle(e.text, 2 * limits.MESSAGE_CHARS)) for e in cut])

    def store(self, piece: Conversation, *, dry_run: bool, may_spend: bool) -> Taken:
        body = {"session": _described(piece), "events": list(map(_event, piece.events)), "digest": piece.digest}
        flags = {"is_rewritten": piece.is_rewritten, "dry_run": dry_run, "may_spend": may_spend}
        return self._post("imports/events", {**body, **flags}, Taken)

    def propose(self, place: Conversation, notes: list[Note], *, dry_run: bool) -> Taken:
        body = {"session": _described(place), "notes": list(map(asdict, notes)), "dry_run": dry_run}
        return self._post("imports/notes", body, Taken)

    def consent(self, *, dry_run: bool) -> Taken:
        return self._post("imports/consent", {"dry_run": dry_run}, Taken)

    def _post(self, route: str, body: dict[str, Any], kind: type[Answer]) -> Answer:
        return _ADAPTERS[kind].validate_python(self._patiently(lambda: self.connection.post(route, body)))

    def _patiently(self, request: Callable[[], Any]) -> Any:
        waited = 0.0
        while True:
            try:
                return request()
            except TooMany as busy:
                waited += (pause := max(busy.seconds, 1))
                if waited > LONGEST_WAIT_SECONDS:
                    raise Interrupted(message_of(busy)) from None
                time.sleep(pause)
            except (Unauthorized, Unavailable) as refusal:
                raise Interrupted(message_of(refusal)) from None


_ADAPTERS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (Stored, Taken)}


def _described(session: Conversation) -> dict[str, Any]:
    values = {name: storable(getattr(session, name)) for name in _SESSION_FIELDS}
    return values | {"parentSession": storable(session.parent), "origin": "subagent" if session.is_subagent else None}


def _event(event: NewEvent) -> dict[str, Any]:
    values = {name: getattr(event, name) for name in NewEvent.__slots__}
    values |= {name: storable(values[name]) for name in ("text", "name", "call_id")}
    return values | {"time": event.time and event.time.isoformat()}
