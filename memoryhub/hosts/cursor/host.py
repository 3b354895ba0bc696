from django.utils.translation import gettext_noop

from memoryhub.hosts.cursor.hooks import CALL
from memoryhub.hosts.cursor.reader import CursorReader
from memoryhub.hosts.record import Host, SettingsFile
from memoryhub.hosts.setup.json_files import FlatHooks, JsonFile, McpServer
from memoryhub.hosts.setup.shells import hook_line


def _settings_files(host: Host) -> list[SettingsFile]:
    return [
        JsonFile(host.home / "hooks.json", FlatHooks(CALL, lambda _event: {"command": hook_line(host)})),
        JsonFile(host.home / "mcp.json", McpServer(host.mcp_server)),
    ]


HOST = Host(
    name="cursor",
    title="Cursor",
    home_variable="CURSOR_CONFIG_DIR",
    default_home=".cursor",
    history=lambda host: host.home / "projects",
    reader=CursorReader,
    settings_files=_settings_files,
    next_step=gettext_noop("Restart Cursor. This follows its documentation, and has not been tried in Cursor itself."),
)
