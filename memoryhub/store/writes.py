"""The one way in which a skill, a memory file or a knowledge document is written.

A write takes the file as it was read, refuses if that has changed or is in conflict, and returns its new revision.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memoryhub.files import conflicts, storage
from memoryhub.files.storage import Snapshot
from memoryhub.store import versions
from memoryhub.store.models import Cause, Key, Source


def write(key: Key, file: Snapshot, text: str, cause: Cause, sources: Iterable[Source] = (), **details: Any) -> str:
    """Keeps the text that is replaced, and the new one. `details` are fields of the Version."""
    with storage.locked(file.path):
        _check(file, text)
        storage.unchanged(file.path, file.revision)
        if file.exists and file.text != text:
            versions.keep(key, file.text, Cause.FOUND)
        record(key, sources)
        revision = storage.write(file.path, text, expected=file.revision)
        versions.keep(key, text, cause, **details)
    return revision


def add(file: Snapshot, text: str) -> str:
    """For a new entry, or a line more in a log. Nothing is lost, so no version is kept, and it stays cheap."""
    _check(file, text)
    return storage.write(file.path, text, expected=file.revision)


def generate(path: Path, text: str) -> str:
    """For a document that is made from the journal and names its source itself. It may quote a merge conflict.

    The caller holds the folder, and has checked that nothing is at `path` but its own earlier work.
    """
    storage.replace(path, data := text.encode())
    return storage.revision_of(data)


def record(key: Key, sources: Iterable[Source]) -> None:
    """Before the write: after a crash, a source without text is harmless, but text without one is never forgotten."""
    rows = list(sources)
    for source in rows:
        source.area, source.path = key.area, key.path
    Source.objects.bulk_create(rows)


def _check(file: Snapshot, text: str) -> None:
    conflicts.require_merged(file.path, file.text)
    conflicts.refuse_markers(text)
