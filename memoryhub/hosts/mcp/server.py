"""The plugins' tools as an MCP server, whatever carries it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import mcp_types as types
from anyio import move_on_after, to_thread
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from memoryhub import __version__
from memoryhub.errors import Refusal

INSTRUCTIONS = (
    "memoryhub holds what earlier conversations in this project found and decided. "
    "Search it before investigating something that may have come up before."
)
ROOTS_SECONDS = 3
# MCP need not tell a server the project, and never tells it the conversation.
PLACE_ARGUMENTS = {
    "cwd": {"type": "string", "description": "The project's folder. Needed only if the tool asks for it."},
    "session": {"type": "string", "description": "The conversation's id. Needed only if the tool asks for it."},
}

Context = ServerRequestContext[Any]
Definitions = Callable[[Context], list[dict[str, Any]]]
Call = Callable[[Context, str, dict[str, Any], Sequence[str]], dict[str, Any]]


def build(definitions: Definitions, call: Call, *, asks_for_roots: bool = False) -> Server[Any]:
    """Both functions may block. `call` gets the tool's name, the body for POST /api/v1/tools/{name}, and the roots."""

    async def list_tools(context: Context, _params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(each) for each in await to_thread.run_sync(definitions, context)])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        roots = await _roots(context, params) if asks_for_roots else []
        if isinstance(roots, types.InputRequiredResult):
            return roots
        args = dict(params.arguments or {})
        place = {key: value for key in PLACE_ARGUMENTS if (value := args.pop(key, None))}
        if args.get("workspace"):  # a slug that names the place, unless the tool gives the word a meaning itself
            own = tool_named(await to_thread.run_sync(definitions, context), params.name).get("parameters", {})
            place |= {} if "workspace" in own.get("properties", {}) else {"workspace": args.pop("workspace")}
        try:
            answer = await to_thread.run_sync(call, context, params.name, place | {"args": args}, roots)
            text, failed = answer["text"], False
        except Refusal as refusal:
            text, failed = str(refusal), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    return Server(
        "memoryhub", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def tool_named(definitions: list[dict[str, Any]], name: str) -> dict[str, Any]:
    return next((each for each in definitions if each["name"] == name), {})


async def _roots(context: Context, params: types.CallToolRequestParams) -> list[str] | types.InputRequiredResult:
    """At each call, as they can change. In the newer protocol, the client is asked to call again with them."""
    session, answer = context.session, (params.input_responses or {}).get("roots")
    if session.client_capabilities is None or session.client_capabilities.roots is None:
        return []
    if session.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        with move_on_after(ROOTS_SECONDS), suppress(MCPError, ValidationError):
            answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    elif params.input_responses is None:
        return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
    return [str(root.uri) for root in answer.roots] if isinstance(answer, types.ListRootsResult) else []


def _tool(definition: dict[str, Any]) -> types.Tool:
    schema = definition["parameters"]
    return types.Tool(
        name=definition["name"],
        description=definition["description"],
        input_schema=schema | {"properties": schema.get("properties", {}) | PLACE_ARGUMENTS},
        annotations=types.ToolAnnotations(
            read_only_hint=not definition["writes"], destructive_hint=False, open_world_hint=False
        ),
    )
