"""Our entries in JSON settings: hooks, which Claude Code and Codex write alike, and an MCP server."""

import json
import re
from abc import abstractmethod
from pathlib import Path
from typing import Any

from memoryhub.hosts.record import SettingsFile
from memoryhub.phrases import phrase

HOOK_MARK = "memoryhub.hosts.client.hook"
HOOK_TIMEOUT_SECONDS = 10


class JsonFile(SettingsFile):
    blank = "{}"

    @abstractmethod
    def add(self, settings: dict[str, Any]) -> None: ...

    @abstractmethod
    def remove(self, settings: dict[str, Any]) -> bool:
        """True if anything was ours."""

    def has_ours(self, text: str) -> bool:
        return self.remove(_parse(text))

    def with_ours(self, text: str) -> str:
        self.add(settings := _parse(text))
        return text if settings == _parse(text) else _dump(settings, like=text)

    def without_ours(self, text: str) -> str:
        self.remove(settings := _parse(text))
        return _dump(settings, like=text)


class HooksFile(JsonFile):
    def __init__(self, path: Path, events: dict[str, dict[str, Any]]) -> None:
        """`events` has the fields of our hook for each event."""
        super().__init__(path)
        self.events = events

    def add(self, settings: dict[str, Any]) -> None:
        hooks = _member(settings, "hooks", dict)
        for event, fields in self.events.items():
            groups = _member(hooks, event, list)
            ours = [hook for group in groups for hook in _hooks_of(group) if _is_ours(hook)]
            for hook in ours:
                if "args" not in fields:  # settings brought over from Windows
                    hook.pop("args", None)
                hook.update(fields)
            if not ours:
                groups.append({"hooks": [{"type": "command", **fields, "timeout": HOOK_TIMEOUT_SECONDS}]})

    def remove(self, settings: dict[str, Any]) -> bool:
        hooks, found = _member(settings, "hooks", dict), False
        for event in self.events:
            groups = _member(hooks, event, list)
            for group in [group for group in groups if any(map(_is_ours, _hooks_of(group)))]:
                group["hooks"], found = [hook for hook in group["hooks"] if not _is_ours(hook)], True
                if not group["hooks"]:
                    groups.remove(group)
            if not groups:
                del hooks[event]
        if not hooks:
            del settings["hooks"]
        return found


class McpServersFile(JsonFile):
    def __init__(self, path: Path, server: dict[str, Any]) -> None:
        super().__init__(path)
        self.server = {"type": "stdio", **server}

    def add(self, settings: dict[str, Any]) -> None:
        servers = _member(settings, "mcpServers", dict)
        if "memoryhub" not in servers or is_our_server(servers["memoryhub"]):
            servers["memoryhub"] = servers.get("memoryhub", {}) | self.server

    def remove(self, settings: dict[str, Any]) -> bool:
        servers = _member(settings, "mcpServers", dict)
        if found := is_our_server(servers.get("memoryhub")):
            del servers["memoryhub"]
        if not servers:
            del settings["mcpServers"]
        return found


def is_our_server(server: Any) -> bool:
    """One that the user set up under our name, over HTTP for instance, is theirs."""
    return isinstance(server, dict) and isinstance(server.get("args"), list) and "--connection" in server["args"]


def _hooks_of(group: Any) -> list[Any]:
    return group["hooks"] if isinstance(group, dict) and isinstance(group.get("hooks"), list) else []


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and HOOK_MARK in str([hook.get("command"), hook.get("args")])


def _member(parent: dict[str, Any], key: str, kind: type) -> Any:
    if parent.get(key) is None:
        parent[key] = kind()
    if not isinstance(parent[key], kind):
        raise ValueError(phrase("%(key)s has an unexpected form", key=key))
    return parent[key]


def _parse(text: str) -> dict[str, Any]:
    settings = json.loads(text if text.strip() else "{}", object_pairs_hook=_without_repeats)
    if not isinstance(settings, dict):
        raise ValueError(phrase("it is not a JSON object"))
    return settings


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Writing the file back would drop one of the two."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(phrase("the key %(key)s appears twice", key=key))
        values[key] = value
    return values


def _dump(settings: dict[str, Any], like: str) -> str:
    indent = re.search(r'\n([ \t]+)"', like)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode() + "\n"  # half an emoji goes back as its escape
