"""The tools that agents call, whichever way they are connected."""

from typing import Any

from pydantic import ValidationError

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.config import secrets
from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict, NotFound
from memoryhub.llm.agent.tools import TOOLS
from memoryhub.phrases import phrase
from memoryhub.validation import InvalidFields, problems_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace


def all_tools() -> dict[str, plugins.Tool]:
    return {tool.name: tool for tools in (*(plugin.tools for plugin in plugins.installed()), TOOLS) for tool in tools}


def definitions(workspace: Workspace | None) -> list[dict[str, Any]]:
    """The tools that are on in `workspace`, or on the site."""
    return [definition(tool) for tool in all_tools().values() if tool.enabled(workspace)]


def definition(tool: plugins.Tool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.arguments.model_json_schema(),
        "writes": tool.writes,
    }


def call(caller: Caller, workspace: Workspace, name: str, args: dict[str, Any], session: str = "") -> dict[str, Any]:
    tools = all_tools()
    if (tool := tools.get(name)) is None:
        raise NotFound(phrase("There is no such tool. The tools are %(names)s.", names=", ".join(tools)))
    if tool.writes:
        access.require(caller, workspace, Role.REVIEWER)
        if not workspace.recording and tool not in TOOLS:
            raise Conflict(phrase("Recording is paused in %(workspace)s, so nothing is saved.", workspace=workspace))
    if not tool.enabled(workspace):
        raise Conflict(phrase("%(name)s is switched off in the settings.", name=name))
    try:
        arguments = tool.arguments.model_validate(args)
    except ValidationError as error:
        raise InvalidFields({f"args.{key}": text for key, text in problems_of(error.errors()).items()}) from None
    if tool.writes and tool not in TOOLS:
        secrets.remember(workspace, secrets.given_away(redactor_for(workspace), args.values()))
    return tool.run(plugins.ToolCall(caller, workspace, session, arguments))
