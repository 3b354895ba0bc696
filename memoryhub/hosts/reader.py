"""What every host's reader offers to ingest and import."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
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

    @abstractmethod
    def read(self, rows: Iterable[Row], skipped: list[str] | None = None) -> Conversation:
        """With `skipped`, a row that can be done without is noted there and not refused."""
