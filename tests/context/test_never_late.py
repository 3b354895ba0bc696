import json
import socket
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest

from memoryhub import afterwards
from memoryhub.receipts.models import Receipt
from tests.support.api import ok
from tests.support.server import eventually


def remember(project):
    (folder := project / ".workbuddy" / "memory").mkdir(parents=True)
    (folder / "MEMORY.md").write_text("## Renderer\nThe renderer uses port 8177.\n## Kiln\nThe kiln uses 7412.\n")


@contextmanager
def locked(server):
    if url := server.env.get("DATABASE_URL"):
        with psycopg.connect(url) as other:
            other.execute("LOCK receipts_receipt, workspaces_workspace, accounts_token IN EXCLUSIVE MODE")
            yield
    else:
        with closing(sqlite3.connect(server.home / "memoryhub.sqlite3", timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield


@contextmanager
def disk_full(server):
    if sys.platform != "linux" or "DATABASE_URL" in server.env:
        pytest.skip("limits the size of the files that the server itself writes")
    import resource

    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("trouble", [locked, disk_full])
def test_a_first_call_is_answered_while_nothing_can_be_written(server, project, trouble):
    remember(project)
    server.settle()
    with trouble(server):
        first = server.context("renderer port", cwd=project, session="a")
        assert "8177" in first["recall"] and first["problems"] == []
        assert ok(server.get(f"memory/receipts/{first['receipt']}"))["recall"] == first["recall"]
        again = [server.context("renderer port", cwd=project, session="a") for _ in range(30)]  # more than its threads
        assert {(each["system"], each["recall"]) for each in again} == {(first["system"], "")}
        assert server.items("workspaces") == []
    eventually(lambda: server.items("workspaces"))
    server.stop()
    server.start()
    assert ok(server.get(f"memory/receipts/{first['receipt']}"))["workspace"] == "shop-api"
    assert server.context("renderer port", cwd=project, session="a")["recall"] == ""


def test_writers_that_wait_for_the_lock_leave_threads_for_context(server, project):
    remember(project)
    server.ingest("Hello", cwd=project)
    with ThreadPoolExecutor(30) as pool, locked(server):
        writers = [pool.submit(server.ingest, "Hello", cwd=f"/far/{number}") for number in range(30)]
        for _ in range(20):
            assert "7412" in server.context("kiln", cwd=project)["recall"]
        assert not any(writer.done() for writer in writers)


def test_what_a_client_hung_up_on_is_given_again(server, project):
    remember(project)
    body = json.dumps({"cwd": str(project), "q": "窑 kiln", "session": "a"}).encode()  # Chinese loads a dictionary
    head = f"POST /api/v1/context HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        client.settimeout(0.02)
        with pytest.raises(TimeoutError):
            client.recv(1)
    eventually(lambda: server.items("workspaces"))
    assert "7412" in server.context("kiln", cwd=project, session="a")["recall"]


def test_an_answer_past_its_deadline_is_given_again(api, project):
    remember(project)
    given = [api.context("kiln", cwd=project, session="a", deadline_ms=ms)["recall"] for ms in (0, 60_000, 60_000)]
    assert ["7412" in each for each in given] == [True, True, False]


@pytest.mark.parametrize("target", [{"text": "Falcon"}, {"session": "s1"}])
def test_a_receipt_that_waits_is_not_written_once_it_is_forgotten(api, monkeypatch, target):
    api.ingest("Ship Falcon")
    writes = []
    with monkeypatch.context() as patch:
        patch.setattr(afterwards, "do", lambda key, write: writes.append(write))
        receipt = api.context("Ship Falcon", session="s1")["receipt"]
    ok(api.post("forget", target))
    writes[-1]()
    assert not Receipt.objects.exists()
    assert api.get(f"memory/receipts/{receipt}").status_code == 404
