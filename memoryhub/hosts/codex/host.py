import re
import tomllib
from pathlib import Path
from typing import Any

import tomlkit
from django.utils.translation import gettext_noop

from memoryhub.files import storage
from memoryhub.hosts.codex.hooks import CALL
from memoryhub.hosts.codex.reader import CodexReader
from memoryhub.hosts.record import Host, SettingsFile
from memoryhub.hosts.setup.json_files import Hooks, JsonFile, is_our_server, server_entries
from memoryhub.hosts.setup.shells import hook_line
from memoryhub.phrases import phrase

STARTUP_SECONDS = 30  # Codex's own 10 can be too few on a busy machine
OUR_SECTION = re.compile(r"^\[mcp_servers\.memoryhub[.\]].*\n(?:(?![ \t]*\[).*\n)*", re.MULTILINE)
COMMENT = re.compile(r"^[ \t]*#.*\n", re.MULTILINE)


class ConfigFile(SettingsFile):
    """config.toml, with the user's comments and layout kept."""

    def __init__(self, path: Path, server: dict[str, Any]) -> None:
        super().__init__(path)
        self.server = server

    def has_ours(self, text: str) -> bool:
        return is_our_server(_entry(text))

    def entries(self, text: str) -> list[dict[str, Any]]:
        return server_entries(_entry(text))

    def with_ours(self, text: str) -> str:
        entry = _entry(text)
        if entry is not None and (not is_our_server(entry) or entry | self.server == entry):
            return text
        server, rest = (entry or {"startup_timeout_sec": STARTUP_SECONDS}) | self.server, self.without_ours(text)
        appended = f"{rest}\n{tomlkit.dumps({'mcp_servers': {'memoryhub': server}})}".lstrip("\n")
        if _parses(appended):
            return appended
        document: Any = tomlkit.parse(rest)  # an inline table takes no [section]
        document["mcp_servers"]["memoryhub"] = server
        return tomlkit.dumps(document)

    def without_ours(self, text: str) -> str:
        if self.has_ours(text):
            # tomlkit would drop the comments that follow our section, though they are about the next one.
            cut = OUR_SECTION.sub(lambda section: "".join(COMMENT.findall(section[0])), text + "\n")
            document: Any = tomlkit.parse(cut if _parses(cut) and _others(cut) == _others(text) else text)
            document.get("mcp_servers", {}).pop("memoryhub", None)
            text = tomlkit.dumps(document)
        return text.strip("\n") + "\n"


def _parses(text: str) -> bool:
    try:
        tomllib.loads(text)
    except ValueError:
        return False
    return True


def _entry(text: str) -> Any:
    servers = tomllib.loads(text).get("mcp_servers", {})
    if not isinstance(servers, dict):
        raise ValueError(phrase("%(key)s has an unexpected form", key="mcp_servers"))
    return servers.get("memoryhub")


def _others(text: str) -> dict[str, Any]:
    settings = tomllib.loads(text)
    settings.setdefault("mcp_servers", {}).pop("memoryhub", None)
    return settings


def _settings_files(host: Host) -> list[SettingsFile]:
    def fields(event: str) -> dict[str, Any]:
        # By default Codex cuts the middle out of more than 2,500 tokens. Memory has a budget of its own.
        is_long = CALL.hooks[event][0] in ("start", "prompt", "subagent")
        return {"command": hook_line(host)} | ({"additionalContextLimit": 0} if is_long else {})

    return [
        JsonFile(host.home / "hooks.json", Hooks(CALL, fields)),
        ConfigFile(host.home / "config.toml", host.mcp_server),
    ]


def _hooks_switched_off(host: Host) -> str:
    features = tomllib.loads(storage.read(host.home / "config.toml").text).get("features")
    switches = [key for key in ("hooks", "codex_hooks") if isinstance(features, dict) and features.get(key) is False]
    return f"features.{switches[0]} = false" if switches else ""


HOST = Host(
    name="codex",
    title="Codex",
    home_variable="CODEX_HOME",
    default_home=".codex",
    history=lambda host: host.home / "sessions",
    reader=CodexReader,
    settings_files=_settings_files,
    asks_for_trust=True,
    hooks_switched_off=_hooks_switched_off,
    next_step=gettext_noop("Start Codex and trust the new hooks with /hooks. It runs none before that."),
)
