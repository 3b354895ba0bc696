"""Reads a host's raw events into the journal's vocabulary, telling the host by content."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memoryhub.errors import Invalid
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.reader import Reader
from memoryhub.hosts.rows import Row
from memoryhub.hosts.specstory.reader import SpecStoryReader
from memoryhub.hosts.transcript import TranscriptReader
from memoryhub.journal.events import Conversation
from memoryhub.phrases import phrase

READERS = {name: host.reader for name, host in HOSTS.items()}
TRANSCRIPT_READERS = {name: reader for name, reader in READERS.items() if issubclass(reader, TranscriptReader)}
STORE_READERS: list[type[Reader]] = [*READERS.values(), SpecStoryReader]
TITLES = ", ".join(host.title for host in HOSTS.values())


def read_events(session: Conversation, rows: list[dict[str, Any]]) -> Conversation:
    """The `events` of an ingest request. What `session` says wins over a header row."""
    if not rows:
        return session
    parsed = [Row(row, f"events[{index}]") for index, row in enumerate(rows)]
    reader = recognise(parsed) or READERS.get(session.host)
    if reader is None:
        raise Invalid(phrase("events[0].type fits no known format (%(hosts)s). Send turns instead.", hosts=TITLES))
    if not reader.begins(parsed):
        raise Invalid(
            phrase(
                "events: a %(host)s transcript has no numbering of its own, so send it from its first line.",
                host=reader.host,
            )
        )
    return reader(session).read(parsed)


def recognise(rows: Iterable[Row]) -> type[Reader] | None:
    return next((reader for row in rows for reader in READERS.values() if reader.recognises(row)), None)


def store_reader(path: Path) -> type[Reader] | None:
    return next((reader for reader in STORE_READERS if reader.is_store(path)), None)
