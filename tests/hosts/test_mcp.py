"""The official MCP client against both transports."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx2
import mcp_types
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"Accept": "application/json, text/event-stream"}


@asynccontextmanager
async def over_http(hub, **query):
    headers = {"Authorization": f"Bearer {hub.token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{hub.url}/mcp?{urlencode(query)}", http_client=http)) as client,
    ):
        yield client


@pytest.fixture
def over_stdio(run, user_home, project):
    """As Claude Code starts it."""

    def client(url, token):
        run("connect", "claude-code", "--url", url, "--token", token)
        entry = json.loads((user_home / "claude/.claude.json").read_bytes())["mcpServers"]["memoryhub"]
        (folder := project / "src").mkdir()
        (folder / "json.py").write_text("raise SystemExit('the project\\'s own module was loaded')")
        env = dict(os.environ)
        return Client(StdioServerParameters(command=entry["command"], args=entry["args"], env=env, cwd=folder))

    return client


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_tools_are_those_of_the_api(transport, hub, project, over_stdio):
    async def use(connecting):
        async with connecting as client:
            note = {"title": "Walrus port", "finding": "The walrus 服务 listens on port 9931."}
            assert not (await client.call_tool("knowledge_note", note)).is_error
            hub.settle()
            found = await client.call_tool("knowledge_search", {"q": "walrus"})
            return (await client.list_tools()).tools, found, await client.call_tool("knowledge_search", {})

    client = over_http(hub, cwd=project) if transport == "http" else over_stdio(hub.url, hub.token)
    tools, found, refused = asyncio.run(use(client))
    definitions = hub.items("tools", cwd=project)
    assert [(tool.name, tool.description) for tool in tools] == [(d["name"], d["description"]) for d in definitions]
    assert "9931" in found.content[0].text
    assert found.content[0].text == hub.tool("knowledge_search", cwd=project, q="walrus")["text"]
    assert refused.is_error
    assert "args.q" in refused.content[0].text


def test_over_http_the_workspace_can_be_an_argument(hub, project):
    for cwd in (project, "/no-such-folder/other"):
        hub.tool("knowledge_note", cwd=cwd, title="Walrus", finding=f"The walrus lives in {cwd}.")
    hub.settle()

    async def use():
        async with over_http(hub) as client:
            asked = [{}, {"cwd": "/no-such-folder/other"}, {"cwd": 7}]
            return [await client.call_tool("knowledge_search", {"q": "walrus"} | place) for place in asked]

    unnamed, named, malformed = asyncio.run(use())
    assert unnamed.is_error
    assert "Give cwd" in unnamed.content[0].text
    assert "/no-such-folder/other" in named.content[0].text
    assert str(project) not in named.content[0].text
    assert malformed.is_error


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Authorization": ""}, 401), ({"Authorization": "Bearer x"}, 401), ({"Origin": "null"}, 403)],
)
def test_http_needs_a_token_and_refuses_other_sites(headers, status, hub):
    assert hub.client.post("/mcp", json=LIST, headers=ACCEPT | headers).status_code == status


def test_stdio_starts_though_the_server_is_down(stopped_server, over_stdio):
    async def use(connecting):
        async with connecting as client:
            return (await client.list_tools()).tools, await client.call_tool("memory_search", {"q": "a"})

    tools, result = asyncio.run(use(over_stdio(stopped_server.url, "mh_unused")))
    assert "memory_search" in [tool.name for tool in tools]
    assert result.is_error
    assert "No server answers" in result.content[0].text


def test_the_mcp_command_finds_the_server_of_its_data_folder(hub, project):
    async def use():
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "memoryhub", "mcp"], env=hub.env, cwd=project
        )
        async with Client(command) as client:
            return await client.call_tool("memory_search", {"q": "a"})

    assert not asyncio.run(use()).is_error


def started_in(hub, folder, env=None, **options):
    command = ["-m", "memoryhub", "mcp"]
    return Client(
        StdioServerParameters(command=sys.executable, args=command, env=hub.env | (env or {}), cwd=folder), **options
    )


def save(connecting, **more):
    async def use():
        async with connecting as client:
            return await client.call_tool("memory_save", {"text": "The narwhal queue holds 77 jobs."} | more)

    return asyncio.run(use())


@pytest.mark.parametrize("told_by", ["variable", "legacy", "auto"])
def test_stdio_saves_into_the_hosts_project_and_not_where_it_was_started(told_by, hub, project, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()

    async def roots(_context):
        return mcp_types.ListRootsResult(roots=[mcp_types.Root(uri=project.as_uri())])

    if told_by == "variable":
        client = started_in(hub, elsewhere, {"CLAUDE_PROJECT_DIR": str(project)})
    else:
        client = started_in(hub, elsewhere, list_roots_callback=roots, mode=told_by)
    assert not save(client).is_error
    assert "77" in hub.tool("memory_search", cwd=project, q="narwhal")["text"]
    assert not hub.items("workspaces", cwd=elsewhere)


def test_stdio_reads_a_relative_cwd_from_the_project(hub, project):
    assert not save(started_in(hub, project), cwd=".").is_error
    assert "77" in hub.tool("memory_search", cwd=project, q="narwhal")["text"]


def test_stdio_saves_nothing_into_the_home_folder_or_from_an_ignored_one(hub, project):
    assert "Give cwd" in save(started_in(hub, hub.user_home)).content[0].text
    (project / ".memoryhub-ignore").touch()
    assert ".memoryhub-ignore" in save(started_in(hub, project)).content[0].text
    assert not hub.items("workspaces", cwd=project) + hub.items("workspaces", cwd=hub.user_home)


@pytest.mark.parametrize("transport", ["http", "http without a place", "stdio"])
def test_memory_search_takes_another_projects_name_as_the_api_does(transport, hub, project):
    hub.tool("memory_save", cwd="/no-such-folder/Seal Colony", text="The seal feeder runs at 06:40.")
    hub.tool("memory_save", cwd=project, text="The seal feeder is not ours.")
    place = {"cwd": project} if transport == "http" else {}

    async def use():
        async with started_in(hub, project) if transport == "stdio" else over_http(hub, **place) as client:
            return await client.call_tool("memory_search", {"q": "seal feeder", "workspace": "Seal Colony"})

    assert "06:40" in asyncio.run(use()).content[0].text


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_half_an_emoji_does_not_lose_the_call(transport, hub, project):
    arguments = {"text": "The orca 😀 build needs C:\\ud800 mounted \ud83d"}
    call = {
        "jsonrpc": "2.0",
        "id": 2,
        "method": "tools/call",
        "params": {"name": "memory_save", "arguments": arguments},
    }
    if transport == "http":
        headers = ACCEPT | {"Content-Type": "application/json"}
        answer = hub.client.post("/mcp", params={"cwd": project}, content=json.dumps(call), headers=headers).json()
    else:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
        start = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-m", "memoryhub", "mcp"], env=hub.env, cwd=project, **pipes) as relay:
            for message in (start, call):
                relay.stdin.write(json.dumps(message).encode() + b"\n")
                relay.stdin.flush()
                answer = json.loads(relay.stdout.readline())
    assert not answer["result"]["isError"]
    assert "😀 build needs C:\\ud800 mounted \ufffd" in hub.tool("memory_search", cwd=project, q="orca")["text"]


@pytest.mark.parametrize(
    ("tags", "kept"),
    [(None, []), ("", []), ("queue", ["queue"]), ("queue，队列", ["queue", "队列"]), ('["a b", "c"]', ["a b", "c"])],
)
def test_memory_save_takes_tags_as_models_write_them(tags, kept, hub, project):
    assert not save(over_http(hub, cwd=project), tags=tags, title=None, importance=None).is_error
    assert hub.tool("memory_search", cwd=project, q="narwhal")["hits"][0]["tags"] == kept
