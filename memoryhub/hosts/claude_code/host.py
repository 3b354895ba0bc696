import json
import os
import shlex
from pathlib import Path

from django.utils.translation import gettext_noop

from memoryhub.files import storage
from memoryhub.hosts.claude_code import skills_folder
from memoryhub.hosts.claude_code.hooks import CALL
from memoryhub.hosts.claude_code.reader import ClaudeCodeReader
from memoryhub.hosts.record import Host, SettingsFile
from memoryhub.hosts.setup.json_files import Hooks, JsonFile, McpServer


def _settings_files(host: Host) -> list[SettingsFile]:
    state_folder = host.home if os.environ.get(host.home_variable) else Path.home()
    program, *args = words = host.hook_words
    # On Windows its shell may be Git Bash or PowerShell, and no quoting suits both. With `args` it uses no shell.
    hook = {"command": program, "args": args} if host.is_on_windows else {"command": shlex.join(words)}
    return [
        JsonFile(host.home / "settings.json", Hooks(CALL, lambda _event: hook)),
        JsonFile(state_folder / ".claude.json", McpServer(host.mcp_server)),
    ]


def _hooks_switched_off(host: Host) -> str:
    settings = json.loads(storage.read(host.home / "settings.json").text.strip() or "{}")
    return "disableAllHooks" if settings.get("disableAllHooks") else ""


HOST = Host(
    name="claude-code",
    title="Claude Code",
    home_variable="CLAUDE_CONFIG_DIR",
    default_home=".claude",
    history=lambda host: host.home / "projects",
    reader=ClaudeCodeReader,
    settings_files=_settings_files,
    skills_folder=".claude/skills",
    after_connect=skills_folder.request,
    before_disconnect=skills_folder.withdraw,
    hooks_switched_off=_hooks_switched_off,
    next_step=gettext_noop("Start a new Claude Code session."),
)
