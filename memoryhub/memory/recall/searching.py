"""Search over entries, the cold archive and daily logs."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from memoryhub.config import store
from memoryhub.memory.formats.entries import Entry
from memoryhub.memory.formats.markers import find_date
from memoryhub.memory.recall import excerpts, reading
from memoryhub.memory.recall.ranking import Candidate, Library
from memoryhub.memory.schema import MemorySettings
from memoryhub.search.meaning import Nearby
from memoryhub.search.snippets import snippet
from memoryhub.workspaces.models import Workspace

SNIPPET_CHARS = 300
_ENTRY_HITS = 5
_MOST_LOGS = 400

Source = Literal["memory", "cold", "log"]


@dataclass(frozen=True)
class Hit:
    source: Source
    entry: Entry
    snippet: str
    excerpt: str  # as much as recall would give


@dataclass
class Results:
    date_from: str | None
    date_to: str | None
    ignored: list[str]  # the names of dates that could not be read
    hits: list[Hit] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def search(workspace: Workspace, query: str, date_from: str = "", date_to: str = "", *, logs: bool = True) -> Results:
    """Undated entries pass any dates."""
    settings = store.load(MemorySettings, workspace)
    reader = reading.Reader(workspace, settings)
    given = {"date_from": date_from, "date_to": date_to}
    first, last = map(find_date, given.values())
    ignored = [name for name, text in given.items() if text.strip() and not find_date(text)]
    results = Results(str(first) if first else None, str(last) if last else None, ignored, problems=reader.problems)
    between = (first or date.min, last or date.max)

    def best(source: Source, library: Library, count: int) -> list[tuple[Source, Candidate]]:
        nearby = None if source == "log" else Nearby(workspace, MemorySettings.name, is_search=True)
        ranking = library.rank(
            reader.redact(query), top_k=count, today=reader.today, lenient=True, between=between, nearby=nearby
        )
        return [(source, candidate) for candidate in ranking.selected]

    count = max(settings.relevant_top_k, _ENTRY_HITS)
    found = best("memory", reader.memory(), count) + best("cold", reader.cold(), count)
    # Scores from two indexes do not compare; how much of the query an entry has does.
    found = sorted(found, key=lambda pair: -round(pair[1].evidence.strength, 1))[:count]
    if logs:
        places = reader.folder.logs(archived=bool(first or last))
        days = [day for day in places if between[0] <= day <= between[1]]
        days = days[: _MOST_LOGS if first or last else settings.search_log_days]
        history = reader.history("searched", reader.logs({day: places[day] for day in days}))
        found += best("log", history, settings.search_log_top_k)
    results.hits = [_hit(source, candidate, settings) for source, candidate in found]
    return results


def _hit(source: Source, candidate: Candidate, settings: MemorySettings) -> Hit:
    def within(limit: int) -> str:
        body, parts = candidate.entry.body, excerpts.wanted(candidate, limit)
        if parts and len(best := body[slice(*parts[0].span)]) > limit:  # its start may not be what matched
            return snippet(best, candidate.by_term, limit - len("……")).text
        return excerpts.fit(body, parts, limit)[0]

    return Hit(source, candidate.entry, within(SNIPPET_CHARS), within(max(settings.entry_max_chars, SNIPPET_CHARS)))
