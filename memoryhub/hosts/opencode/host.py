import json
from pathlib import Path

from django.utils.translation import gettext_noop

from memoryhub.hosts.opencode import database
from memoryhub.hosts.opencode.hooks import ACTIONS
from memoryhub.hosts.opencode.reader import OpenCodeReader
from memoryhub.hosts.record import Host, SettingsFile
from memoryhub.hosts.setup.own_files import OwnFile

PLUGIN = Path(__file__).with_name("plugin.js")


def _settings_files(host: Host) -> list[SettingsFile]:
    """The plugin adds the MCP server itself, so the user's opencode.json, which may hold comments, is not touched."""
    server = host.mcp_server
    mcp = {"type": "local", "command": [server["command"], *server["args"]]}
    setup = json.dumps({"command": host.hook_words, "tools": ACTIONS.split("|"), "mcp": mcp}, indent=2)
    return [OwnFile(host.home / "plugins/memoryhub.js", PLUGIN.read_text("utf-8").replace("SETUP", setup), "// {}")]


HOST = Host(
    name="opencode",
    title="OpenCode",
    home_variable="XDG_CONFIG_HOME",
    under_variable="opencode",
    default_home=".config/opencode",
    history=lambda _host: Path(database.location()),
    reader=OpenCodeReader,
    settings_files=_settings_files,
    next_step=gettext_noop("Restart OpenCode."),
)
