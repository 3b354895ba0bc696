"""Fitting every plugin's passages into two blocks, each section within its budget and all within the total."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from memoryhub.offers import Passage, Section

SEPARATOR = "\n\n"


class Fate(StrEnum):
    SELECTED = "selected"
    LEFT_OUT = "left-out"  # by its plugin
    ALREADY_SENT = "already-sent"
    BUDGET = "budget"  # its section's
    TOTAL = "total-budget"


@dataclass(frozen=True)
class Fitted:
    section: Section
    fates: Sequence[tuple[Passage, Fate]]

    @property
    def chosen(self) -> list[Passage]:
        return [passage for passage, fate in self.fates if fate is Fate.SELECTED]

    @property
    def body(self) -> str:
        return self.section.separator.join(passage.text for passage in self.chosen)

    @property
    def text(self) -> str:
        return _opening(self.section) + self.body if self.chosen else ""

    @property
    def wanted(self) -> int:
        offered = (passage.text for passage, fate in self.fates if fate in (Fate.SELECTED, Fate.BUDGET, Fate.TOTAL))
        return max(self.section.wanted, len(self.section.separator.join(offered)))


def fit(section: Section, room: int, sent: Collection[str]) -> Fitted:
    """Best first. One that is too long makes way for shorter ones after it."""
    room -= len(_opening(section))
    fates, size, seen = [], -len(section.separator), set(sent)
    for passage in section.passages:
        longer = size + len(section.separator) + len(passage.text)
        if passage.key and passage.key in seen:
            fate = Fate.ALREADY_SENT
        elif passage.left_out or not passage.text:
            fate = Fate.LEFT_OUT
        elif longer > min(section.budget, room):
            fate = Fate.BUDGET if longer > section.budget else Fate.TOTAL
        else:
            fate, size = Fate.SELECTED, longer
            seen.add(passage.key)
        fates.append((passage, fate))
    return Fitted(section, fates)


def used(fitted: Iterable[Fitted]) -> int:
    return sum(len(each.text) + len(SEPARATOR) for each in fitted if each.chosen)


def block(fitted: Iterable[Fitted], name: str) -> str:
    return SEPARATOR.join(each.text for each in fitted if each.chosen and each.section.block == name)


def keys(fitted: Iterable[Fitted]) -> set[str]:
    return {key for each in fitted for passage in each.chosen for key in (passage.key, *passage.parts) if key}


def _opening(section: Section) -> str:
    return section.heading and section.heading + "\n"
