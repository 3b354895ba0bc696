"""Which files hold a history."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memoryhub.hosts import editors, formats, logs
from memoryhub.hosts.importing import notes
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.record import Host
from memoryhub.hosts.specstory.reader import FOLDER as SPECSTORY

_LOG_NAME = re.compile(r".+\.(jsonl|zstd?)", re.IGNORECASE)
_PASSED_OVER = {".git", ".venv", "node_modules"}


@dataclass(frozen=True)
class History:
    title: str
    files: list[Path]
    host: Host | None = None

    @property
    def size(self) -> int:
        return sum(map(size_of, self.files))


def histories() -> list[History]:
    """What each host has kept on this machine, and SpecStory in the projects that its editors have opened."""
    found = [
        History(host.title, _existing([host.history(host), *host.reader.stores()]), host) for host in HOSTS.values()
    ]
    projects = {Path.cwd(), *map(Path, editors.opened_folders())}
    found.append(History("SpecStory", _existing(sorted(project / SPECSTORY for project in projects))))
    return [history for history in found if history.files]


def find_files(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, and the logs whose session is also there in a newer format, with other seqs."""
    files = sorted(dict.fromkeys(file for path in paths for file in _files_in(path)), key=_order)
    headers = {file: header for file in files if not formats.store_reader(file) and (header := logs.edition(file))}
    newest = dict(sorted(headers.values(), key=lambda header: header[1]))
    older = {file for file, (session, version) in headers.items() if version < newest[session]}
    return [file for file in files if file not in older], sorted(older)


def size_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _existing(paths: Iterable[Path]) -> list[Path]:
    return find_files(filter(os.path.exists, paths))[0]


def _files_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = set(folders) - _PASSED_OVER
        for file in filter(os.path.isfile, (Path(folder, name) for name in names)):
            if _LOG_NAME.fullmatch(file.name) or formats.store_reader(file) or notes.holds_notes(file):
                yield file


def _order(path: Path) -> tuple[bool, bool, float, Path]:
    """The first to tell of a turn keeps it: so a host's own database, then its logs, then Markdown; forks last."""
    changed = 0.0
    with suppress(OSError):
        changed = path.stat().st_mtime
    return path.suffix.lower() == ".md", bool(_LOG_NAME.fullmatch(path.name)), changed, path
