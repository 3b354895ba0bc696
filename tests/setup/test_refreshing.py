import json
from pathlib import Path

import pytest

from memoryhub.hosts import record
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.setup import refreshing, wiring
from memoryhub.hosts.setup.connection import Connection
from memoryhub.operations import local_server

CLAUDE, CODEX = HOSTS["claude-code"], HOSTS["codex"]
OLD_PYTHON = "old-place-python"


@pytest.fixture
def connect_before_a_move(monkeypatch):
    def connect(host, connection=None):
        with monkeypatch.context() as earlier:
            earlier.setattr(record, "PYTHON", OLD_PYTHON)
            wiring.connect(host, connection or local_server.connection_to("http://127.0.0.1:1"))

    return connect


def outdated():
    return {path.name for path in Path.home().rglob("*") if path.is_file() and OLD_PYTHON in path.read_text("utf-8")}


@pytest.mark.parametrize("name", sorted(HOSTS.keys() - {"codex"}))
def test_entries_and_plugins_are_renewed_once(name, connect_before_a_move):
    connect_before_a_move(host := HOSTS[name])
    (host.folder / ".gitignore").write_text("of an older release")
    assert list(refreshing.refresh_all()) == [f"{host.title}: its entries were brought up to date."]
    assert not outdated() and not wiring.plan_connect(host, Connection.load(host.folder))
    assert not list(refreshing.refresh_all())


@pytest.mark.parametrize("edit", ["removed", "wrapped", "timeout"])
def test_a_hook_that_the_user_changed_stays(edit, connect_before_a_move):
    connect_before_a_move(CLAUDE)
    settings = json.loads((path := CLAUDE.home / "settings.json").read_bytes())
    [hook] = settings["hooks"]["Stop"][0]["hooks"]
    if edit == "removed":
        del settings["hooks"]["Stop"]
    else:
        hook.update({"timeout": 99} if edit == "timeout" else {"command": f"nice {hook['command']}"})
    path.write_text(json.dumps(settings))
    list(refreshing.refresh_all()), list(refreshing.refresh_all())
    if edit == "timeout":
        assert not outdated() and '"timeout": 99' in path.read_text("utf-8")
    else:
        assert json.loads(path.read_bytes()) == settings and ".claude.json" not in outdated()


def test_codex_keeps_the_hooks_that_it_trusts(connect_before_a_move):
    connect_before_a_move(CODEX)
    list(refreshing.refresh_all())
    assert outdated() - {"written.json"} == {"hooks.json"}


def test_another_servers_agent_and_a_broken_file_stay(connect_before_a_move):
    connect_before_a_move(CODEX, Connection("http://127.0.0.1:1", "mh_theirs"))
    connect_before_a_move(CLAUDE)
    (CLAUDE.home / "settings.json").write_text("{")
    [remark] = refreshing.refresh_all()
    assert "settings.json cannot be parsed" in remark and {"config.toml", ".claude.json"} <= outdated()
