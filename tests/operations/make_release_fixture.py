"""Keeps what this version stores and what `connect` writes in tests/operations/data/, for later versions to open.

    python -m tests.operations.make_release_fixture

Run it once per release. It adds what that version lacks, and never replaces what an earlier run left.
"""

import shutil
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memoryhub import __version__
from tests.operations.helpers import succeeds
from tests.support.api import CWD, ok, turn
from tests.support.model import Reply, ScriptedModel
from tests.support.server import PROJECT, Server

DEPOT = "/no-such-folder/depot"
ERROR = "ModuleNotFoundError: No module named 'yaml'"
RELEASES = Path(__file__).parent / "data"
# Two buttons and a turn while no worker runs, so that their jobs stay due.
WITHOUT_A_WORKER = """
from django.contrib.auth.models import User
from django.test import Client
site = Client(headers={"Host": "localhost"})
site.force_login(User.objects.get())
for button in ("sweep", "shrink"):
    assert site.post(f"/memory/automation/{button}?workspace=shop", {"with_model": "1"}).status_code < 400
body = {"session": {"id": "late", "cwd": %r}}
body["turns"] = [{"turn": 1, "user": "Why quokkas?", "assistant": "Pace.", "time": %r}]
token = {"Authorization": "Bearer " + %r}
assert site.post("/api/v1/ingest", body, "application/json", headers=token).status_code == 202
"""


def fill(server):
    server.configure("knowledge", {"salience": {"minScore": 0}})
    server.configure("distill", {"minUserMessages": 1, "providerName": "rules"}, cwd=CWD)
    server.configure("stepwise", {"enabled": True})
    tools = [{"name": "bash", "arguments": {"command": "pnpm test"}, "result": "1 failed\n" * 200, "ok": False}]
    with ScriptedModel(default="The tests failed on rounding.") as model:
        server.use_model(model)
        server.ingest(turn(1, "Why are cart totals a cent off?", "Rounding came before the coupon.", tools=tools))
        server.ingest("Always use pnpm, never npm.", session="rules")
        server.settle()
        server.configure("models", {"provider": None, "model": None})
        server.delete("providers/scripted")
    ok(server.post(f"proposals/{server.items('proposals')[0]['id']}/approve"))
    server.ingest("以后提交信息一律用中文。", session="规则")
    server.tool("memory_save", title="Money", text="Money is kept as integer cents.")
    server.tool("memory_save", kind="profile", text="Prefers short answers.")
    server.tool("knowledge_note", title="退款流程", finding="退款要先经过财务审核。")
    server.context("How is money kept?")
    server.ingest("Hello.", session="forgotten")
    ok(server.post("forget", {"session": "forgotten"}))
    ok(server.post("forget", {"text": "Blue Heron"}))
    fill_depot(server)
    server.settle()


def fill_depot(server):
    """What 0.1.0 did not have: lessons in each state, a guard that has fired, a fix, and a receipt for a lesson."""

    def write(text):
        return ok(server.post("lessons", {"cwd": DEPOT, "text": text}))["id"]

    def ran(command, result, worked=True):
        return {"name": "bash", "arguments": {"command": command}, "result": result, "ok": worked}

    ok(server.post(f"lessons/{write('Keep the changelog by hand.')}/retire"))
    guarded = write("Never run `git push --force`.")
    server.configure("distill", {"minUserMessages": 1}, cwd=DEPOT)
    ok(server.put(f"lessons/{guarded}/guard", {"mode": "block", "command": "git push --force"}))
    firing = {"id": "1", "lesson": guarded, "mode": "block", "tool": "bash", "call": "git push --force"}
    firings = [firing | {"time": datetime.now(UTC)}]
    ok(server.post("guards/firings", {"cwd": DEPOT, "session": "depot", "firings": firings}))
    tools = [ran("python load.py", ERROR, False), ran("pip install pyyaml", "Done"), ran("python load.py", "Loaded")]
    fixed = turn(1, "Load the stock. Always indent with tabs.", "It is loaded.", tools=tools)
    server.ingest(fixed, cwd=DEPOT, session="depot")
    server.settle()
    [pending] = server.items("lessons", cwd=DEPOT, state="pending")
    ok(server.post(f"lessons/{pending['id']}/reject"))
    server.context("Push it.", DEPOT, session="depot")


def leave_jobs(server):
    """Model calls that failed and will be tried again, and work that was never begun."""
    server.configure("knowledge", {"salience": {"minScore": 0}, "distill": {"enabled": True}})
    server.configure("distill", {"minUserMessages": 1})
    server.configure("stepwise", {"enabled": True})
    at_once = dict.fromkeys(["summaryIdleMs", "summaryMinUserChars", "dailyDistillIdleMs", "dailyDistillMinChars"], 1)
    server.configure("memory", at_once | {"distillStartDelayMs": 3_600_000})
    tools = [{"name": "bash", "arguments": {"command": "pnpm test"}, "result": "1 failed\n" * 200, "ok": False}]
    time = (datetime.now(UTC) - timedelta(days=2)).isoformat()  # a sweep passes over today's log while it is written
    with ScriptedModel(default=Reply(status=503, headers={"Retry-After": "600"})) as model:
        server.use_model(model)
        said = turn(1, "Always check the Wombat before a release.", "The Wombat was out of date.", tools=tools)
        server.ingest(said | {"time": time})
        server.settle()
    server.stop()
    succeeds(server.run("shell", "-c", WITHOUT_A_WORKER % (CWD, time, server.token)))
    with closing(sqlite3.connect(server.home / "memoryhub.sqlite3", isolation_level=None)) as database:
        database.executescript("DELETE FROM llm_provider; DELETE FROM django_session")


def keep_data(folder, work, data_folder, backup):
    with Server(folder, {"TZ": "UTC"}) as server:
        work(server)
    make_public(server.home)
    shutil.make_archive(data_folder.with_suffix(""), "zip", server.home)
    succeeds(server.run("backup", backup))


def places(server):
    """The paths and secrets of one machine, by the marks that stand for them in connected.zip."""
    own = {"@URL@": server.url, "@TOKEN@": server.token, "@HOME@": str(server.user_home), "@DATA@": str(server.home)}
    return own | {"@PYTHON@": sys.executable, "@PROJECT@": str(PROJECT)}


def keep_connections(folder, target):
    with Server(folder) as server, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for host, home in (("dsh", ".dsh"), ("claude-code", ".claude"), ("codex", ".codex")):
            (server.user_home / home).mkdir()
            # Codex gets the token itself, as on another machine; the others are told where the owner's is.
            remote = ["--url", server.url, "--token", server.token] if host == "codex" else []
            succeeds(server.run("connect", host, *remote))
        for path in sorted(filter(Path.is_file, server.user_home.rglob("*"))):
            text = path.read_text("utf-8")
            for mark, value in places(server).items():
                text = text.replace(value, mark)
            archive.writestr(path.relative_to(server.user_home).as_posix(), text)


def make_public(home):
    for name in ("token", "secret-key", "address"):
        (home / name).unlink()
    shutil.rmtree(home / "locks")
    with closing(sqlite3.connect(home / "memoryhub.sqlite3", isolation_level=None)) as database:
        database.execute("UPDATE review_proposal SET target = replace(target, ?, '/srv/memoryhub')", [str(home)])
        database.executescript("DELETE FROM accounts_token; DELETE FROM accounts_loginlink; VACUUM")
        assert not database.execute("SELECT * FROM llm_provider").fetchall()


def main():
    target = RELEASES / __version__
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        if not (target / "data-folder.zip").exists():
            keep_data(Path(folder, "done"), fill, target / "data-folder.zip", target / "backup.zip")
        if not (target / "queued.zip").exists():
            keep_data(Path(folder, "queued"), leave_jobs, target / "queued.zip", target / "queued-backup.zip")
        if not (target / "connected.zip").exists():
            keep_connections(Path(folder, "connected"), target / "connected.zip")
    for path in target.iterdir():
        with zipfile.ZipFile(path) as archive:
            assert not {"token", "secret-key"} & {Path(name).name for name in archive.namelist()}
            content = b"".join(map(archive.read, archive.namelist()))
        for private in (Path(folder).name, str(PROJECT), sys.prefix, "127.0.0.1:"):
            assert private.encode() not in content, f"{path.name} holds {private}"
        print(f"{path.relative_to(PROJECT)}: {path.stat().st_size // 1024} KB")


if __name__ == "__main__":
    main()
