import json

from django.utils.translation import gettext_noop

from memoryhub.files import storage
from memoryhub.hosts.gemini.hooks import CALL
from memoryhub.hosts.gemini.reader import GeminiReader
from memoryhub.hosts.record import Host, SettingsFile
from memoryhub.hosts.setup.json_files import HOOK_TIMEOUT_SECONDS, Hooks, JsonFile, McpServer
from memoryhub.hosts.setup.shells import hook_line, unfailing


def _settings_files(host: Host) -> list[SettingsFile]:
    hook = {"name": "memoryhub", "command": unfailing(hook_line(host))}
    hooks = Hooks(CALL, lambda _event: hook, {"timeout": HOOK_TIMEOUT_SECONDS * 1000})
    return [JsonFile(host.home / "settings.json", hooks, McpServer(host.mcp_server))]


def _hooks_switched_off(host: Host) -> str:
    switches = json.loads(storage.read(host.home / "settings.json").text.strip() or "{}").get("hooksConfig")
    if not isinstance(switches, dict):
        return ""
    if switches.get("enabled") is False:
        return "hooksConfig.enabled"
    return "hooksConfig.disabled" if "memoryhub" in str(switches.get("disabled")) else ""


HOST = Host(
    name="gemini",
    title="Gemini CLI",
    home_variable="GEMINI_CLI_HOME",
    under_variable=".gemini",
    default_home=".gemini",
    history=lambda host: host.home / "tmp",
    reader=GeminiReader,
    settings_files=_settings_files,
    hooks_switched_off=_hooks_switched_off,
    next_step=gettext_noop("Start a new Gemini CLI session, in a folder that it trusts."),
)
