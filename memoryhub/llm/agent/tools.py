"""learn_next and learn_submit. What they say is for a model, so it is not translated."""

import json
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from memoryhub import limits
from memoryhub.jobs.kinds import Wait
from memoryhub.journal.learning import TASK_MARK
from memoryhub.llm.agent import answering, offer
from memoryhub.llm.protocols import usage_of
from memoryhub.plugins import Tool, ToolCall


class _Next(BaseModel):
    all: bool = Field(False, description="Take tasks from all the user's projects, not only this one.")
    background: SkipJsonSchema[bool] = False  # a host's plugin asks, unknown to the model, so it needs consent


class _Submit(BaseModel):
    task: int = Field(ge=0, lt=2**63, description="The number that learn_next gave.")
    reply: str | dict[str, Any] | list[Any] = Field(
        max_length=limits.REPLY_CHARS, description="The reply, in the format that the task asks for."
    )
    # For a host's plugin, which knows these.
    failed: SkipJsonSchema[bool] = False  # then `reply` is the error
    model: SkipJsonSchema[str] = Field("", max_length=200)
    usage: SkipJsonSchema[dict[str, Any]] = Field(default_factory=dict)


def _next(call: ToolCall) -> dict[str, Any]:
    caller, workspace = call.caller, None if call.args.all else call.workspace
    if call.args.background and not offer.has_consented(caller.user):
        return _nothing(call, "The user has not allowed answers in the background.")
    try:
        asked = answering.take(caller, workspace, unattended=call.args.background)
    except Wait as wait:
        return _nothing(call, f"No task can be handed out now. {wait}")
    if asked is None and answering.is_preparing(caller, workspace):
        return _nothing(call, "More tasks are being prepared. Call learn_next again.")
    if asked is None:
        elsewhere = answering.free(answering.open_to(caller)).count()
        return _nothing(call, "No task waits." + (f" In other projects: {elsewhere}." if elsewhere else ""))
    pk, question = asked.task.pk, asked.question
    return {
        "task": pk,
        "text": f"{TASK_MARK}{pk}]\n\n# Instructions\n\n{question.system}\n\n# Material\n\n{question.prompt}\n\n"
        f"# End of the material\n\nHand in your reply with learn_submit, as task {pk}.",
        "system": question.system,
        "prompt": question.prompt,
        "max_tokens": question.max_tokens,
        "waiting": _waiting(call),
    }


def _submit(call: ToolCall) -> dict[str, Any]:
    args = call.args
    reply = args.reply if isinstance(args.reply, str) else json.dumps(args.reply, ensure_ascii=False)
    if args.failed:
        answering.give_up(call.caller, args.task, reply, args.model)
        return {"text": "Noted. The task will be offered again later.", "accepted": False}
    usage = usage_of(args.usage.get("input"), args.usage.get("output"))
    answering.submit(call.caller, args.task, reply, usage, args.model)
    return {"text": "Accepted. Call learn_next for the next task.", "accepted": True}


def _nothing(call: ToolCall, text: str) -> dict[str, Any]:
    return {"task": None, "text": text, "waiting": _waiting(call)}


def _waiting(call: ToolCall) -> int:
    return answering.free(answering.open_to(call.caller, None if call.args.all else call.workspace)).count()


TOOLS = (
    Tool(
        "learn_next",
        "Get the next task of reading past sessions for memoryhub. Use it only when the user asks you to learn from "
        "their sessions. Answer with learn_submit, and repeat until no task waits.",
        _Next,
        _next,
        enabled=lambda workspace: True,  # a host lists tools once, perhaps before the route is chosen
        writes=True,
    ),
    Tool(
        "learn_submit",
        "Hand in your reply to a task from learn_next. If it is refused, mend it and submit it again.",
        _Submit,
        _submit,
        enabled=lambda workspace: True,
        writes=True,
    ),
)
