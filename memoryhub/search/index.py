"""A tantivy index as a disposable cache of a source of entries.

Any process may bring it up to date, one at a time. After each commit a seal records how far the index has followed
and what its files look like. An index that is missing, differs from its seal or fails to open is built again.
"""

import json
import logging
import math
import os
import re
import secrets
import shutil
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Protocol, TypeVar

import tantivy

from memoryhub.files import storage
from memoryhub.files.sharing import patiently
from memoryhub.search.schema import SCHEMA, VERSION, Entry, as_document

logger = logging.getLogger(__name__)
T = TypeVar("T")

_READ_ENTRIES = 500
_COMMIT_SECONDS = 3
_SEARCH_WAIT_SECONDS = 15
_WRITER_BYTES = 32_000_000
_OPEN_INDEXES = 256  # a search across workspaces reads each twice, and would reopen them all if fewer stayed open
# Windows' "access denied" and "in use", in both of tantivy's forms. The words are in the user's language.
_IN_USE = re.compile(r"(os error|code:) (5|32)\b")


@dataclass(frozen=True)
class State:
    epoch: str  # a new one discards all that was indexed
    revision: int  # of the last change. Changes must become visible in the order of their revisions
    count: int


class Source(Protocol):
    def state(self) -> State: ...

    def entries(self, after: int, through: int, limit: int) -> list[Entry]:
        """The first entries whose revisions lie in that range, in order."""

    def keys(self) -> Collection[int]: ...


@dataclass(frozen=True)
class _Seal:
    epoch: str
    generation: str  # a subfolder; Windows cannot replace files that a reader still has open
    revision: int = 0
    files: dict[str, list[int]] = field(default_factory=dict)
    version: int = VERSION

    def covers(self, state: State) -> bool:
        return (self.epoch, self.version) == (state.epoch, VERSION) and self.revision >= state.revision


class Damaged(Exception):
    pass


_searchers: OrderedDict[Path, tuple[_Seal, tantivy.Searcher]] = OrderedDict()
_searchers_lock = threading.Lock()


class Index:
    def __init__(self, folder: Path, source: Source) -> None:
        self.folder = folder
        self.source = source

    def read(self, use: Callable[[tantivy.Searcher], T], state: State) -> tuple[T, bool]:
        """What `use` makes of the index, and whether the index had reached `state` by then."""
        searcher, complete = self._searcher(state)
        try:
            with _damage_noticed():
                return use(searcher), complete
        except Damaged as damage:
            logger.warning("Rebuilding the search index in %s: %s", self.folder, damage)
            self.discard()
            searcher, complete = self._searcher(state)
            return use(searcher), complete

    def peek(self, use: Callable[[tantivy.Searcher], T], state: State) -> T | None:
        """What `use` makes of the index as it stands, or None if it is unusable. It never writes or waits."""
        with suppress(Damaged), _damage_noticed():
            seal = self._read_seal()
            if (seal.epoch, seal.version) != (state.epoch, VERSION):
                return None
            with _searchers_lock:
                known = _searchers.get(self.folder)
            if not (known and known[0] == seal and self._is_intact(seal)):
                known = self._remember(seal, self._opened(seal).searcher())
            return use(known[1])
        return None

    def follow(self, seconds: float = math.inf) -> bool:
        """Index what has changed, for about `seconds` at most. Returns whether that was all."""
        state, deadline = self.source.state(), time.monotonic() + seconds
        while not self._step()[0].covers(state):
            if time.monotonic() > deadline:
                return False
            state = replace(state, epoch=self.source.state().epoch)
            time.sleep(0.02)  # lets a waiting search take the lock
        return True

    def has_reached(self, state: State) -> bool:
        try:
            seal = self._read_seal()
        except (ValueError, TypeError, OSError):
            return False
        return seal.covers(state) and self._is_intact(seal)

    def discard(self) -> bool:
        """Returns whether all its files are gone."""
        with storage.locked(self.folder):
            self._clear()
            return not self.folder.exists()

    def remove_leftovers(self) -> None:
        """The generations that were in use when they were discarded."""
        if len(list(self.folder.glob("*/"))) > 1:
            with storage.locked(self.folder), suppress(OSError, ValueError, TypeError):
                for generation in set(self.folder.glob("*/")) - {self.folder / self._read_seal().generation}:
                    shutil.rmtree(generation)

    def _searcher(self, state: State) -> tuple[tantivy.Searcher, bool]:
        with _searchers_lock:
            known = _searchers.get(self.folder)
        # A mapped file that was cut short would crash the process, so the files are looked at before each use.
        if known and known[0].covers(state) and self._is_intact(known[0]):
            return known[1], True
        deadline = time.monotonic() + _SEARCH_WAIT_SECONDS
        while True:
            seal, searcher = self._step()
            if seal.covers(state) or time.monotonic() > deadline:
                return searcher, seal.covers(state)
            state = replace(state, epoch=seal.epoch)

    def _step(self) -> tuple[_Seal, tantivy.Searcher]:
        """Move towards the source by one commit at most."""
        with storage.locked(self.folder):
            state = self.source.state()
            try:
                with _damage_noticed():
                    opened = patiently(lambda: self._advance_from(self._open, state))
            except Damaged as damage:
                logger.warning("Rebuilding the search index in %s: %s", self.folder, damage)
                opened = patiently(lambda: self._advance_from(self._create, state))
            return self._remember(*opened)

    def _advance_from(
        self, start: Callable[[State], tuple[_Seal, tantivy.Index]], state: State
    ) -> tuple[_Seal, tantivy.Searcher]:
        try:
            return self._advance(*start(state), state)
        except ValueError as error:
            if _IN_USE.search(str(error)):
                raise PermissionError(str(error)) from error
            raise

    def _remember(self, seal: _Seal, searcher: tantivy.Searcher) -> tuple[_Seal, tantivy.Searcher]:
        with _searchers_lock:
            _searchers[self.folder] = seal, searcher
            _searchers.move_to_end(self.folder)
            if len(_searchers) > _OPEN_INDEXES:
                _searchers.popitem(last=False)
        return seal, searcher

    def _open(self, state: State) -> tuple[_Seal, tantivy.Index]:
        try:
            seal = self._read_seal()
        except FileNotFoundError:
            return self._create(state)
        if (seal.epoch, seal.version) != (state.epoch, VERSION) or seal.revision > state.revision:
            return self._create(state)
        return seal, self._opened(seal)

    def _opened(self, seal: _Seal) -> tantivy.Index:
        # A sealed file may be gone after a merge that was interrupted; opening fails if it is still needed.
        if any(seal.files.get(name, stamp) != stamp for name, stamp in self._stamps(seal).items()):
            raise Damaged("a file has changed")
        index = tantivy.Index.open(str(self.folder / seal.generation))
        index.config_reader("manual")
        return index

    def _create(self, state: State) -> tuple[_Seal, tantivy.Index]:
        self._clear()
        seal = _Seal(state.epoch, secrets.token_hex(4))
        (self.folder / seal.generation).mkdir(parents=True)
        index = tantivy.Index(SCHEMA, str(self.folder / seal.generation))
        index.config_reader("manual")
        return self._sealed(seal), index

    def _advance(self, seal: _Seal, index: tantivy.Index, state: State) -> tuple[_Seal, tantivy.Searcher]:
        if not seal.covers(state):
            revision = self._add_changes(index, seal.revision, state.revision)
            if revision == state.revision and index.searcher().num_docs != state.count:
                self._drop_removed(index)
            seal = self._sealed(replace(seal, revision=revision))
        elif seal.files != self._stamps(seal):
            seal = self._sealed(seal)
        searcher = index.searcher()
        if seal.covers(state) and searcher.num_docs < state.count and self.source.state() == state:
            raise Damaged("documents are missing")
        return seal, searcher

    def _add_changes(self, index: tantivy.Index, after: int, through: int) -> int:
        """Returns the revision that was reached."""
        deadline = time.monotonic() + _COMMIT_SECONDS
        with _writing(index) as writer:
            while after < through and time.monotonic() < deadline:
                entries = self.source.entries(after, through, _READ_ENTRIES)
                for entry in entries:
                    writer.delete_documents_by_term("key", entry.key)
                    writer.add_document(as_document(entry))
                after = entries[-1].revision if len(entries) == _READ_ENTRIES else through
        return after

    def _drop_removed(self, index: tantivy.Index) -> None:
        searcher = index.searcher()
        hits = searcher.search(tantivy.Query.all_query(), searcher.num_docs + 1, count=False).hits
        indexed = searcher.fast_field_values("key", [address for _score, address in hits])
        with _writing(index) as writer:
            for key in set(indexed).difference(self.source.keys()):
                writer.delete_documents_by_term("key", key)

    def _read_seal(self) -> _Seal:
        return _Seal(**json.loads((self.folder / "seal.json").read_bytes()))

    def _sealed(self, seal: _Seal) -> _Seal:
        seal = replace(seal, files=self._stamps(seal))
        storage.replace(self.folder / "seal.json", json.dumps(asdict(seal)).encode())
        return seal

    def _stamps(self, seal: _Seal) -> dict[str, list[int]]:
        """The size and time of each segment file. Those never change once written."""
        with os.scandir(self.folder / seal.generation) as files:
            stats = {file.name: file.stat() for file in files if file.name[0] != "." and file.name != "meta.json"}
        return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}

    def _is_intact(self, seal: _Seal) -> bool:
        try:
            return seal.files.items() <= self._stamps(seal).items()
        except OSError:
            return False

    def _clear(self) -> None:
        with _searchers_lock:
            _searchers.pop(self.folder, None)
        patiently(lambda: (self.folder / "seal.json").unlink(missing_ok=True))
        with suppress(OSError):
            patiently(lambda: shutil.rmtree(self.folder))


@contextmanager
def _writing(index: tantivy.Index) -> Iterator[tantivy.IndexWriter]:
    writer = index.writer(_WRITER_BYTES, 1)
    try:
        yield writer
        writer.commit()
    finally:
        writer.wait_merging_threads()  # also gives up tantivy's own lock
    index.reload()


@contextmanager
def _damage_noticed() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, OSError) as error:
        raise Damaged(str(error)) from error
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # a Rust panic; its class cannot be imported
            raise
        raise Damaged(str(error)) from error
