"""What every host's reader offers to ingest and import."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from memoryhub.hosts.rows import Row
from memoryhub.journal.events import Conversation


class Reader(ABC):
    host: ClassVar[str]
    is_renumbered: ClassVar[bool] = False  # the host may give a session's events other numbers later

    def __init__(self, session: Conversation) -> None:
        self.session = replace(session, host=self.host, events=[])

    @staticmethod
    @abstractmethod
    def recognises(row: Row) -> bool: ...

    @staticmethod
    def begins(rows: list[Row]) -> bool:
        """Whether reading may start with these rows."""
        return True

    @staticmethod
    def edition(header: Row) -> tuple[tuple[str, str], int] | None:
        """For a host that keeps several logs of a session: its id and folder, and this log's version."""
        return None

    @staticmethod
    def session_at(path: Path) -> Conversation:
        """What the place of a log says of its session, for a host whose rows do not name their id or folder."""
        return Conversation("", "")

    @staticmethod
    def stores() -> list[Path]:
        """Where the host keeps stores on this machine, apart from its record's `history`."""
        return []

    @staticmethod
    def is_store(path: Path) -> bool:
        """Whether this, by its name, is a file of the host's that is not JSON lines: a database, say."""
        return False

    @staticmethod
    def sessions_in(path: Path) -> Iterator[tuple[Conversation, Iterable[Row]]]:
        """Each session in a store, and the rows to read it from."""
        return iter(())

    @abstractmethod
    def read(self, rows: Iterable[Row], skipped: list[str] | None = None) -> Conversation:
        """With `skipped`, a row that can be done without is noted there and not refused."""
