"""The files as recall sees them: redacted, since people write secrets into notes too, and indexed.

Everything here is cached by the text that it was made from, so a hand edit shows at once.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from django.contrib.auth.models import User
from django.utils import timezone

from memoryhub.config.redaction import Filter, redactor_for
from memoryhub.errors import Refusal
from memoryhub.memory.folder import COLD, MEMORY, PINNED, Folder, profile_path, quick_text
from memoryhub.memory.formats import cold, entries, lines, logs
from memoryhub.memory.formats.entries import Entry
from memoryhub.memory.recall import checkouts
from memoryhub.memory.recall.assembly import Sources
from memoryhub.memory.recall.ranking import Library
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of
from memoryhub.search.meaning import Nearby
from memoryhub.text.caching import cached_by_size
from memoryhub.workspaces.models import Workspace


class Reader:
    """A file that cannot be read costs only itself, and is named in `problems`."""

    def __init__(self, workspace: Workspace, settings: MemorySettings) -> None:
        self.folder = Folder(workspace)
        self.settings = settings
        self.today = settings.day_of(timezone.now())
        self.redact = redactor_for(workspace)
        self.problems: list[str] = []

    def sources(self, user: User | None) -> Sources:
        places = self.folder.logs()
        days = [day for day in places if day < self.today]
        # After a change of time zone, the log that was being written can be up to two days ahead.
        current = [day for day in places if 0 <= (day - self.today).days <= 2]
        reviewed, searched = self.settings.week_window_days, self.settings.search_log_days
        earlier = self.logs({day: places[day] for day in days[: max(reviewed, searched)]})
        return Sources(
            workspace=self.folder.workspace.name,
            today=self.today,
            memory=self.memory(),
            profile=_without_title(self._text(lambda: profile_path(user)), self.redact) if user else "",
            pins=self.pins(),
            todays_log=self.history("today", self.logs({day: places[day] for day in current})),
            earlier_logs=earlier,
            history=self.history("earlier", earlier[:searched]),
            nearby=Nearby(self.folder.workspace, MemorySettings.name),
        )

    def pins(self) -> str:
        return _without_title(self._pins(), self.redact)

    def memory(self) -> Library:
        text = self.text(MEMORY)
        if not (own := tuple(each for each in self._own(MEMORY) if each != text)):
            return _memory(self.folder.root, text, self.redact)
        return _with_own(self.folder.workspace.here, self.folder.workspace, text, own, self.text(COLD), self.redact)

    def cold(self) -> Library:
        return _cold(self.folder.root, self.text(COLD), self.redact)

    def logs(self, places: dict[date, tuple[str, ...]]) -> tuple[tuple[date, str], ...]:
        root = str(self.folder.root)
        return tuple((day, _redacted((root, day), self.text(*place), self.redact)) for day, place in places.items())

    def history(self, purpose: str, days: tuple[tuple[date, str], ...]) -> Library:
        return _history((self.folder.root, purpose), days)

    def text(self, *place: str) -> str:
        return self._text(lambda: self.folder.path(*place))

    def _pins(self) -> str:
        text = self.text(PINNED)
        for own in self._own(PINNED):
            text = checkouts.with_pins(self.folder.workspace, text, own)
        return text

    def _own(self, name: str) -> list[str]:
        """The file as the caller's own checkout has it."""
        paths = [partial(checkouts.path_in, top, name) for top in checkouts.others(self.folder.workspace)]
        return list(filter(None, map(self._text, paths)))

    def _text(self, path: Callable[[], Path]) -> str:
        try:
            return quick_text(path())
        except Refusal as refusal:
            self.problems.append(message_of(refusal))
            return ""


@cached_by_size(8_000_000, per_place=True)
def _history(place: Hashable, days: tuple[tuple[date, str], ...]) -> Library:
    return Library([entry for day, text in days for entry in logs.as_entries(text, day)])


@cached_by_size(4_000_000, per_place=True)
def _memory(place: Hashable, text: str, redact: Filter) -> Library:
    return _library(entries.parse(text).entries, redact)


@cached_by_size(4_000_000, per_place=True)
def _with_own(
    place: Hashable, workspace: Workspace, text: str, own: tuple[str, ...], archived: str, redact: Filter
) -> Library:
    added = {each.key: each for one in own for each in checkouts.added_entries(workspace, one, text, archived)}
    return _library([*entries.parse(text).entries, *added.values()], redact)


@cached_by_size(2_000_000, per_place=True)
def _cold(place: Hashable, text: str, redact: Filter) -> Library:
    return _library((record.entry for record in cold.parse(text)), redact)


def _library(found: Iterable[Entry], redact: Filter) -> Library:
    return Library([_redacted_entry(entry, redact) for entry in found])


def _redacted_entry(entry: Entry, redact: Filter) -> Entry:
    metadata = replace(entry.metadata, tags=tuple(map(redact, entry.metadata.tags)))
    return replace(entry, title=redact(entry.title), body=redact(entry.body), metadata=metadata)


@cached_by_size(16_000_000, per_place=True)
def _redacted(place: Hashable, text: str, redact: Filter) -> str:
    return redact(text)


@cached_by_size(1_000_000)
def _without_title(text: str, redact: Filter) -> str:
    """A file that goes under a heading of ours."""
    first, _, rest = (shown := lines.visible(text)).partition("\n")
    return redact(rest if first.startswith("# ") else shown).strip("\n")
