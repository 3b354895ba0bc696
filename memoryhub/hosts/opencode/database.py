"""A session in OpenCode's SQLite file, as one line for each finished message. The hook loads this too."""

import os

from memoryhub.hosts.client import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from sqlite3 import Connection

# Ids alone do not sort: the clock in them wraps round every 26 months.
PLACE = "printf('%015d %s', time_created, id)"


def location() -> str:
    folder = os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "opencode")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    of_builds = sorted(name for name in names if name.startswith("opencode-") and name.endswith(".db"))
    usual = of_builds[0] if of_builds and "opencode.db" not in names else "opencode.db"
    return os.path.normpath(os.path.join(folder, os.environ.get("OPENCODE_DB") or usual))


def messages(database: "Connection", session: str, after: str = "") -> "Iterator[str]":
    """Each is `{"place", "info", "parts"}`. They end before one that is still being written."""
    query = f"SELECT {PLACE}, id, data FROM message WHERE session_id = ? AND {PLACE} > ? ORDER BY 1"
    rows = [(*row, _info(row[2])) for row in database.execute(query, (session, after))]
    replies = [number for number, row in enumerate(rows) if row[3].get("role") == "assistant"]
    # An unfinished reply that another follows was cut off for good.
    if replies and not rows[replies[-1]][3].get("time", {}).get("completed"):
        del rows[replies[-1] :]
    for place, key, data, _ in rows:
        parts = [part for (part,) in database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (key,))]
        if parts or place != rows[-1][0] or replies[-1:] == [len(rows) - 1]:  # a prompt's parts follow it in a moment
            yield f'{{"place": "{place}", "info": {data}, "parts": [{", ".join(parts)}]}}\n'


def _info(data: str) -> dict:
    try:
        return dict(quick_json.loads(data))
    except (ValueError, TypeError):
        return {}


class DatabaseLog:
    """As `FileLog`. An offset is the place of the last message read."""

    start = ""

    def __init__(self, path: str, session: str) -> None:
        self.path, self.session = path, session

    def end(self) -> str:
        if not os.path.isfile(self.path):
            return ""
        query = f"SELECT max({PLACE}) FROM message WHERE session_id = ?"
        return self._open().execute(query, (self.session,)).fetchone()[0] or ""

    def was_replaced(self, offset: str) -> bool:
        return False  # what follows an undo has later places

    def mark(self, offset: str) -> int:
        return 0

    def read(self, offset: str, size: int) -> tuple[list[bytes], bool]:
        lines: list[bytes] = []
        for line in messages(self._open(), self.session, offset):
            if size < 0:
                return lines, False
            lines.append(line.encode(errors="replace"))
            size -= len(line)
        return lines, True

    def after(self, offset: str, lines: list[bytes]) -> str:
        return lines[-1].split(b'"', 4)[3].decode() if lines else offset

    def _open(self) -> "Connection":
        import sqlite3

        database = sqlite3.connect(self.path, timeout=1)
        database.execute("PRAGMA query_only = ON")
        database.text_factory = lambda data: data.decode(errors="replace")
        return database
