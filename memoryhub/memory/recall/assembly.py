"""The two blocks that an agent is given, each layer within its budget and both within the total.

`system` is made of nothing that depends on the prompt or on today's log, so that prompt caches hold.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice

from memoryhub.memory.formats import logs, passages
from memoryhub.memory.formats.entries import PREAMBLE, Entry
from memoryhub.memory.recall import excerpts
from memoryhub.memory.recall.ranking import Candidate, Library, Outcome, Ranking
from memoryhub.memory.schema import MemorySettings
from memoryhub.offers import RECALL_SHARE
from memoryhub.search.meaning import Nearby
from memoryhub.text.cleaning import one_line

_MOST_FOR_AN_ENTRY = 2000
_TITLE_CHARS = 160
_SPARE_LINES = 3  # of a log, to take the place of echoes

_INTRODUCTION = """\
# Long-term memory: {workspace}
Notes kept from earlier conversations about this project. They can be out of date: the present conversation wins.
{search}Call memory_save for a lasting decision, pitfall or convention (entry), a rule that the user asks you to pin \
(pin), or a preference that holds in every project (profile). Never save secrets or one-off details. \
Procedures belong in skills."""
_SEARCH = "Entries that bear on a prompt come with it; memory_search finds others, and past days' logs.\n"


@dataclass(frozen=True)
class Sources:
    """The files as they are now, redacted and without comments."""

    workspace: str
    today: date
    memory: Library
    profile: str = ""
    pins: str = ""
    todays_log: Library = field(default_factory=lambda: Library(()))
    earlier_logs: Sequence[tuple[date, str]] = ()  # newest first
    history: Library = field(default_factory=lambda: Library(()))  # those logs, to rank
    nearby: Nearby | None = None


@dataclass(frozen=True)
class Layer:
    name: str
    heading: str
    text: str
    budget: int
    wanted: int


@dataclass(frozen=True)
class Shown:
    candidate: Candidate
    cap: int
    wanted: int
    heading: str
    text: str
    keys: Sequence[str]  # of its passages

    @property
    def title(self) -> str:
        return self.candidate.entry.title_for_agents or one_line(self.text, _TITLE_CHARS)


@dataclass
class Block:
    room: int
    text: str = ""
    layers: list[Layer] = field(default_factory=list)
    squeezed: bool = False  # the total, not a layer's own budget, cut something

    def allowance(self, heading: str, budget: int) -> int:
        return max(min(budget, self.room - len(self.text) - len(self._opening(heading))), 0)

    def add(self, name: str, heading: str, text: str, budget: int, wanted: int) -> None:
        self.squeezed |= len(text) < wanted and self.allowance(heading, budget) < min(budget, wanted)
        if text:
            self.text += self._opening(heading) + text
        self.layers.append(Layer(name, heading and f"## {heading}", text, budget, wanted))

    def add_head(self, name: str, heading: str, text: str, budget: int) -> None:
        self.add(name, heading, excerpts.head(text, self.allowance(heading, budget)), budget, len(text))

    def _opening(self, heading: str) -> str:
        return ("\n\n" if self.text else "") + (f"## {heading}\n" if heading else "")


@dataclass(frozen=True)
class Assembly:
    system: Block
    recall: Block
    ranking: Ranking
    given: dict[str, list[Shown]]  # by layer

    @property
    def shown(self) -> list[Shown]:
        return self.given["entries"]


def assemble(
    sources: Sources,
    settings: MemorySettings,
    prompt: str,
    *,
    already_sent: Collection[str] = (),
    taken: int = 0,
    taken_of_system: int = 0,
    is_echo: Callable[[Entry], bool] = lambda entry: False,
) -> Assembly:
    """`taken` is how much of the total other plugins have used."""
    total = settings.injection_max_chars
    system = _system(sources, settings, total - int(total * RECALL_SHARE) - taken_of_system)
    recall = _Recall(settings, total - taken - len(system.text), already_sent)
    ranking = sources.memory.rank(prompt, top_k=settings.relevant_top_k, today=sources.today, nearby=sources.nearby)
    budget = settings.relevant_top_k * settings.entry_max_chars
    recall.add_entries("entries", f"Recalled from memory on {sources.today}", ranking.selected, budget)
    for name, heading, log, budget in (
        ("log", "From today's log", sources.todays_log, settings.log_max_chars),
        ("history", "From earlier logs", sources.history, settings.search_log_top_k * settings.entry_max_chars),
    ):
        found = log.rank(prompt, top_k=settings.search_log_top_k + _SPARE_LINES, today=sources.today).selected
        news = (c for c in _beyond(found, ranking, system.text) if not is_echo(c.entry))
        recall.add_entries(name, heading, list(islice(news, settings.search_log_top_k)), budget)
    return Assembly(system, recall.block, ranking, recall.given)


def _system(sources: Sources, settings: MemorySettings, room: int) -> Block:
    block = Block(room)
    search = _SEARCH if settings.memory_search_tool else ""
    introduction = _INTRODUCTION.format(workspace=one_line(sources.workspace, 80), search=search)
    block.add_head("introduction", "", introduction, len(introduction))
    block.add_head("pins", "Pinned by the user", sources.pins, settings.pinned_max_chars)
    block.add_head("profile", "About the user", sources.profile, settings.profile_max_chars)

    days = sources.earlier_logs[: settings.week_window_days]
    week = [(day, items) for day, text in days if (items := logs.review(text, settings.week_summary_daily_chars))]
    review = _review(week, block.allowance("Recent days", settings.week_max_chars))
    whole = sum(len(_day_in_review(day, items)) + 1 for day, items in week)
    block.add("review", "Recent days", review, settings.week_max_chars, max(whole - 1, 0))

    titles = (entry.title for entry in sources.memory.entries if entry.is_current and entry.title != PREAMBLE)
    contents = "\n".join(f"- {title[:_TITLE_CHARS]}" for title in dict.fromkeys(titles))
    block.add_head("contents", "Titles in memory", contents, settings.summary_max_chars)
    return block


def _review(week: list[tuple[date, tuple[str, ...]]], room: int) -> str:
    """Newest first. While other days wait, one takes at most half of the room that is left."""
    days: list[str] = []
    for number, (day, items) in enumerate(week, 1):
        text = _day_in_review(day, items)
        others = sum(len(_day_in_review(*other)) + 1 for other in week[number:])
        share = max(room // 2, room - others)
        if share < min(len(text), 40):
            break
        days.append(excerpts.head(text, share))
        room -= len(days[-1]) + 1
    return "\n".join(days)


def _day_in_review(day: date, items: tuple[str, ...]) -> str:
    return "\n- ".join((f"### {day}", *items))


def _beyond(found: list[Candidate], ranking: Ranking, system: str) -> list[Candidate]:
    """What the logs add to the entries."""
    # Where an entry on this subject was corrected or retracted, the logs still have the old version.
    if any(c.evidence.suffices and not c.entry.is_current for c in ranking.candidates):
        return []
    best = max((candidate.evidence.words for candidate in ranking.selected), key=len, default=frozenset())
    return [c for c in found if one_line(c.entry.body) not in system and not c.evidence.words < best]


class _Recall:
    def __init__(self, settings: MemorySettings, room: int, already_sent: Collection[str]) -> None:
        self.settings = settings
        self.block = Block(room)
        self.already_sent = already_sent
        self.given: dict[str, list[Shown]] = {}

    def add_entries(self, name: str, heading: str, candidates: list[Candidate], budget: int) -> None:
        cap = self.settings.entry_max_chars
        plans = []
        for candidate in candidates:
            parts = excerpts.unsent(candidate.entry, excerpts.wanted(candidate, cap), self.already_sent)
            if parts:
                plans.append((candidate, parts, len(passages.excerpt(candidate.entry.body, parts))))
            else:
                candidate.outcome = Outcome.ALREADY_SENT
        headings = [_heading(candidate.entry) for candidate, _, _ in plans]
        overhead = sum(len(text) + 2 for text in headings)
        room = min(budget + overhead, self.block.allowance(heading, self.block.room))
        self.block.squeezed |= room - overhead < sum(min(size, cap) for _, _, size in plans)

        shown, texts = [], []
        caps = self._caps([(candidate.score, size) for candidate, _, size in plans], room - overhead)
        for (candidate, parts, size), title, share in zip(plans, headings, caps, strict=True):
            text, kept = excerpts.fit(candidate.entry.body, parts, min(share, room - len(title)))
            if not kept:
                candidate.outcome = Outcome.BUDGET
                continue
            room -= len(title) + len(text) + 2
            texts.append(title + text)
            keys = [excerpts.key_of(candidate.entry, passage) for passage in kept]
            shown.append(Shown(candidate, share, size, title, text, keys))
        whole = max(overhead - 2 + sum(size for _, _, size in plans), 0)
        self.block.add(name, heading, "\n\n".join(texts), budget + overhead, whole)
        self.given[name] = shown

    def _caps(self, entries: list[tuple[float, int]], room: int) -> list[int]:
        """Each entry's characters, from its score and size. When room is short, the best are served first."""
        cap = self.settings.entry_max_chars
        spare = room - sum(min(size, cap) for _, size in entries)
        hungry = sum(score for score, size in entries if size > cap)
        if spare <= 0 or not hungry or not self.settings.dynamic_budget:
            return [cap] * len(entries)
        most = max(cap, _MOST_FOR_AN_ENTRY)
        return [min(cap + int(spare * score / hungry), most) if size > cap else cap for score, size in entries]


def _heading(entry: Entry) -> str:
    title, day = one_line(entry.title_for_agents, _TITLE_CHARS), entry.metadata.day
    return f"#### {title} ({day})\n" if title and day else f"#### {title or day}\n"
