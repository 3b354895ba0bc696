"""What the service runs: `serve`, with the settings that `service install` saved and its output in a log.

It loads nothing else until the log is open, so that a broken upgrade shows there.
"""

import io
import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

FOLDER = "service"  # in the data folder
SETTINGS = "settings.json"
RUNNING = "running.lock"  # held for as long as the service runs
LOG = "server.log"
LOG_BYTES = 5_000_000


class RotatingLog(io.TextIOBase):
    """A stream, since tracebacks and commands' errors do not pass through `logging`."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.RLock()

    def write(self, text: str) -> int:
        # Neither a full disk nor, on Windows, a reader of the log may stop the server.
        with self.lock, suppress(OSError):
            with self.path.open("ab") as file:
                file.write(text.encode(errors="replace"))
                is_full = file.tell() > LOG_BYTES
            if is_full and text.endswith("\n"):
                self.path.replace(f"{self.path}.1")
        return len(text)


def main() -> None:
    folder = Path(sys.argv[-1], FOLDER)
    sys.stdout = sys.stderr = RotatingLog(folder / LOG)
    saved = json.loads((folder / SETTINGS).read_bytes())
    os.environ.update(saved["environment"], MEMORYHUB_HOME=str(folder.parent))
    sys.argv[1:] = ["serve", "--no-link", "--host", saved["host"], "--port", str(saved["port"])]

    from filelock import FileLock

    from memoryhub import cli

    with FileLock(folder / RUNNING, timeout=30):
        cli.main()
