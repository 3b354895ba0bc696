"""Users' own recall cases: saved from a receipt, replayed at any time, and tried on settings before they are saved."""

from collections.abc import Sequence
from dataclasses import dataclass

from memoryhub import limits
from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.config.schema import nest, values_of
from memoryhub.errors import Conflict, NotFound, Refusal
from memoryhub.memory.formats.entries import Entry
from memoryhub.memory.models import RecallCase
from memoryhub.memory.recall.assembly import Sources, assemble
from memoryhub.memory.recall.ranking import Outcome
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Workspace

MAX_CASES = 200


@dataclass(frozen=True)
class Replay:
    case: RecallCase
    title: str  # of its entry, as last corrected
    passed: bool
    outcome: str  # of its entry; empty if that has gone


def save(workspace: Workspace, prompt: str, key: str, *, must: bool, session: str = "") -> RecallCase:
    if not 0 < len(prompt.strip()) <= limits.QUERY_CHARS:
        raise Refusal(phrase("Give a prompt of 1 to %(limit)s characters.", limit=limits.QUERY_CHARS))
    reader = Reader(workspace, store.load(MemorySettings, workspace))
    memory, prompt = reader.memory(), reader.redact(prompt)
    entry = next((entry for entry in memory.entries if entry.key == key), None)
    if entry is None:
        raise NotFound(phrase("MEMORY.md has no such entry. It may have been edited meanwhile."))
    saved = RecallCase.objects.filter(workspace=workspace)
    if saved.count() >= MAX_CASES:
        raise Conflict(phrase("A workspace keeps at most %(limit)s cases. Delete one first.", limit=MAX_CASES))
    found = memory.rank(prompt, top_k=1, today=reader.today).candidates
    best = next((c.passages[0] for c in found if c.entry is entry and c.passages), None)
    passage = entry.body[slice(*best.span)] if best else ""
    saved.filter(prompt=prompt, title=entry.title).delete()
    return RecallCase.objects.create(
        workspace=workspace, session=session, prompt=prompt, title=entry.title, passage=passage, must=must
    )


def replay(caller: Caller, workspace: Workspace, settings: MemorySettings) -> list[Replay]:
    cases = list(RecallCase.objects.filter(workspace=workspace))
    if not cases:
        return []
    reader = Reader(workspace, settings)
    sources, cold = reader.sources(caller.user), {entry.title for entry in reader.cold().entries}
    return [_replay(case, sources, cold, settings) for case in cases]


def would_break(caller: Caller, workspace: Workspace | None, unsaved: MemorySettings) -> list[str]:
    """The cases that pass now and would not."""
    with_cases = access.visible(caller).filter(pk__in=RecallCase.objects.values("workspace"))
    broken: list[str] = []
    for each in with_cases.filter(pk=workspace.pk) if workspace else with_cases:
        own = {} if workspace else store.stored(MemorySettings.name, each)[1]
        try:
            before = replay(caller, each, store.load(MemorySettings, each))
            after = replay(caller, each, MemorySettings.model_validate(nest(values_of(unsaved) | own)))
        except Refusal as refusal:
            broken.append(
                phrase("The cases of %(workspace)s cannot be tried: %(cause)s", workspace=each, cause=refusal)
            )
        else:
            broken += [_broken(old.case) for old, new in zip(before, after, strict=False) if old.passed > new.passed]
    return broken


def _replay(case: RecallCase, sources: Sources, cold: set[str], settings: MemorySettings) -> Replay:
    title = _corrected(case.title, sources.memory.entries)
    if not settings.enabled:
        return Replay(case, title, not case.must, Outcome.OFF)
    assembly = assemble(sources, settings, case.prompt)
    outcomes = zip(sources.memory.entries, assembly.ranking.outcomes(), strict=True)
    by_currency = {entry.is_current: outcome for entry, outcome in outcomes if entry.title == title}
    shown = [shown for shown in assembly.shown if shown.candidate.entry.title == title]
    if not shown:
        missing = Outcome.COLD if title in cold else ""
        return Replay(case, title, not case.must, by_currency.get(True) or by_currency.get(False, missing))
    if case.must and all(case.passage in s.candidate.entry.body and case.passage not in s.text for s in shown):
        return Replay(case, title, False, Outcome.BUDGET)
    return Replay(case, title, case.must, Outcome.SELECTED)


def _corrected(title: str, entries: Sequence[Entry]) -> str:
    """A case follows its entry through corrections, which may give it another title."""
    by_key = {entry.key: entry for entry in entries}
    entry = max((each for each in entries if each.title == title), key=lambda each: each.is_current, default=None)
    while entry and entry.marker and (entry := by_key.pop(entry.marker.by or "", None)):
        title = entry.title
    return title


def _broken(case: RecallCase) -> str:
    names = {"prompt": one_line(case.prompt, 80), "title": case.title, "workspace": case.workspace}
    if case.must:
        return phrase("%(workspace)s: “%(prompt)s” would no longer recall “%(title)s”.", **names)
    return phrase("%(workspace)s: “%(prompt)s” would recall “%(title)s”, which it must not.", **names)
