"""What an app declares in its `moving.py`, so that its rows and files follow a workspace that moves or is merged."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Model

from memoryhub.workspaces.models import Workspace


@dataclass(frozen=True)
class Clash:
    """Two workspaces can each have a row that means the same. One stays, and all that referred to the other follows."""

    model: type[Model]
    combine: Callable[[Any, Any], None] | None = None  # changes the row that stays, given the one that goes
    by: Sequence[str] = ()  # the fields that make them the same. Default: the model's unique constraints


@dataclass(frozen=True)
class Brought:
    """A file on its way into a workspace's folder."""

    path: str  # within that folder, with forward slashes
    data: bytes
    is_executable: bool = False


@dataclass(frozen=True)
class Moving:
    """Without one, an app's rows follow their foreign keys, and the files in a plugin's `folders` are copied."""

    clashes: Sequence[Clash] = ()
    # Given the old and the new place, as workspaces: what to bring, if not simply every file in its folders.
    files: Callable[[Workspace, Workspace], Iterable[Brought]] | None = None
    # Given a path, the text that is there and the one brought: one text with all of both. None: keep both files.
    join: Callable[[str, str, str], str | None] = lambda path, kept, brought: None
    # It has a new checkout, or (True) its files are in another folder now. May run twice.
    settle: Callable[[Workspace, bool], None] | None = None
    # Given the workspace that goes and the one that stays: before the transaction that moves the rows, and within it.
    before_merge: Callable[[Workspace, Workspace], None] | None = None
    merge: Callable[[Workspace, Workspace], None] | None = None
    merged: Callable[[Workspace], None] | None = None  # may run twice
    deleted: Callable[[], None] | None = None
