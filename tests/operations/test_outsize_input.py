"""Input past a limit is refused by a process that has too little memory to hold it."""

import gzip
import json
import sys

import psutil
import pytest
import zstandard

from memoryhub import limits
from memoryhub.limits import MEGABYTE
from tests.support.api import CWD, turn

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps another process's memory")


def cap_memory(process, size):
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_DATA, (size, size))


def ingest_body(key, items):
    return b'{"session": {"id": "s1", "cwd": "%s"}, "%s": %s}' % (CWD.encode(), key, items)


def test_requests(server, project):
    server.ingest("Why does the build fail?", cwd=project)
    server.settle()
    cap_memory(server.process, psutil.Process(server.process.pid).memory_info().data + 400 * MEGABYTE)
    session = {"session": {"id": "s1", "cwd": CWD}, "turns": [turn(1)]}
    short = b'{"turn": 1, "user": "a", "assistant": "b"}'
    refusals = {
        "declared": ("ingest", b" " * (3 * limits.REQUEST_BYTES), 413),
        "chunked": ("ingest", (b" " * MEGABYTE for _ in range(60)), 413),
        "nested": ("ingest", ingest_body(b"events", b"[" * 5_000_000 + b"]" * 5_000_000), 413),
        "tiny parts": ("ingest", ingest_body(b"events", b"[" + b"{}," * 6_000_000 + b"{}]"), 413),
        "events": ("ingest", ingest_body(b"events", b"[" + b"{}," * limits.REQUEST_EVENTS + b"{}]"), 422),
        "turns": ("ingest", ingest_body(b"turns", b"[%s]" % b",".join([short] * 200_000)), 422),
        "tools": ("ingest", json.dumps(session | {"turns": [turn(1, tools=[{"name": "a"}] * 1000)] * 51}), 422),
        "all together": ("ingest/batch", json.dumps({"sessions": [session | {"turns": [turn(1)] * 101}] * 500}), 422),
        "sessions": ("ingest/batch", json.dumps({"sessions": [session] * (limits.BATCH_SESSIONS + 1)}), 422),
        "compressed": ("ingest", gzip.compress(bytes(50 * MEGABYTE), 1), 400),
    }
    answers = {name: server.send("POST", f"/api/v1/{path}", body) for name, (path, body, _) in refusals.items()}
    assert {name: each.status_code for name, each in answers.items()} == {
        name: each[2] for name, each in refusals.items()
    }
    assert all(each.json()["error"] for each in answers.values())

    with (project / ".workbuddy/memory/MEMORY.md").open("wb") as file:
        file.truncate(2000 * MEGABYTE)
    assert "larger than" in " ".join(server.context("build", project)["problems"])
    assert server.ingest("And now?", session="s2")["accepted"] == 1


def test_a_log_that_unpacks_to_gigabytes(stopped_server):
    frame = zstandard.compress(b"x" * 64 * MEGABYTE)
    (log := stopped_server.folder / "session.jsonl.zstd").write_bytes(frame * 64)
    process = stopped_server.spawn("import", log)
    cap_memory(process, 1000 * MEGABYTE)
    assert process.wait(240) == 1
    assert "It is too large" in stopped_server.output()
