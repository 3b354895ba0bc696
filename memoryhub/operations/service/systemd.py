import json
from pathlib import Path

import platformdirs

from memoryhub.operations.service.manager import Manager, run, succeeds

NAME = "memoryhub.service"
UNIT = """\
[Unit]
Description={mark}
StartLimitIntervalSec=600
StartLimitBurst=10

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
"""


class Systemd(Manager):
    @property
    def path(self) -> Path:
        return platformdirs.user_config_path() / "systemd/user" / NAME

    def describe(self, words: list[str], mark: str) -> str:
        # systemd takes no quote or backslash in a program's own path, so `env` starts it. It reads JSON's escapes.
        quoted = " ".join(json.dumps(word, ensure_ascii=False) for word in words)
        return UNIT.format(mark=mark, command="/usr/bin/env " + quoted.replace("%", "%%").replace("$", "$$"))

    def register(self) -> None:
        run("systemctl", "--user", "daemon-reload")
        run("systemctl", "--user", "enable", NAME)

    def start(self) -> None:
        run("systemctl", "--user", "restart", NAME)

    def unregister(self) -> None:
        run("systemctl", "--user", "disable", "--now", NAME)

    def is_registered(self) -> bool:
        return succeeds("systemctl", "--user", "is-enabled", NAME)
