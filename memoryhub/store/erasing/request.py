"""A request to forget, and the account of what it changes."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from django.db.models import Q, QuerySet

from memoryhub.errors import Refusal
from memoryhub.journal.models import Session
from memoryhub.phrases import freeze, message_of, thaw
from memoryhub.store.erasing.scrub import Scrub, in_json
from memoryhub.workspaces.models import Workspace

EXCERPTS_A_PLACE = 5
_CONTEXT_CHARS = 50


@dataclass(frozen=True)
class Excerpt:
    """The first stretch of a file or row that is masked. It is masked already in what stands around it."""

    before: str
    match: str
    after: str
    url: str


@dataclass
class Report:
    dry_run: bool
    sessions: list[Session] = field(default_factory=list)
    # Each file or row counts once, however many steps touch it, so a preview counts what the real run does.
    places: dict[Hashable, str] = field(default_factory=dict)
    excerpts: dict[str, list[Excerpt]] = field(default_factory=dict)  # by place, in a preview
    unreachable: list[tuple[str, str]] = field(default_factory=list)  # where, and why

    @property
    def total(self) -> int:
        return len(self.places)

    @property
    def changed(self) -> Counter[str]:
        return Counter(self.places.values())

    @property
    def changes(self) -> list[tuple[str, int, list[Excerpt]]]:
        return [(place, count, self.excerpts.get(place, [])) for place, count in self.changed.items()]


@dataclass
class Forgetting:
    """Either remove all that came of `sessions`, or (if there are none) pass all users' text through `scrub`."""

    workspaces: list[Workspace]
    site_wide: bool  # then also what belongs to no workspace, such as profiles
    report: Report
    scrub: Scrub = field(default_factory=Scrub)

    @property
    def dry_run(self) -> bool:
        return self.report.dry_run

    @property
    def sessions(self) -> list[Session]:
        return self.report.sessions

    def within(self, rows: QuerySet[Any], workspace: str = "workspace") -> QuerySet[Any]:
        theirs = Q(**{f"{workspace}__in": self.workspaces})
        return rows.filter(theirs | Q(**{workspace: None}) if self.site_wide else theirs)

    def note(self, place: str, what: Hashable) -> bool:
        """Count a file or row under `place`, such as "knowledge documents". Returns whether to `quote` it."""
        if not place or what in self.report.places:
            return False
        self.report.places[what] = place
        return self.dry_run and not self.sessions and len(self.report.excerpts.get(place, ())) < EXCERPTS_A_PLACE

    def quote(self, place: str, old: str, new: str, url: str) -> None:
        mask, kept = self.scrub.mask, set(new.splitlines())
        pairs = ((line, self.scrub(line)) for line in old.splitlines() if line not in kept)
        if found := next((pair for pair in pairs if pair[0] != pair[1]), None):
            line, masked = found
            same = sum(takewhile(bool, map(str.__eq__, line, masked)))
            start = masked.find(mask, max(same - len(mask) + 1, 0))
            after = masked[start + len(mask) :][:_CONTEXT_CHARS]
            match = line[start:].partition(after.partition(mask)[0] or "\n")[0][: 2 * _CONTEXT_CHARS]
            excerpt = Excerpt(masked[:start][-_CONTEXT_CHARS:], match, after, url)
            self.report.excerpts.setdefault(place, []).append(excerpt)

    def cannot_reach(self, where: str | Path, why: str) -> None:
        self.report.unreachable.append((self.scrub(str(where)), thaw(in_json(freeze(why), self.scrub))))

    @contextmanager
    def trying(self, where: str | Path) -> Iterator[None]:
        """What cannot be changed is listed, and the rest goes on."""
        try:
            yield
        except (Refusal, OSError) as error:
            self.cannot_reach(where, message_of(error))
