"""Reads that remember what they saw, and writes that refuse to overwrite anything else."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from filelock import BaseFileLock, FileLock, Timeout

from memoryhub import limits
from memoryhub.errors import Conflict, Invalid, TooLarge, Unavailable
from memoryhub.files.sharing import patiently
from memoryhub.phrases import phrase
from memoryhub.text.diffing import LineMatcher

ABSENT = ""  # the revision of a file that does not exist
TEMP_SUFFIX = ".memoryhub-tmp"
_LOCK_SECONDS = 30
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Snapshot:
    """A file as it was read."""

    path: Path
    data: bytes
    text: str  # without a BOM, and with LF line ends
    revision: str

    @property
    def exists(self) -> bool:
        return self.revision != ABSENT

    def encode(self, text: str) -> bytes:
        """`text` with this file's BOM. A line that stays keeps its line end, and a new one gets the usual one."""
        if b"\r" in self.data:
            ends, lines = _LINE_END.findall(self.data.decode()), _LINE_END.split(text)
            wanted = [max(sorted(set(ends)), key=ends.count)] * len(lines)
            if len(set(ends)) > 1:
                for old, new, size in LineMatcher(self.text.split("\n")[:-1], lines).get_matching_blocks():
                    wanted[new : new + size] = ends[old : old + size]
            text = "".join(line + end for line, end in zip(lines, [*wanted[:-1], ""], strict=True))
        return text.encode("utf-8-sig" if self.data.startswith(b"\xef\xbb\xbf") else "utf-8")


def revision_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read(path: Path) -> Snapshot:
    """A missing file reads as empty, with the revision ABSENT."""
    try:
        if path.stat().st_size > limits.MARKDOWN_FILE_BYTES:
            megabytes = limits.MARKDOWN_FILE_BYTES // limits.MEGABYTE
            raise TooLarge(phrase("%(name)s is larger than %(limit)s MB. Split it.", name=path.name, limit=megabytes))
        data = path.read_bytes()
        text = data.decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return Snapshot(path, b"", "", ABSENT)
    except UnicodeDecodeError:
        raise Invalid(phrase("%(name)s is not UTF-8 text. Save it as UTF-8.", name=path.name)) from None
    except OSError as error:
        raise Unavailable(phrase("Cannot read %(path)s: %(cause)s.", path=path, cause=error.strerror)) from None
    return Snapshot(path, data, text.replace("\r\n", "\n").replace("\r", "\n"), revision_of(data))


def write(path: Path, text: str, *, expected: str) -> str:
    """Write `text` if the file still has the revision `expected`. Returns the new revision. A link stays a link."""
    with locked(path):
        data = unchanged(path, expected).encode(text)
        replace(path.resolve() if path.is_symlink() else path, data, recheck=lambda: unchanged(path, expected))
    return revision_of(data)


def remove(path: Path, *, expected: str) -> None:
    with locked(path):
        unchanged(path, expected)
        patiently(lambda: path.unlink(missing_ok=True), lambda: unchanged(path, expected))


def replace(path: Path, data: bytes, *, private: bool = False, recheck: Callable[[], object] = lambda: None) -> None:
    """Put `data` in place whole or not at all. `recheck` runs after a wait, in which the file may have been saved."""
    temporary = path.with_name(f".{secrets.token_hex(6)}{TEMP_SUFFIX}")
    mode = 0o600 if private else 0o666
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if not private and path.exists():
                shutil.copymode(path, temporary)
            patiently(lambda: temporary.replace(path), recheck)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise Unavailable(phrase("Cannot write %(path)s: %(cause)s.", path=path, cause=error.strerror)) from None


def create_once(path: Path, secret: str) -> str:
    """The secret in `path`, which becomes `secret` if there is none yet."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        with locked(path):
            if not path.exists():
                replace(path, secret.encode(), private=True)
    return path.read_text("utf-8-sig").strip()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold `path`, a file or a folder, against other threads and processes. The holder may take it again."""
    # Lock files live in the data folder, so that they never litter a user's project.
    name = hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:32]
    lock = FileLock(settings.DATA_DIR / "locks" / name, is_singleton=True)
    try:
        lock.acquire(timeout=_LOCK_SECONDS, poll_interval=0.01)
    except Timeout:
        raise Unavailable(phrase("%(path)s is busy. Try again shortly.", path=path)) from None
    try:
        yield
    finally:
        _release(lock)


def remove_stale_locks() -> None:
    """Those that a killed process left."""
    for path in (settings.DATA_DIR / "locks").glob("[0-9a-f]" * 32):
        with suppress(Timeout):
            _release(FileLock(path, is_singleton=True).acquire(timeout=0).lock)


def _release(lock: BaseFileLock) -> None:
    # Whoever waits sees that the file has gone, and makes it anew. Windows refuses, and removes it on release.
    if lock.lock_counter == 1:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
    lock.release()


def unchanged(path: Path, expected: str) -> Snapshot:
    current = read(path)
    if current.revision != expected:
        raise Conflict(phrase("%(name)s changed meanwhile. Look at it again, then retry.", name=path.name))
    return current
