"""MCP over stdio: a relay to a server's API, for the workspace of the host's project."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import anyio
import django
from mcp.server.stdio import stdio_server

from memoryhub.errors import Forbidden, Invalid, Refusal
from memoryhub.files import kept_out
from memoryhub.hosts import editors
from memoryhub.hosts.client import checkout
from memoryhub.hosts.mcp import server, surrogates
from memoryhub.hosts.setup.connection import Connection
from memoryhub.phrases import phrase
from memoryhub.workspaces import locations

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"


class _Input(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return surrogates.mended(super().readline(size).encode()).decode()


def serve(connection: Connection) -> None:
    def definitions(_context: server.Context) -> list[dict[str, Any]]:
        try:
            return connection.get("tools", **checkout.describe(_project([])))["items"]
        except Refusal:  # a host lists tools once, and the server may be back by the first call
            return _own_definitions()

    def call(context: server.Context, name: str, body: dict[str, Any], roots: Sequence[str]) -> dict[str, Any]:
        if isinstance(given := body.get("cwd"), str) and not locations.parse(given).is_absolute():  # such as "."
            body = body | {"cwd": os.path.normpath(Path(_project(roots), Path(given).expanduser()))}
        folder = body["cwd"] if isinstance(body.get("cwd"), str) else _project(roots)
        if checkout.is_ignored(folder):
            raise Forbidden(phrase("Left out because of a %(name)s file.", name=kept_out.MARKER))
        is_guess = not (roots or os.environ.get(PROJECT_VARIABLE) or body.get("cwd") or body.get("workspace"))
        # Some hosts start their servers in the home folder, or in their own.
        if (
            is_guess
            and locations.is_too_broad(Path(folder))
            and server.tool_named(definitions(context), name).get("writes")
        ):
            raise Invalid(phrase("Give cwd, the project's folder, as an argument."))
        return connection.post(f"tools/{quote(name, safe='')}", checkout.describe(folder) | body)

    async def run() -> None:
        relay = server.build(definitions, call, asks_for_roots=True)
        lines = anyio.wrap_file(_Input(sys.stdin.buffer, encoding="utf-8", errors="replace"))
        async with stdio_server(lines) as (reader, writer):
            await relay.run(reader, writer, relay.create_initialization_options())

    anyio.run(run)


def _project(roots: Sequence[str]) -> str:
    """The host's word comes first. Of several roots, the one that we were started for, else the first."""
    started = os.environ.get(PROJECT_VARIABLE) or str(Path.cwd())
    folders = [editors.path_of(root) for root in roots if root.startswith("file:")]
    around = [folder for folder in folders if Path(started).is_relative_to(folder)]
    return max(around, key=len) if around else next(iter(folders), started)


def _own_definitions() -> list[dict[str, Any]]:
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    django.setup()
    from memoryhub.context import tools

    return [tools.definition(tool) for tool in tools.all_tools().values()]
