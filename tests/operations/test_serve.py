import io
import json
import os
import random
import signal
import stat
import zipfile

import httpx
import pytest

from memoryhub import limits
from tests.support.api import CWD, turn
from tests.support.server import eventually, free_port


def test_a_first_start_is_ready_to_use_and_stops_cleanly(stopped_server):
    server = stopped_server.start()
    assert httpx.get(f"{server.url}/api/v1/sessions", trust_env=False).status_code == 401
    if os.name == "posix":
        assert {stat.S_IMODE((server.home / name).stat().st_mode) for name in ("token", "secret-key")} == {0o600}
    for link in (server.login_link, lambda: server.run("login").stdout.strip()):  # a new link ends the one before
        with httpx.Client(follow_redirects=True, trust_env=False) as browser:
            assert "Overview" in browser.get(link()).text
            assert "swagger-ui" in browser.get(f"{server.url}/api/v1/docs").text
            assert browser.get(f"{server.url}/static/ninja/swagger-ui-bundle.js").status_code == 200

    for port, cause in ((server.port, "--port"), (free_port(), "already running")):
        second = server.run("serve", "--port", port)
        assert (second.returncode, second.stdout, len(second.stderr.splitlines())) == (1, "", 1)
        assert cause in second.stderr

    token = server.token
    server.stop(signal.SIGINT)
    assert server.process.returncode == 0
    assert "Traceback" not in server.output()
    assert server.start().token == token


def test_a_large_download_arrives_whole(server, tmp_path):
    (folder := tmp_path / "project/.agents/skills/maps").mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: maps\ndescription: Maps.\n---\nSee tiles.bin.\n")
    (folder / "tiles.bin").write_bytes(tiles := random.Random(1).randbytes(3_500_000))
    server.ingest("Hello", cwd=tmp_path / "project")
    answer = server.get("skills/export", cwd=tmp_path / "project")
    assert zipfile.ZipFile(io.BytesIO(answer.content)).read("maps/tiles.bin") == tiles


@pytest.mark.parametrize("chunked", [False, True])
def test_bodies_are_limited_however_they_are_framed(server, chunked):
    def post(data):
        return server.client.post("/api/v1/ingest", content=iter([data[:9], data[9:]]) if chunked else data)

    body = json.dumps({"session": {"id": "s", "cwd": CWD}, "turns": [turn(1)]}).encode()
    refused = post(body + b" " * limits.REQUEST_BYTES)
    assert (refused.status_code, "20 MB" in refused.json()["error"]) == (413, True)
    assert post(body).json()["accepted"] == 1


def test_the_demo_gives_proposals_in_both_languages_inside_the_data_folder(stopped_server):
    server = stopped_server.start("--demo")
    server.settle()
    proposals = eventually(lambda: server.items("proposals", state="pending"))
    assert all(words in str(proposals) for words in ("Conventional Commits", "提交信息"))
    lessons = server.items("lessons", state="pending")
    assert lessons[0]["told"] >= 3 and any(each["replaces"] and "pnpm" in each["text"] for each in lessons)
    assert any("make smoke" in warning for proposal in proposals for warning in proposal["warnings"])
    assert "integer cents" in next(server.home.glob("workspaces/demo-bookshop/**/MEMORY.md")).read_text("utf-8")
    assert not any(each["linked"] for each in server.items("workspaces"))
    for proposal in proposals:
        assert server.post(f"proposals/{proposal['id']}/approve").status_code == 200
    assert len(list(server.home.rglob("SKILL.md"))) >= len(proposals)
    assert list(server.user_home.iterdir()) == []
    assert set(server.folder.iterdir()) == {server.home, server.user_home, server.log}

    sessions = server.items("sessions")
    server.stop()
    assert server.start("--demo").items("sessions") == sessions
