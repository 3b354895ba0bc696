from django.utils.translation import gettext_noop

from memoryhub.hosts.copilot.hooks import CALL
from memoryhub.hosts.copilot.reader import CopilotReader
from memoryhub.hosts.record import Host, SettingsFile
from memoryhub.hosts.setup.json_files import HOOK_TIMEOUT_SECONDS, FlatHooks, JsonFile, McpServer
from memoryhub.hosts.setup.shells import hook_line, unfailing


def _settings_files(host: Host) -> list[SettingsFile]:
    def fields(event: str) -> dict[str, str]:
        return {"powershell" if host.is_on_windows else "bash": unfailing(hook_line(host, event))}

    return [
        JsonFile(host.home / "hooks/memoryhub.json", FlatHooks(CALL, fields, {"timeoutSec": HOOK_TIMEOUT_SECONDS})),
        JsonFile(host.home / "mcp-config.json", McpServer(host.mcp_server)),
    ]


HOST = Host(
    name="copilot",
    title="Copilot CLI",
    home_variable="COPILOT_HOME",
    default_home=".copilot",
    history=lambda host: host.home / "session-state",
    reader=CopilotReader,
    settings_files=_settings_files,
    next_step=gettext_noop("Start a new Copilot CLI session."),
)
