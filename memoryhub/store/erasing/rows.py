"""Forgetting in the database."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Model, Q, QuerySet

from memoryhub.database import write_transaction
from memoryhub.journal.models import Ledger
from memoryhub.phrases import phrase
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.scrub import Format, Scrub, as_name, in_json, plain

_BATCH_ROWS = 100


@dataclass(frozen=True)
class Rows:
    """Where a model holds users' text. Nothing else of it is touched."""

    model: type[Model]
    place: str  # what the report calls them, marked with gettext_noop; blank for rows that only mirror files
    text: Sequence[str] = ()  # text or JSON fields; "tools.arguments" is one key within a JSON field
    formats: Mapping[str, Format] = field(default_factory=dict)  # likewise, for those that are not plain text
    only: Q = field(default_factory=Q)
    workspace: str = "workspace"  # the lookup that leads to a row's workspace
    session: str = ""  # the lookup that leads to its session's key, if the row goes with that session
    goes_whole: bool = False  # a row that holds the text is deleted
    url: Callable[[Any], str] | None = None  # of a row's page. Without one, a preview quotes nothing of it
    lock: Callable[[Any], AbstractContextManager[None]] | None = None  # what its other writers hold

    @property
    def paths(self) -> dict[str, Format]:
        return dict.fromkeys(self.text, plain) | dict(self.formats)

    @property
    def columns(self) -> set[str]:
        return {path.partition(".")[0] for path in self.paths}

    def of(self, forgetting: Forgetting) -> QuerySet[Any]:
        return forgetting.within(self.model._base_manager.filter(self.only), self.workspace)

    def names(self, forgetting: Forgetting) -> Iterator[str]:
        for column in self.columns.intersection(path for path, erase in self.formats.items() if erase is as_name):
            yield from self.of(forgetting).values_list(column, flat=True).distinct()

    def erase(self, forgetting: Forgetting) -> None:
        if self.paths and not forgetting.sessions:
            self._mask(forgetting)
        for session in forgetting.sessions if self.session else ():
            theirs = Q(**{self.workspace: session.workspace_id, self.session: session.key})
            delete(forgetting, phrase(self.place), self.model._base_manager.filter(self.only, theirs))

    def _mask(self, forgetting: Forgetting) -> None:
        found, place = [], self.place and phrase(self.place)
        for row in self.of(forgetting).order_by("-pk").values("pk", *self.columns).iterator(500):
            if changes := self._changes(row, forgetting.scrub):
                found.append(row["pk"])
                if forgetting.note(place, key_of(self.model, row["pk"])) and self.url:
                    old, new = (_strings([values[column] for column in sorted(changes)]) for values in (row, changes))
                    for page in map(self.url, self.model._base_manager.filter(pk=row["pk"])):
                        forgetting.quote(place, old, new, page)
        for start in range(0, 0 if forgetting.dry_run else len(found), _BATCH_ROWS):
            self._write(forgetting, self.model._base_manager.filter(pk__in=found[start : start + _BATCH_ROWS]))

    def _write(self, forgetting: Forgetting, rows: QuerySet[Any]) -> None:
        """Each row is read again under its writers' locks, or what arrived since the search would be lost."""
        with ExitStack() as held:
            for lock in map(self.lock, rows.order_by("pk")) if self.lock else ():
                held.enter_context(lock)
            held.enter_context(ingest_held(forgetting))
            if self.goes_whole:
                rows.delete()
            for row in list(rows.order_by("pk").select_for_update().values("pk", *self.columns)):
                if changes := self._changes(row, forgetting.scrub):
                    rows.filter(pk=row["pk"]).update(**changes)

    def _changes(self, row: dict[str, Any], scrub: Scrub) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for path, erase in self.paths.items():
            column, *keys = path.split(".")
            if (value := in_json(changes.get(column, row[column]), scrub, erase, keys)) != row[column]:
                width = getattr(self.model._meta.get_field(column), "max_length", None)
                changes[column] = value[:width] if width else value
        return changes


def delete(forgetting: Forgetting, place: str, rows: QuerySet[Any]) -> None:
    for pk in rows.values_list("pk", flat=True).iterator():
        forgetting.note(place, key_of(rows.model, pk))
    if not forgetting.dry_run:
        rows.delete()


def key_of(model: type[Model], pk: Any) -> tuple[str, Any]:
    return model._meta.db_table, pk


@contextmanager
def ingest_held(forgetting: Forgetting) -> Iterator[None]:
    """A transaction with the locks that ingest takes, so that no event slips in between a read and a write."""
    with write_transaction():
        list(Ledger.objects.select_for_update().filter(workspace__in=forgetting.workspaces).order_by("pk"))
        yield


def _strings(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_strings, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""
