"""The tools that agents call. Their text is for a model, so it is not translated."""

from typing import Annotated, Any, Literal

from django.utils import timezone
from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from memoryhub import limits
from memoryhub.config import store
from memoryhub.knowledge.capture import writing
from memoryhub.knowledge.catalogue.documents import MAX_LABELS, NAME_CHARS
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import finding, serializing
from memoryhub.knowledge.search.finding import Filters, Hit
from memoryhub.plugins import Tool, ToolCall
from memoryhub.workspaces.models import Workspace

READ_CHARS = 30_000
_MOST_HITS = 100
KindFilter = Literal["", "raw", "note", "distilled"]
_Required = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.TOOL_TEXT_CHARS)]
# Models often send null for an argument that they have no use for.
_NULL_IS_BLANK = BeforeValidator(lambda value: "" if value is None else value)
_Optional = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.TOOL_TEXT_CHARS), _NULL_IS_BLANK]
_Tags = Annotated[
    list[Annotated[str, StringConstraints(max_length=NAME_CHARS)]],
    Field(max_length=MAX_LABELS),
    BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value or []),
]


class SearchArguments(BaseModel):
    q: str = Field(description="Words, an error message or identifiers, in any language. May name a date.")
    kind: Annotated[KindFilter, _NULL_IS_BLANK] = Field(default="", description="Only documents of this kind.")
    tag: _Optional = Field(default="", description="Only documents with this tag.")
    tool: _Optional = Field(default="", description="Only turns that used this tool.")
    limit: int | None = Field(default=None, ge=1, description="How many hits to return.")


class ReadArguments(BaseModel):
    id: _Required = Field(description="From a knowledge_search hit.")
    offset: int = Field(default=0, ge=0, description="The character to go on from, in a long document.")


class NoteArguments(BaseModel):
    title: _Required = Field(description="One line.")
    finding: _Required = Field(description="What is true, in words that make sense without this conversation.")
    evidence: _Optional = Field(default="", description="The commands, output or files that show it.")
    scope: _Optional = Field(default="", description="Where it holds, and where not.")
    tags: _Tags = Field(default=[], description="A few short topics.")
    supersedes: _Optional = Field(default="", description="The id of an older document that this one corrects.")


def _search(call: ToolCall) -> dict[str, Any]:
    config, args = store.load(KnowledgeSettings, call.workspace), call.args
    results = finding.search(
        finding.reach(call.caller, call.workspace, config),
        args.q,
        Filters(args.kind, args.tag, args.tool),
        min(args.limit or config.recall.search_limit, _MOST_HITS),
        config=config,
        workspace=call.workspace,
    )
    blocks = [_described(hit, call.workspace) for hit in results.hits] or ["No document matches."]
    return {"text": "\n\n".join(filter(None, [*blocks, results.notice])), **serializing.searched(results)}


def _described(hit: Hit, workspace: Workspace) -> str:
    row = hit.document
    facts = [row.kind, f"{timezone.localtime(row.created):%Y-%m-%d}", *(f"#{tag}" for tag in row.tags)]
    if row.workspace_id != workspace.pk:
        facts.append(f"from the project {row.workspace.slug}")
    if hit.superseded_by:
        facts.append(f"superseded by {hit.superseded_by.slug}")
    return f"[{row.slug}] {row.title} ({', '.join(facts)})\n{hit.snippet.text}"


def _read(call: ToolCall) -> dict[str, Any]:
    config = store.load(KnowledgeSettings, call.workspace)
    row = finding.find(finding.reach(call.caller, call.workspace, config), call.args.id, call.workspace)
    (hit,) = finding.as_hits([row])
    whole, end = finding.read(row), call.args.offset + READ_CHARS
    text = whole[call.args.offset : end]
    if hit.superseded_by:
        text = f"This document is superseded by {hit.superseded_by.slug}: {hit.superseded_by.title}\n\n{text}"
    if end < len(whole):
        text += f"\n\n[{len(whole) - end} more characters: call again with offset {end}]"
    return {"text": text, **serializing.listed(hit)}


def _note(call: ToolCall) -> dict[str, Any]:
    row = writing.write_note(call.workspace, call.session, **call.args.model_dump())
    return {"text": f"Saved as {row.slug}.", "id": row.slug}


TOOLS = (
    Tool(
        "knowledge_search",
        "Search what earlier conversations in this project found out: causes of failures, decisions, how things work. "
        "Returns dated hits, each with an id and a snippet.",
        SearchArguments,
        _search,
        enabled=lambda workspace: True,
    ),
    Tool(
        "knowledge_read", "Read one knowledge document in full.", ReadArguments, _read, enabled=lambda workspace: True
    ),
    Tool(
        "knowledge_note",
        "Save a finding that would spare a later conversation real work, such as a root cause, a decision with its "
        "reason, or a trap. Not for progress reports.",
        NoteArguments,
        _note,
        enabled=lambda workspace: store.load(KnowledgeSettings, workspace).note.enabled,
        writes=True,
    ),
)
