"""memory_search, memory_save and memory_retract."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from django.utils import timezone
from pydantic import BaseModel, Field, field_validator, model_validator

from memoryhub import limits
from memoryhub.config import store
from memoryhub.memory import naming
from memoryhub.memory.entries import editing, proposals
from memoryhub.memory.entries.editing import Fate
from memoryhub.memory.entries.proposals import Offer
from memoryhub.memory.formats.lifecycle import MAX_BODY_CHARS, MAX_TITLE_CHARS
from memoryhub.memory.formats.markers import Metadata
from memoryhub.memory.pipelines import asking
from memoryhub.memory.recall import searching
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.schema import MemorySettings
from memoryhub.plugins import Tool, ToolCall
from memoryhub.review.models import State
from memoryhub.text.cleaning import one_line
from memoryhub.text.likeness import compare
from memoryhub.workspaces.models import Workspace

_SOURCES = {"memory": "entry", "cold": "archived entry", "log": "daily log"}
_PIN_START = re.compile(r"^- (?:\[[\d-]+] )?")
_TOO_MANY_PINS = (
    "The pins are now over their budget, so the last ones are not shown. Ask the user to shorten PINNED.md."
)
_AWAITS_USER = "It waits in the review inbox, and joins the profile once the user approves it."
_FATES = {
    Fate.SAVED: "Saved.",
    Fate.KNOWN: "Nothing was added: the memory has this already.",
    Fate.REJECTED: "Nothing was added: the user rejected this change before. They can edit the entry themselves.",
    Fate.PROPOSED: "It resembles an existing entry, so it waits in the review inbox for the user to decide.",
}


class SearchArguments(BaseModel):
    q: str = Field(min_length=1, max_length=limits.QUERY_CHARS, description="Keywords or a question.")
    workspace: str | None = Field(default=None, description="Another project's name. Default: this project.")
    date_from: str | None = Field(default=None, description="YYYY-MM-DD")
    date_to: str | None = Field(default=None, description="YYYY-MM-DD")


class SaveArguments(BaseModel):
    text: str = Field(min_length=1, max_length=MAX_BODY_CHARS, description="The fact, so that it stands on its own.")
    kind: Literal["entry", "pin", "profile"] = Field(
        default="entry",
        description="entry: recalled when relevant. pin: a short rule shown in every conversation, only if the user "
        "asks for that. profile: a preference of the user's in every project.",
    )
    title: str = Field(default="", max_length=MAX_TITLE_CHARS, description="For an entry: words to find it by.")
    tags: list[Annotated[str, Field(max_length=40)]] = Field(default=[], max_length=10)
    importance: Literal["low", "medium", "high"] = "medium"

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Models write null for an argument that they have no use for."""
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given

    @field_validator("tags", mode="before")
    @classmethod
    def _listed(cls, tags: Any) -> Any:
        """They also write a list as "a, b", or as its JSON."""
        if not isinstance(tags, str):
            return tags
        return [tag for part in re.split("[,，、;；]", tags) if (tag := part.strip("[]\"' \n"))]


class RetractArguments(BaseModel):
    entry: str = Field(min_length=1, max_length=limits.QUERY_CHARS, description="Its title, or what it says.")
    reason: str = Field(default="", max_length=limits.QUERY_CHARS, description="The user's own words.")


def search(call: ToolCall) -> dict[str, Any]:
    args = call.args
    workspace = naming.find(call.caller, args.workspace) if args.workspace else call.workspace
    results = searching.search(workspace, args.q, args.date_from or "", args.date_to or "")
    notes = [*(f"{name} was ignored: write it as YYYY-MM-DD." for name in results.ignored), *results.problems]
    return {
        "ok": True,
        "workspace": naming.name_of(workspace),
        "query": args.q,
        "dateFrom": results.date_from,
        "dateTo": results.date_to,
        "ignored": results.ignored,
        "hits": list(map(_fields, results.hits)),
        "text": "\n\n".join([*(list(map(_text, results.hits)) or ["Nothing in memory matches."]), *notes]),
    }


def save(call: ToolCall) -> dict[str, Any]:
    args, workspace = call.args, call.workspace
    settings = store.load(MemorySettings, workspace)
    today = settings.day_of(timezone.now())
    if args.kind == "pin":
        fate = editing.pin(workspace, today, args.text, call.session)
        return {
            "ok": True,
            "result": fate,
            "text": " ".join([_FATES[fate], *_pin_notes(workspace, settings, args.text)]),
        }
    if args.kind == "profile":
        call.caller.require_unscoped()
    if args.kind == "profile" and asking.why_skipped(store.load(MemorySettings)):  # no model would merge it
        fate = editing.propose_candidate(workspace, call.caller.user, args.text, call.session)
        return {"ok": True, "result": fate, "text": _AWAITS_USER if fate is Fate.PROPOSED else _FATES[fate]}
    if args.kind == "profile":
        fate = editing.add_candidate(workspace, call.caller.user, today, args.text, call.session)
    else:
        draft = editing.new_draft(workspace, args.title, args.text, Metadata(tuple(args.tags), today, args.importance))
        [fate] = editing.offer(workspace, settings, [Offer(draft, [call.session] if call.session else [])])
    return {"ok": True, "result": fate, "text": _FATES[fate]}


def retract(call: ToolCall) -> dict[str, Any]:
    reader = Reader(call.workspace, store.load(MemorySettings, call.workspace))
    memory, wanted = reader.memory(), reader.redact(call.args.entry).strip()
    named = [each for each in memory.entries if each.is_current and each.title.casefold() == wanted.casefold()]
    alike = [each.entry for each in memory.rank(wanted, top_k=1, today=reader.today).selected]
    if (entry := next(iter(named or alike), None)) is None:
        return {"ok": False, "id": None, "text": "No current entry matches. Find its title with memory_search."}
    proposal = proposals.propose_retraction(call.workspace, entry, call.args.reason, call.session)
    fate = "waits in the user's inbox" if proposal.state == State.PENDING else "was rejected by the user before"
    return {"ok": True, "id": proposal.pk, "text": f"The retraction of “{proposal.name}” {fate}."}


def _pin_notes(workspace: Workspace, settings: MemorySettings, new: str) -> Iterator[str]:
    pins = Reader(workspace, settings).pins()
    for line in pins.split("\n"):
        if compare(old := _PIN_START.sub("", line), new).conflicts:
            yield f"It goes against the pin “{old}”. Ask the user to remove one of them from PINNED.md."
    if len(pins) > settings.pinned_max_chars:
        yield _TOO_MANY_PINS


def _fields(hit: searching.Hit) -> dict[str, Any]:
    entry = hit.entry
    day, tags = str(entry.metadata.day or ""), list(entry.metadata.tags)
    return {"source": hit.source, "date": day, "title": entry.title, "tags": tags, "snippet": hit.snippet}


def _text(hit: searching.Hit) -> str:
    about = ", ".join(str(part) for part in (_SOURCES[hit.source], hit.entry.metadata.day) if part)
    return one_line(f"### {hit.entry.title_for_agents} ({about})") + f"\n{hit.excerpt}"


def _can_search(workspace: Workspace | None) -> bool:
    settings = store.load(MemorySettings, workspace)
    return settings.enabled and settings.memory_search_tool


def _is_enabled(workspace: Workspace | None) -> bool:
    return store.load(MemorySettings, workspace).enabled


TOOLS = (
    Tool(
        "memory_search",
        "Search this project's long-term memory and daily logs for earlier decisions, conventions, pitfalls and work.",
        SearchArguments,
        search,
        _can_search,
    ),
    Tool(
        "memory_save",
        "Save one lasting fact for later conversations. Never a secret, a guess or a one-off detail.",
        SaveArguments,
        save,
        _is_enabled,
        writes=True,
    ),
    Tool(
        "memory_retract",
        "When the user says that a fact from memory is no longer true, propose to withdraw its entry. They confirm it.",
        RetractArguments,
        retract,
        _is_enabled,
        writes=True,
    ),
)
