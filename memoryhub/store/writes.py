"""The one way in which a skill, a memory file or a knowledge document is written.

Each function takes the file as it was read, refuses if it has changed since, and returns its new revision.
"""

from collections.abc import Iterable
from typing import Any

from memoryhub.errors import Invalid
from memoryhub.files import conflicts, storage
from memoryhub.files.storage import Snapshot
from memoryhub.phrases import phrase
from memoryhub.store import versions
from memoryhub.store.models import Cause, Key, Source, Version


def write(key: Key, file: Snapshot, text: str, cause: Cause, sources: Iterable[Source] = (), **details: Any) -> str:
    """Keeps the text that is replaced, and the new one. `details` are fields of the Version."""
    with storage.locked(file.path):
        _check(file, text)
        if file.exists and file.text != text:
            versions.keep(key, file.text, Cause.FOUND)
        revision = add(key, file, text, sources)
        versions.keep(key, text, cause, **details)
    return revision


def add(key: Key, file: Snapshot, text: str, sources: Iterable[Source] = ()) -> str:
    """For a change that loses nothing, such as a line more in a log. It needs no version, so it stays cheap."""
    _check(file, text)
    # Sources first: after a crash, a source without its text is harmless, but text without one is never forgotten.
    record(key, sources)
    return (
        file.revision if file.exists and text == file.text else storage.write(file.path, text, expected=file.revision)
    )


def restore(key: Key, file: Snapshot, version: Version, cause: Cause = Cause.RESTORED, **details: Any) -> str:
    return write(key, file, versions.unmasked(version, file.text), cause, **details)


def record(key: Key, sources: Iterable[Source]) -> None:
    rows = list(sources)
    for source in rows:
        source.area, source.path = key.area, key.path
    Source.objects.bulk_create(rows)


def _check(file: Snapshot, text: str) -> None:
    conflicts.require_merged(file.path, file.text)
    if conflicts.has_markers(text):
        raise Invalid(phrase("The text holds merge-conflict markers. Take them out, or indent them."))
