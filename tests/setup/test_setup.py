import json
import sys
from pathlib import Path

import httpx
import pytest

from tests.operations.helpers import succeeds
from tests.support.server import Server, scratch_database

TRANSCRIPT = Path(__file__).parents[1] / "hosts/data/transcripts/claude-code.jsonl"
THEIRS = b'{\r\n\t"model": "theirs"\r\n}'


@pytest.fixture
def claude(machine, project):
    """A user with Claude Code, its settings and one conversation, and with Codex that has never been used."""
    home = machine.user_home / ".claude"
    (home / "projects/shop").mkdir(parents=True)
    (home / "settings.json").write_bytes(THEIRS)
    text = TRANSCRIPT.read_text("utf-8").replace("/srv/shop", json.dumps(str(project))[1:-1])
    (home / "projects/shop/one.jsonl").write_text(text, "utf-8")
    (machine.user_home / ".codex").mkdir()
    return home


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_one_command_connects_imports_serves_and_is_undone(machine, claude, systemd, project):
    before = files_in(machine.user_home)
    output = succeeds(machine.run("setup", "--yes", "--port", machine.port))
    assert "Claude Code: connected" in output and "Codex: connected" in output and "Gemini" not in output
    assert (systemd / "enabled").exists()
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        assert "Overview" in browser.get(output.split()[-1]).text
    machine.client.headers["Authorization"] = f"Bearer {(machine.home / 'token').read_text()}"
    assert "Cart totals" in machine.items("sessions", cwd=project)[0]["title"]
    assert "Claude Code: connected to" in succeeds(machine.run("doctor"))

    done, server = files_in(machine.user_home), (systemd / "pid").read_text()
    assert "nothing new" in succeeds(machine.run("setup", "--yes"))
    assert (files_in(machine.user_home), (systemd / "pid").read_text()) == (done, server)

    succeeds(machine.run("setup", "--undo", "--yes"))
    assert files_in(machine.user_home) == before and not (systemd / "pid").exists()
    assert "nothing to undo" in succeeds(machine.run("setup", "--undo"))


@pytest.mark.parametrize(("flags", "answer"), [(["--dry-run", "--yes"], ""), ([], "n\n"), ([], "")])
def test_nothing_is_written_without_a_yes(machine, claude, project, flags, answer):
    before = files_in(machine.folder)
    output = succeeds(machine.run("setup", "--port", machine.port, *flags, stdin=answer))
    assert "Claude Code: files 1" in output and "othing was changed" in output
    assert files_in(machine.folder) == before and not (project / ".workbuddy").exists()


def test_it_spends_nothing_and_one_broken_file_stops_only_its_agent(machine, claude, model, project):
    machine.start().use_model(model)
    (machine.user_home / ".codex/config.toml").write_text("model = \n")
    done = machine.run("setup", "--yes", "--no-service")
    assert done.returncode == 1 and "config.toml" in done.stderr and "import --consent" in done.stdout
    assert b"memoryhub" in (claude / "settings.json").read_bytes()
    assert not (machine.user_home / ".codex/hooks.json").exists()
    machine.settle()
    assert machine.items("sessions", cwd=project) and not model.requests


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_without_a_service_manager_it_says_how_to_serve(machine, claude, systemd):
    (systemd / "broken").touch()
    done = machine.run("setup", "--yes", "--no-import", "--port", machine.port)
    assert f"serve --port {machine.port}" in succeeds(done) and "not started" in done.stderr
    assert not list(machine.user_home.rglob("*.service"))


def test_a_teammate_needs_no_data_folder_and_is_not_moved_to_another_server(server, tmp_path):
    with scratch_database() as env:
        teammate = Server(tmp_path / "teammate", env)
        (logs := teammate.user_home / ".claude/projects/shop").mkdir(parents=True)
        (logs / "one.jsonl").write_bytes(TRANSCRIPT.read_bytes())
        assert teammate.run("setup", "--yes", "--url", server.url, "--token", "mh_wrong").returncode == 1
        succeeds(teammate.run("setup", "--yes", "--url", server.url, "--token", server.token))
        assert server.items("sessions") and not teammate.home.exists()
        assert "stays connected" in succeeds(teammate.run("setup", "--dry-run", "--port", teammate.port))
        teammate.client.close()
