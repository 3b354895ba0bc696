"""A session's transcript as lines that can be read on from an offset."""

import os

MARK_BYTES = 2048
MARK_PRIME = 1_000_000_007


class FileLog:
    """A file that the host appends to. A host with a database has a class like this, with offsets of its own kind."""

    start = 0

    def __init__(self, path: str, session: str) -> None:
        self.path = path

    def end(self) -> int:
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0

    def was_replaced(self, offset: int) -> bool:
        return offset > self.end()

    def mark(self, offset: int) -> int:
        """Of what comes just before `offset`: a file that was cut down may have grown past it again."""
        if not (offset and os.path.isfile(self.path)):
            return 0
        with open(self.path, "rb") as file:
            file.seek(start := max(offset - MARK_BYTES, 0))
            return int.from_bytes(file.read(offset - start), "big") % MARK_PRIME

    def read(self, offset: int, size: int) -> tuple[list[bytes], bool]:
        """About `size` bytes of lines, and whether they are the last."""
        with open(self.path, "rb") as file:
            file.seek(offset)
            lines = file.readlines(size)
            return lines, not file.read(1) or not lines[-1].endswith(b"\n")

    def after(self, offset: int, lines: list[bytes]) -> int:
        return offset + sum(map(len, lines))
