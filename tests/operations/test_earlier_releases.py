"""What make_release_fixture.py kept of each release must work for ever."""

import asyncio
import json
import os
import shutil
import subprocess
import tomllib
import zipfile

import pytest
from mcp import Client, StdioServerParameters

from tests.operations.helpers import succeeds
from tests.operations.make_release_fixture import DEPOT, ERROR, RELEASES, places
from tests.support.api import CWD, ok
from tests.support.dsh import Dsh, needs_dsh
from tests.support.server import eventually

pytestmark = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
ON_SQLITE = pytest.mark.skipif("DATABASE_URL" in os.environ, reason="the data folder holds an SQLite database")
FOLDER_AND_BACKUP = pytest.mark.parametrize("form", [pytest.param("folder", marks=ON_SQLITE), "backup"])
# The queued jobs start with the server, so the provider that their route names must be there before.
ADD_PROVIDER = """
from memoryhub.commands import prepare_database
from memoryhub.llm.models import Provider
prepare_database()
Provider.objects.create(name="scripted", protocol="openai", base_url=%r)
"""
PAST = """
from memoryhub.store.models import Source, Version
print(*Version.objects.values_list("cause", "path"), *Source.objects.values_list("session", "path"))
"""
RECEIPTS = """
from memoryhub.receipts.models import Receipt
print(*Receipt.objects.filter(session="depot").values())
"""
PIN = "Deploy on Tuesdays only."


def about_the_wombat(request):
    """Replies in the form that each job wants. Only the turn whose jobs were queued speaks of it."""
    subject = "Wombat" if "Wombat" in request.prompt else "rest"
    if '"skip"' in request.system:
        skill = {"name": "releasing", "description": "Use before a release.", "content": "- Always check the Wombat."}
        return {"action": "create", "skill": skill} if subject == "Wombat" else {"action": "skip"}
    if "long-term memory of a software project" in request.system:
        return f"## {subject}\nThe {subject} is checked before each release."
    if "knowledge base" in request.system:
        return {"summary": f"The {subject} was stale.", "finding": "It lags.", "tags": []}
    return f"The {subject} was stale."


def put_back(server, form, folder, backup):
    if form == "folder":
        shutil.unpack_archive(folder, server.home)
    else:
        succeeds(server.run("restore", backup))


def connect_as(release, server, user_home):
    """Write the files that the release's `connect` wrote, with this machine's paths."""
    with zipfile.ZipFile(release / "connected.zip") as archive:
        for name in archive.namelist():
            text = archive.read(name).decode()
            for mark, value in (places(server) | {"@HOME@": str(user_home)}).items():
                text = text.replace(mark, value)
            (user_home / name).parent.mkdir(parents=True, exist_ok=True)
            (user_home / name).write_text(text, "utf-8")


def check_depot(server):
    lessons = {each["state"]: each for each in server.items("lessons", cwd=DEPOT)}
    assert sorted(lessons) == ["approved", "rejected", "retired"]
    assert ok(server.get(f"lessons/{lessons['approved']['id']}/guard"))["stopped"] == 1
    assert "git push --force" in succeeds(server.run("shell", "-c", RECEIPTS))
    assert [guard["command"] for guard in server.context("Push it.", DEPOT)["guards"]] == ["git push --force"]
    assert "pip install pyyaml" in server.context(ERROR, DEPOT, event="failure")["recall"]


@FOLDER_AND_BACKUP
def test_its_data_is_all_there_and_usable(stopped_server, release, form):
    put_back(stopped_server, form, release / "data-folder.zip", release / "backup.zip")
    server = stopped_server.start()
    assert server.settle()["failed"] == 0

    assert {each["id"]: each["turns"] for each in server.items("sessions", cwd=CWD)} == {"s1": 1, "rules": 1, "规则": 1}
    assert ok(server.get("settings/distill", cwd=CWD))["minUserMessages"] == 1
    assert [hit["session"] for hit in ok(server.get("knowledge/search", cwd=CWD, q="coupon"))["hits"]] == ["s1"]
    assert "退款流程" in server.tool("knowledge_search", q="财务审核")["text"]
    assert "integer cents" in server.tool("memory_search", q="money")["text"]
    assert "The tests failed on rounding." in [each["text"] for each in server.items("stepwise/records", session="s1")]
    past = succeeds(server.run("shell", "-c", PAST))
    for row in ("'approved', '.agents/skills/", "'rules', '.agents/skills/", "'s1', '.workbuddy/memory/20"):
        assert row in past
    lessons = {
        each["state"]: [source["session"] for source in each["sources"]] for each in server.items("lessons", cwd=CWD)
    }
    assert sorted(lessons) == ["approved", "pending"] and sorted(lessons.values()) == [["rules"], ["规则"]]
    if release.name != "0.1.0":
        check_depot(server)
    [pending] = server.items("proposals", state="pending", plugin="distill")
    ok(server.post(f"proposals/{pending['id']}/approve"))
    skills = "".join(path.read_text("utf-8") for path in server.home.glob("workspaces/*/.agents/skills/*/SKILL.md"))
    assert "Always use pnpm" in skills and "提交信息一律用中文" in skills

    assert server.ingest("Hello.", session="forgotten")["accepted"] == 0
    assert server.ingest("Who is Blue Heron?", session="new")["accepted"] == 1
    assert server.items("turns", session="new")[0]["user"] == "Who is [REDACTED]?"


@FOLDER_AND_BACKUP
def test_its_queued_jobs_get_done(stopped_server, model, release, form):
    model.default = about_the_wombat
    put_back(stopped_server, form, release / "queued.zip", release / "queued-backup.zip")
    succeeds(stopped_server.run("shell", "-c", ADD_PROVIDER % model.url))
    server = stopped_server.start()
    for job in server.items("jobs"):  # rather than wait for their time
        server.post(f"jobs/{job['id']}/retry")
    server.settle()
    assert [job for job in server.items("jobs") if job["state"] in ("waiting", "failed")] == []

    assert [hit["session"] for hit in ok(server.get("knowledge/search", cwd=CWD, q="quokkas"))["hits"]] == ["late"]
    assert "releasing" in [proposal["name"] for proposal in server.items("proposals", state="pending")]
    assert "The Wombat was stale." in [each["text"] for each in server.items("stepwise/records", session="s1")]
    [document] = server.home.glob("knowledge/s1/*.md")
    assert "The Wombat was stale." in document.read_text("utf-8")
    assert "checked before each release" in server.tool("memory_search", q="Wombat")["text"]


@pytest.mark.skipif(os.name == "nt", reason="they were written for a POSIX shell")
def test_its_hooks_and_mcp_entries_work_and_can_be_renewed_and_removed(server, project, release):
    home = server.user_home
    connect_as(release, server, home)
    server.tool("memory_save", project, kind="pin", text=PIN)

    for name in (".claude/settings.json", ".codex/hooks.json"):
        call = {"session_id": name, "cwd": str(project), "prompt": "When?", "last_assistant_message": "Tuesday."}
        heard = {}
        for event, [group] in json.loads((home / name).read_bytes())["hooks"].items():
            stdin = json.dumps(call | {"hook_event_name": event})
            options = {"env": server.env, "cwd": project, "capture_output": True, "encoding": "utf-8", "timeout": 60}
            heard[event] = succeeds(subprocess.run(group["hooks"][0]["command"], shell=True, input=stdin, **options))
        assert PIN in heard["SessionStart"]
        [turn] = server.items("turns", cwd=project, session=name)
        assert (turn["user"], turn["assistant"]) == ("When?", "Tuesday.")

    async def search(entry):
        start = {"command": entry["command"], "args": entry["args"], "env": {"HOME": str(home)} | entry.get("env", {})}
        async with Client(StdioServerParameters(**start, cwd=project)) as client:
            return (await client.call_tool("memory_search", {"q": "money"})).content[0].text

    server.tool("memory_save", project, title="Money", text="Money is kept as integer cents.")
    claude = json.loads((home / ".claude.json").read_bytes())["mcpServers"]["memoryhub"]
    codex = tomllib.loads((home / ".codex/config.toml").read_text("utf-8"))["mcp_servers"]["memoryhub"]
    assert all("integer cents" in asyncio.run(search(entry)) for entry in (claude, codex))

    succeeds(server.run("connect", "claude-code"))
    hooks = json.loads((home / ".claude/settings.json").read_bytes())["hooks"]
    assert [len(group["hooks"]) for group in hooks["Stop"]] == [1]
    for host in ("dsh", "claude-code", "codex"):
        succeeds(server.run("disconnect", host))
    assert [path for path in home.rglob("*") if path.is_file() and b"memoryhub" in path.read_bytes()] == []


@pytest.mark.skipif(os.name == "nt", reason="they were written for a POSIX shell")
def test_its_entries_are_renewed_by_the_next_start(server, release):
    connect_as(release, server, server.user_home)
    server.stop()
    report = server.start().run("doctor").stdout
    assert "Claude Code: connected to" in report and "dsh: connected to" in report


@needs_dsh
def test_its_dsh_plugin_works(server, tmp_path, release):
    with Dsh(tmp_path / "agent") as dsh:
        dsh.home = dsh.root / "user/.dsh"
        connect_as(release, server, dsh.home.parent)
        server.tool("memory_save", dsh.cwd, kind="pin", text=PIN)
        server.context("When?", cwd=dsh.cwd)  # a server's first answer is its slowest, and the plugin does not wait
        with dsh.running() as agent:
            dsh.model.say("Tuesday.")
            agent.run("When?", session_id="old")
            eventually(lambda: "Tuesday." in [turn["assistant"] for turn in server.items("turns", session="old")])
        assert PIN in dsh.model.requests[0].text
