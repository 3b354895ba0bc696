"""A session's transcript as lines that can be read on from an offset."""

import os


class FileLog:
    """A file that the host appends to. A host with a database has a class like this, with offsets of its own kind."""

    start = 0

    def __init__(self, path: str, session: str) -> None:
        self.path = path

    def end(self) -> int:
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0

    def was_replaced(self, offset: int) -> bool:
        return offset > self.end()

    def read(self, offset: int, size: int) -> tuple[list[bytes], bool]:
        """About `size` bytes of lines, and whether they are the last."""
        with open(self.path, "rb") as file:
            file.seek(offset)
            lines = file.readlines(size)
            return lines, not file.read(1) or not lines[-1].endswith(b"\n")

    def after(self, offset: int, lines: list[bytes]) -> int:
        return offset + sum(map(len, lines))
