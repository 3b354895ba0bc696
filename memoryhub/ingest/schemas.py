"""The bodies that ingest takes, and plain turns as events."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memoryhub import limits
from memoryhub.hosts.formats import read_events
from memoryhub.journal.events import Conversation, Kind, NewEvent, Outcome
from memoryhub.phrases import phrase

_OUTCOMES = {
    **dict.fromkeys(["", "completed", "complete", "ok", "success", "done"], Outcome.COMPLETED),
    **dict.fromkeys(["interrupted", "aborted", "cancelled", "canceled", "forked"], Outcome.INTERRUPTED),
    **dict.fromkeys(["failed", "error", "max-tokens", "blocked"], Outcome.FAILED),
}


def _outcome(name: str | None) -> Outcome:
    if (outcome := _OUTCOMES.get((name or "").strip().lower())) is None:
        raise ValueError(phrase("Give one of %(choices)s.", choices="completed, interrupted, failed"))
    return outcome


def _moment(time: datetime) -> datetime:
    if not 1970 <= time.year < 3000:
        raise ValueError(phrase("Give a time between the years 1970 and 2999."))
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _not_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(phrase("Give a whole number."))
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class ToolIn(BaseModel):
    name: str = Field(min_length=1)
    arguments: Any = None
    result: Any = None
    ok: bool | None = None


class TurnIn(BaseModel):
    turn: Annotated[int, Field(ge=0, lt=2**31 - 1), BeforeValidator(_not_bool)]
    user: str
    assistant: str | None
    time: Annotated[datetime, AfterValidator(_moment)] | None = Field(None, description="UTC unless it has an offset.")
    outcome: Annotated[str | None, AfterValidator(_outcome)] = Outcome.COMPLETED
    tools: list[ToolIn] | None = Field(None, max_length=limits.TURN_TOOLS, fail_fast=True)

    def events(self) -> list[NewEvent]:
        """Each tool call is a step, and so is the answer."""
        tools = self.tools or []
        events = [NewEvent(0, Kind.USER, text=self.user)]
        for step, tool in enumerate(tools, 1):
            call = f"call-{self.turn}-{step}"
            arguments = _as_text({} if tool.arguments is None else tool.arguments)
            result = "" if tool.result is None else _as_text(tool.result)
            events += [
                NewEvent(0, Kind.ASSISTANT, step=step, meta={"calls": [call]}),
                NewEvent(0, Kind.TOOL_CALL, step=step, name=tool.name, call_id=call, text=arguments),
                NewEvent(0, Kind.TOOL_RESULT, step=step, call_id=call, text=result, ok=tool.ok),
            ]
        if self.assistant:
            events.append(NewEvent(0, Kind.ASSISTANT, step=len(tools) + 1, text=self.assistant))
        events.append(NewEvent(0, Kind.TURN_END, name=self.outcome or Outcome.COMPLETED))
        for event in events:
            event.turn, event.time = self.turn, self.time
        return events


class SessionIn(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    id: str = Field(min_length=1, max_length=200)
    cwd: str = Field("", max_length=4096, description="Required, unless workspace is given.")
    workspace: str | None = None
    host: str | None = Field(None, max_length=40, description="dsh, claude-code, codex or a name of your own.")
    git_root: str | None = None
    git_remote: str | None = None
    git_commit: str | None = None
    parent: str | None = Field(None, alias="parentSession", max_length=200)
    origin: str | None = Field(None, description="“subagent” if its prompts come from another agent.")

    @model_validator(mode="after")
    def _has_place(self) -> Self:
        if not self.cwd and not self.workspace:
            raise ValueError(phrase("Name a workspace: give cwd (a folder) or workspace (its slug)."))
        return self


class IngestIn(BaseModel):
    session: SessionIn
    turns: list[TurnIn] | None = Field(None, max_length=limits.REQUEST_TURNS, fail_fast=True)
    events: list[dict[str, Any]] | None = Field(None, max_length=limits.REQUEST_EVENTS, fail_fast=True)

    @model_validator(mode="before")
    @classmethod
    def _is_within_limits(cls, body: Any) -> Any:
        _check_size([body])
        return body

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.turns is None) == (self.events is None):
            raise ValueError(phrase("Give either turns or events."))
        return self

    def conversation(self) -> Conversation:
        session = self.session
        conversation = Conversation(
            id=session.id,
            cwd=session.cwd,
            host=session.host or "api",
            parent=session.parent or "",
            is_subagent=session.origin == "subagent",
            git_root=session.git_root or "",
            git_remote=session.git_remote or "",
            git_commit=session.git_commit or "",
            workspace=session.workspace or "",
        )
        if self.turns is None:
            return read_events(conversation, self.events or [])
        conversation.whole_turns = True
        conversation.events = [event for turn in self.turns for event in turn.events()]
        return conversation


class BatchIn(BaseModel):
    sessions: list[IngestIn] = Field(max_length=limits.BATCH_SESSIONS, fail_fast=True)

    @model_validator(mode="before")
    @classmethod
    def _is_within_limits(cls, body: Any) -> Any:
        _check_size(_items([body], "sessions"))
        return body


def _check_size(sessions: list[Any]) -> None:
    """Before anything is built from them."""
    turns = _items(sessions, "turns")
    too_many_turns = len(turns) + len(_items(turns, "tools")) > limits.REQUEST_TURNS
    if too_many_turns or len(_items(sessions, "events")) > limits.REQUEST_EVENTS:
        raise ValueError(
            phrase(
                "A request holds at most %(turns)s turns and tool calls, and %(events)s events. Send it in pieces.",
                turns=limits.REQUEST_TURNS,
                events=limits.REQUEST_EVENTS,
            )
        )


def _items(parents: list[Any], key: str) -> list[Any]:
    lists = (parent.get(key) for parent in parents if isinstance(parent, dict))
    return [item for items in lists if isinstance(items, list) for item in items]
