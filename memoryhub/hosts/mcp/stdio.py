"""MCP over stdio: a relay to a server's API, for the workspace of the working folder."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import anyio
import django
from mcp.server.stdio import stdio_server

from memoryhub.errors import Refusal
from memoryhub.hosts.client import checkout
from memoryhub.hosts.mcp import server
from memoryhub.hosts.setup.connection import Connection


def serve(connection: Connection) -> None:
    here = checkout.describe(str(Path.cwd()))

    def definitions(_context: server.Context) -> list[dict[str, Any]]:
        try:
            return connection.get("tools", **here)["items"]
        except Refusal:  # a host lists tools once, and the server may be back by the first call
            return _own_definitions()

    def call(_context: server.Context, name: str, body: dict[str, Any]) -> dict[str, Any]:
        place = checkout.describe(body["cwd"]) if isinstance(body.get("cwd"), str) else here
        return connection.post(f"tools/{quote(name, safe='')}", place | body)

    async def run() -> None:
        relay = server.build(definitions, call)
        async with stdio_server() as (reader, writer):
            await relay.run(reader, writer, relay.create_initialization_options())

    anyio.run(run)


def _own_definitions() -> list[dict[str, Any]]:
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    django.setup()
    from memoryhub.context import tools

    return [tools.definition(tool) for tool in tools.all_tools().values()]
