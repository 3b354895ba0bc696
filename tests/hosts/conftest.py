import io
import json
from pathlib import Path

import pytest
from django.core.management import call_command

from memoryhub.hosts.known import HOSTS
from tests.support.server import Server, scratch_database

HOMES = {"DSH_HOME": "dsh", "CLAUDE_CONFIG_DIR": "claude", "CODEX_HOME": "codex"}


@pytest.fixture(autouse=True)
def user_home(tmp_path, home, monkeypatch):
    """No test sees this machine's own agent settings."""
    folder = tmp_path / "it's my 家"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("MEMORYHUB_TOKEN", "XDG_DATA_HOME", "OPENCODE_DB", *(host.home_variable for host in HOSTS.values())):
        monkeypatch.delenv(name, raising=False)
    for name, place in HOMES.items():
        monkeypatch.setenv(name, str(folder / place))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    return folder


@pytest.fixture
def run():
    def command(*arguments, stderr=None):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=stderr or output)
        return output.getvalue()

    return command


@pytest.fixture(scope="session")
def hub(tmp_path_factory):
    """One real server for the tests that keep to a project of their own."""
    with scratch_database() as env, Server(tmp_path_factory.mktemp("hub"), env) as server:
        server.context("Warm up 预热")  # a server's first answer is its slowest, and hooks do not wait long
        server.items("tools")
        yield server


@pytest.fixture
def sample_lines(project):
    """A sample transcript, moved to `project`."""

    def lines(host):
        text = (Path(__file__).parent / f"data/transcripts/{host}.jsonl").read_text("utf-8")
        for folder in ("/srv/shop", "D:\\\\work\\\\shop"):
            text = text.replace(folder, json.dumps(str(project))[1:-1])
        return text.replace("5a0c1e00-0000", project.parent.name).splitlines(keepends=True)

    return lines
