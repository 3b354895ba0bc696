"""Retention. It runs only when asked, after a preview, and never touches pins or entries."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from django.utils import timezone

from memoryhub.errors import Conflict
from memoryhub.files import storage
from memoryhub.memory.entries import documents, resemblance
from memoryhub.memory.folder import ACTION_BACKUP, ARCHIVE, MEMORY, Folder, change_file, epoch_ms, held, with_line
from memoryhub.memory.formats.entries import Entry, fingerprint
from memoryhub.memory.formats.markers import find_date, size
from memoryhub.memory.pipelines import activity
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.workspaces.models import Workspace

_DAY_MS = 24 * 3600 * 1000


@dataclass(frozen=True)
class Plan:
    logs: list[str]  # move to archive/
    archives: list[str]  # move to the trash
    trash: list[int]  # deleted for good
    doomed: list[str]  # the files in that
    size: int
    over: bool  # then MEMORY.md is backed up
    duplicates: list[tuple[Entry, Entry, float]]  # reported only
    expired: list[Entry]  # reported only

    @property
    def token(self) -> str:
        """Ties a confirmation to the preview that was shown."""
        return fingerprint(repr((self.logs, self.archives, self.trash)))[:16]


def plan(workspace: Workspace, settings: MemorySettings) -> Plan:
    reader = Reader(workspace, settings)
    folder, chars = reader.folder, size(reader.text(MEMORY))
    current = [entry for entry in reader.memory().entries if entry.is_current]

    def outlived(day: date | None, retention: int) -> bool:
        return bool(retention and day and (reader.today - day).days > retention)

    archived = [file.base_name for file in documents.listing(folder, ARCHIVE)]
    oldest_trash = epoch_ms() - settings.trash_retention_days * _DAY_MS if settings.trash_retention_days else 0
    return Plan(
        logs=[name for day, (name,) in reversed(folder.logs().items()) if outlived(day, settings.log_retention_days)],
        archives=[name for name in archived if outlived(_day_of(name), settings.archive_retention_days)],
        trash=[stamp for stamp in documents.stamps(folder) if stamp < oldest_trash],
        doomed=[file.base_name for at, file in documents.trashed(folder) if at.timestamp() * 1000 < oldest_trash],
        size=chars,
        over=chars > settings.memory_char_threshold,
        duplicates=resemblance.similar_pairs(current, settings.dup_threshold),
        expired=expired(current, reader.today),
    )


def _day_of(name: str) -> date | None:
    backup = ACTION_BACKUP.match(name)
    return datetime.fromtimestamp(int(backup[1]) / 1000, UTC).date() if backup else find_date(name)


def expired(entries: list[Entry], today: date) -> list[Entry]:
    """They are still recalled: only a person can tell whether one has stopped being true."""
    return [entry for entry in entries if entry.metadata.expiry and entry.metadata.expiry < today]


def run(workspace: Workspace, settings: MemorySettings, token: str | None = None) -> Plan:
    if not settings.gc_enabled:
        raise Conflict(phrase("Cleanup is switched off. Turn on gcEnabled first."))
    folder = Folder(workspace)
    with storage.locked(folder.root):
        todo = plan(workspace, settings)
        if token is not None and token != todo.token:
            raise Conflict(phrase("The files have changed since the preview. Look at it again."))
        for stamp in todo.trash:
            documents.purge(folder, stamp)
        for name in todo.archives:
            documents.discard(folder, ARCHIVE, name)
        for name in todo.logs:
            _archive(folder, name)
        if todo.over:
            folder.back_up(folder.read(MEMORY), settings.day_of(timezone.now()))
    message = phrase(
        "Logs archived: %(logs)s. Archived files trashed: %(archives)s. Deleted from the trash: %(trash)s.",
        logs=len(todo.logs),
        archives=len(todo.archives),
        trash=len(todo.trash),
    )
    activity.note(workspace, activity.Stage.CLEANUP, message)
    return todo


def _archive(folder: Folder, name: str) -> None:
    path, destination = folder.path(name), folder.path(ARCHIVE, name)
    with storage.locked(path):
        if not destination.exists():
            documents.move(folder, (name,), (ARCHIVE, name))
            return
        with held(path) as file:
            change_file(destination, lambda old: old if file.text in old else with_line(old, file.text.rstrip("\n")))
            storage.remove(path, expected=file.revision)
