"""/mcp: streamable HTTP behind the API's tokens. It is served beside Django, so it checks the token itself."""

import asyncio
import functools
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from django.core.handlers.asgi import ASGIRequest
from django.db import connections
from pydantic import ValidationError

from memoryhub import limits
from memoryhub.accounts import tokens
from memoryhub.accounts.callers import Caller
from memoryhub.context import tools
from memoryhub.context.api import ToolCallIn
from memoryhub.errors import Invalid, Refusal, Unauthorized
from memoryhub.hosts.mcp import surrogates
from memoryhub.phrases import phrase
from memoryhub.validation import InvalidFields, problems_of
from memoryhub.web import bodies
from memoryhub.web.middleware import check_address
from memoryhub.workspaces import access, resolve

if TYPE_CHECKING:
    from memoryhub.hosts.mcp.server import Context

CALLER = "memoryhub.caller"


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "lifespan":
        for stage in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{stage}.complete"})
        return
    try:
        caller = await asyncio.to_thread(_admit, scope)
    except Refusal as refusal:
        await _refuse(send, refusal)
        return
    # The SDK takes a second and 40 MB to load, which a site without MCP clients need not pay.
    server = await asyncio.to_thread(_server)
    sessions = import_module("mcp.server.streamable_http_manager").StreamableHTTPSessionManager
    manager = sessions(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope | {CALLER: caller}, _mending(receive), send)


def _mending(receive: Any) -> Any:
    async def mended() -> Any:
        message = await receive()
        body = bytearray(message.get("body", b""))
        while message.get("more_body") and len(body) <= limits.REQUEST_BYTES:  # the SDK refuses less than that
            message = await receive()
            body += message.get("body", b"")
        return message | {"body": surrogates.mended(bytes(body))}

    return mended


@functools.cache
def _server() -> Any:
    from memoryhub.hosts.mcp import server

    return server.build(_definitions, _call)


@contextmanager
def _database() -> Iterator[None]:
    """These threads come and go outside Django's request cycle, so each use closes its connection."""
    try:
        yield
    finally:
        connections.close_all()


@_database()
def _admit(scope: Any) -> Caller:
    request = ASGIRequest(scope, io.BytesIO())
    check_address(request)
    if (caller := tokens.authenticate_header(request.headers.get("Authorization", ""))) is None:
        raise Unauthorized(
            phrase("Send “Authorization: Bearer TOKEN”. The owner's token is in the data folder's “token” file.")
        )
    return caller


@_database()
def _definitions(context: "Context") -> list[dict[str, Any]]:
    caller, where = _request(context, {})
    named = where.cwd or where.workspace
    return tools.definitions(resolve.scope(caller, where.cwd, where.workspace).first() if named else None)


@_database()
def _call(context: "Context", name: str, body: dict[str, Any], _roots: Sequence[str]) -> dict[str, Any]:
    caller, call = _request(context, body)
    if call.cwd or call.workspace:
        workspace = resolve.named(caller, call.cwd, call.workspace)
    elif len(visible := access.visible(caller)[:2]) == 1 or (visible and call.args.get("workspace")):
        workspace = visible[0]
    else:
        raise Invalid(
            phrase("Give cwd, the project's folder, as an argument; or add ?workspace=SLUG to the /mcp address.")
        )
    return tools.call(caller, workspace, name, call.args, call.session or "")


def _request(context: "Context", body: dict[str, Any]) -> tuple[Caller, ToolCallIn]:
    """The workspace in the address wins over the one in the arguments."""
    request: Any = context.request
    address = {key: request.query_params[key] for key in ("cwd", "workspace") if request.query_params.get(key)}
    if address:
        body = body | {"cwd": None, "workspace": None} | address
    try:
        return request.scope[CALLER], ToolCallIn.model_validate(bodies.parse_object(json.dumps(body).encode()))
    except ValidationError as error:
        raise InvalidFields(problems_of(error.errors())) from None


async def _refuse(send: Any, refusal: Refusal) -> None:
    headers = [(b"content-type", b"application/json"), (b"www-authenticate", b"Bearer")]
    headers += [(name.lower().encode(), value.encode()) for name, value in refusal.headers.items()]
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"error": str(refusal)}).encode()})
