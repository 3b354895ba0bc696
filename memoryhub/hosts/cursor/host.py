from memoryhub.hosts.cursor.reader import CursorReader
from memoryhub.hosts.record import Host

HOST = Host(
    name="cursor",
    title="Cursor",
    home_variable="CURSOR_CONFIG_DIR",
    default_home=".cursor",
    history=lambda host: host.home / "projects",
    reader=CursorReader,
    settings_files=lambda host: [],
)
