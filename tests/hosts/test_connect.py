import json
import os
import socket
import tomllib

import pytest
import yaml
from django.core.management import CommandError

from memoryhub.hosts.known import HOSTS

THEIR_HOOKS = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify 完成"}]}]},
    "env": {"KEY": "theirs"},
}
PATCHES = {
    "block": "# mine\n- id: tool-web   # why\n  disabled: true\n\n# the end\n",
    "indented": "---\n  - id: tool-web\n    disabled: true\n...\n",
    "no last newline": "- id: tool-web\n  disabled: true",
    "flow": '[{"id": "tool-web", "disabled": true},\n]\n',
    "empty list": "# mine\n[]\n",
    "comment only": "# mine\n",
    "windows": "\ufeff# 我的\r\n- id: tool-web\r\n  disabled: true\r\n",
}
SETTINGS = [
    *(("dsh", "dsh/cordis.patch.yml", text) for text in PATCHES.values()),
    ("dsh", "dsh/cordis.patch.yml", "- id: llm\n  config:\n    key: !!js process.env.KEY\n    note: |\n      a\n"),
    ("claude-code", "claude/settings.json", json.dumps(THEIR_HOOKS)),
    ("claude-code", "claude/settings.json", "\ufeff" + json.dumps(THEIR_HOOKS, indent="\t").replace("\n", "\r\n")),
    ("claude-code", "claude/settings.json", ""),
    ("claude-code", "claude/.claude.json", '{"history": "half \\ud83d", "mcpServers": {"other": {"url": "x"}}}'),
    ("gemini", ".gemini/settings.json", json.dumps({"hooks": {"AfterAgent": THEIR_HOOKS["hooks"]["Stop"]}})),
    ("copilot", ".copilot/mcp-config.json", '{"mcpServers": {"other": {"url": "x"}}}'),
    ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "notify"}]}}'),
    ("codex", "codex/hooks.json", '{"hooks": {}}'),
    ("codex", "codex/config.toml", '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "y"\n\n[tui]\na = 1'),
    ("codex", "codex/config.toml", 'mcp_servers = { other = { command = "y" } }\n'),
    ("codex", "codex/config.toml", 'mcp_servers.other.command = "y"\nmodel = "x"\n'),
]


@pytest.fixture
def connect(run):
    """Connects to a port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        yield lambda host, *more: run("connect", host, "--url", url, "--token", "mh_secret", *more)


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("host", "name", "text"), SETTINGS)
def test_connect_can_be_repeated_and_disconnect_gives_back_the_same_bytes(host, name, text, user_home, connect, run):
    path = write(user_home / name, text)
    before = files_in(user_home)
    assert "not working yet" in connect(host)
    assert b"memoryhub" in path.read_bytes()
    assert path.with_name(path.name + ".memoryhub-backup").read_bytes() == text.encode()
    connected = files_in(user_home)
    assert "need no change" in connect(host)
    assert files_in(user_home) == connected
    run("disconnect", host)
    assert files_in(user_home) == before


@pytest.mark.parametrize("host", HOSTS)
def test_with_no_settings_yet(host, user_home, connect, run):
    assert "memoryhub" in connect(host, "--dry-run")
    assert not list(user_home.iterdir())
    connect(host)
    [holder] = [path for path, data in files_in(user_home).items() if b"mh_secret" in data]
    assert holder.name == "connection.json"
    assert os.name == "nt" or holder.stat().st_mode & 0o077 == 0
    run("disconnect", host)
    assert not files_in(user_home)


@pytest.mark.parametrize("form", PATCHES)
def test_the_patch_list_keeps_the_users_entries(form, user_home, connect):
    path = write(user_home / "dsh/cordis.patch.yml", PATCHES[form])
    connect("dsh")
    *theirs, ours = yaml.safe_load(path.read_bytes())
    assert theirs == (yaml.safe_load(PATCHES[form]) or [])
    assert (path.parent / ours["insert"][0]["name"]).is_file()


def test_disconnect_keeps_what_the_user_changed_since(user_home, connect, run):
    for host in ("dsh", "claude-code", "codex"):
        connect(host)
    patch, settings, config = (
        user_home / "dsh/cordis.patch.yml",
        user_home / "claude/settings.json",
        user_home / "codex/config.toml",
    )
    rows = yaml.safe_load(patch.read_bytes())
    rows[0]["insert"].append({"id": "theirs", "name": "x"})
    write(patch, yaml.safe_dump(rows) + "# mine\n")
    hooks = json.loads(settings.read_bytes())
    hooks["hooks"]["Stop"][0]["hooks"] += THEIR_HOOKS["hooks"]["Stop"][0]["hooks"]
    write(settings, json.dumps(hooks | {"env": THEIR_HOOKS["env"]}))
    write(config, config.read_text("utf-8") + "\n# about the screen\n[tui]\na = 1\n")
    for host in ("dsh", "claude-code", "codex"):
        run("disconnect", host)
    assert patch.read_text("utf-8") == "- insert:\n  - id: theirs\n    name: x\n# mine\n"
    assert json.loads(settings.read_bytes()) == THEIR_HOOKS
    assert tomllib.loads(config.read_text("utf-8")) == {"tui": {"a": 1}}
    assert "# about the screen" in config.read_text("utf-8")


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("dsh", "dsh/cordis.patch.yml", "- id: [unclosed\n"),
        ("dsh", "dsh/cordis.patch.yml", "id: a mapping\n"),
        ("claude-code", "claude/settings.json", '{"model": "x", // a comment\n}'),
        ("claude-code", "claude/settings.json", '{"hooks": []}'),
        ("claude-code", "claude/settings.json", '{"env": {}, "env": {}}'),
        ("claude-code", "claude/.claude.json", "[]"),
        ("codex", "codex/config.toml", "model = \n"),
    ],
)
def test_settings_that_do_not_parse_are_refused_and_nothing_is_written(host, name, text, user_home, connect):
    path = write(user_home / name, text)
    with pytest.raises(CommandError, match=path.name):
        connect(host)
    assert files_in(user_home) == {path: text.encode()}


def test_a_dry_run_shows_the_change_but_no_secret(user_home, connect):
    write(user_home / "claude/settings.json", json.dumps({"env": {"KEY": "theirs"}, "model": "x"}, indent=2))
    output = connect("claude-code", "--dry-run")
    assert '+    "UserPromptSubmit"' in output
    assert "mh_secret" not in output
    assert "theirs" not in output


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_linked_settings_stay_linked(user_home, connect):
    target = write(user_home / "dotfiles/settings.json", "{}")
    (user_home / "claude").mkdir()
    (user_home / "claude/settings.json").symlink_to(target)
    connect("claude-code")
    assert (user_home / "claude/settings.json").is_symlink()
    assert "SessionStart" in target.read_text("utf-8")


def test_an_mcp_entry_of_the_users_own_is_left_alone(user_home, connect, run):
    text = '{"mcpServers": {"memoryhub": {"type": "http", "url": "http://127.0.0.1:8000/mcp"}}}'
    path = write(user_home / "claude/.claude.json", text)
    connect("claude-code")
    run("disconnect", "claude-code")
    assert path.read_text("utf-8") == text


@pytest.mark.parametrize(("url", "cause"), [("localhost:8000", "--url"), ("https://memory.invalid", "--token")])
def test_a_bad_address_or_a_missing_token_is_refused(url, cause, user_home, run):
    with pytest.raises(CommandError, match=cause):
        run("connect", "codex", "--url", url, "--dry-run")
    assert not files_in(user_home)


def test_codex_is_told_not_to_cut_the_memory(user_home, connect):
    connect("codex")
    hooks = json.loads((user_home / "codex/hooks.json").read_bytes())["hooks"]
    limits = {event: groups[0]["hooks"][0].get("additionalContextLimit") for event, groups in hooks.items()}
    assert {event for event in limits if limits[event] == 0} == {"SessionStart", "UserPromptSubmit", "SubagentStart"}


def test_the_learning_skill_is_installed_and_is_the_users_once_they_edit_it(user_home, connect, run):
    connect("claude-code")
    path = user_home / "claude/skills/learn-from-my-sessions/SKILL.md"
    assert "learn_submit" in path.read_text("utf-8")
    run("disconnect", "claude-code")
    assert not path.parent.exists()
    connect("claude-code")
    edited = path.read_text("utf-8").replace("15 tasks", "5 tasks")
    write(path, edited)
    connect("claude-code")
    run("disconnect", "claude-code")
    assert path.read_text("utf-8") == edited
