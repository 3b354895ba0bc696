"""Our entries in JSON settings: hooks and an MCP server."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memoryhub.hosts.client.call import Call
from memoryhub.hosts.record import SettingsFile
from memoryhub.phrases import phrase

HOOK_MARK = "memoryhub.hosts.client.hook"
HOOK_TIMEOUT_SECONDS = 10
COMMAND_KEYS = {"command", "args", "bash", "powershell"}


class Entries(ABC):
    @abstractmethod
    def add(self, settings: dict[str, Any]) -> None: ...

    @abstractmethod
    def remove(self, settings: dict[str, Any]) -> bool:
        """True if anything was ours."""

    @abstractmethod
    def found(self, settings: dict[str, Any]) -> list[dict[str, Any]]: ...


class JsonFile(SettingsFile):
    blank = "{}"

    def __init__(self, path: Path, *parts: Entries) -> None:
        super().__init__(path)
        self.parts = parts

    def has_ours(self, text: str) -> bool:
        return any(part.remove(_parse(text)) for part in self.parts)

    def entries(self, text: str) -> list[dict[str, Any]]:
        return [entry for part in self.parts for entry in part.found(_parse(text))]

    def with_ours(self, text: str) -> str:
        settings = _parse(text)
        for part in self.parts:
            part.add(settings)
        return text if settings == _parse(text) else _dump(settings, like=text)

    def without_ours(self, text: str) -> str:
        settings = _parse(text)
        for part in self.parts:
            part.remove(settings)
        return _dump(settings, like=text)


class Hooks(Entries):
    """Claude Code's form, in which each event has groups of hooks."""

    def __init__(
        self, call: type[Call], fields: Callable[[str], dict[str, Any]], timeout: dict[str, int] | None = None
    ) -> None:
        """`fields` gives those of our hook for an event. The others, such as its timeout, are the user's to change."""
        self.fields, self.timeout = fields, timeout or {"timeout": HOOK_TIMEOUT_SECONDS}
        self.matchers = {event: {"matcher": tools} if tools else {} for event, (_moment, tools) in call.hooks.items()}

    def add(self, settings: dict[str, Any]) -> None:
        hooks = _member(settings, "hooks", dict)
        for event in self.matchers:
            groups, fields = _member(hooks, event, list), self.fields(event)
            ours = [hook for group in groups for hook in self._hooks_of(group) if _is_ours(hook)]
            for hook in ours:
                for key in COMMAND_KEYS - fields.keys():  # settings brought over from another system
                    hook.pop(key, None)
                hook.update(fields)
            if not ours:
                groups.append(self._group(event, fields))

    def remove(self, settings: dict[str, Any]) -> bool:
        hooks, found = _member(settings, "hooks", dict), False
        for event in self.matchers:
            groups = _member(hooks, event, list)
            for group in [group for group in groups if any(map(_is_ours, self._hooks_of(group)))]:
                found = True
                if others := [hook for hook in self._hooks_of(group) if not _is_ours(hook)]:
                    group["hooks"] = others
                else:
                    groups.remove(group)
            if not groups:
                del hooks[event]
        if not hooks:
            del settings["hooks"]
        return found

    def found(self, settings: dict[str, Any]) -> list[dict[str, Any]]:
        hooks = _member(settings, "hooks", dict)
        return [
            {"event": event} | {key: hook[key] for key in (COMMAND_KEYS | self.fields(event).keys()) & hook.keys()}
            for event in sorted(self.matchers)
            for group in _member(hooks, event, list)
            for hook in filter(_is_ours, self._hooks_of(group))
        ]

    def _group(self, event: str, fields: dict[str, Any]) -> dict[str, Any]:
        return self.matchers[event] | {"hooks": [{"type": "command", **fields, **self.timeout}]}

    def _hooks_of(self, group: Any) -> list[Any]:
        return group["hooks"] if isinstance(group, dict) and isinstance(group.get("hooks"), list) else []


class FlatHooks(Hooks):
    """Cursor's and Copilot's form: a version, and no groups."""

    def add(self, settings: dict[str, Any]) -> None:
        settings.setdefault("version", 1)
        super().add(settings)

    def remove(self, settings: dict[str, Any]) -> bool:
        found = super().remove(settings)
        if settings.keys() == {"version"}:
            settings.clear()
        return found

    def _group(self, event: str, fields: dict[str, Any]) -> dict[str, Any]:
        return {"type": "command", **self.matchers[event], **fields, **self.timeout}

    def _hooks_of(self, group: Any) -> list[Any]:
        return [group]


class McpServer(Entries):
    def __init__(self, server: dict[str, Any]) -> None:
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

    def found(self, settings: dict[str, Any]) -> list[dict[str, Any]]:
        return server_entries(_member(settings, "mcpServers", dict).get("memoryhub"))


def server_entries(server: Any) -> list[dict[str, Any]]:
    return [{"command": server.get("command"), "args": server["args"]}] if is_our_server(server) else []


def is_our_server(server: Any) -> bool:
    """One that the user set up under our name, over HTTP for instance, is theirs."""
    return isinstance(server, dict) and isinstance(server.get("args"), list) and "--connection" in server["args"]


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and HOOK_MARK in str([hook.get(key) for key in COMMAND_KEYS])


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
