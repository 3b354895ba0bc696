import os
import plistlib
import re
from pathlib import Path

from memoryhub.operations.service.manager import Manager, run, succeeds

LABEL = "local.memoryhub"


class Launchd(Manager):
    """At login it loads every file in the folder, but for those that were disabled."""

    @property
    def path(self) -> Path:
        return Path.home() / f"Library/LaunchAgents/{LABEL}.plist"

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    @property
    def _target(self) -> str:
        return f"{self._domain}/{LABEL}"

    def describe(self, words: list[str], mark: str) -> str:
        agent = {
            "Label": LABEL,
            "Comment": mark,
            "ProgramArguments": words,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 30,
            "ProcessType": "Interactive",  # or it is throttled, while hooks wait for it
        }
        return plistlib.dumps(agent).decode()

    def register(self) -> None:
        run("launchctl", "enable", self._target)

    def start(self) -> None:
        if succeeds("launchctl", "print", self._target):
            run("launchctl", "kickstart", "-k", self._target)
        else:
            run("launchctl", "bootstrap", self._domain, str(self.path))

    def unregister(self) -> None:
        if succeeds("launchctl", "print", self._target):
            run("launchctl", "bootout", self._target)

    def is_registered(self) -> bool:
        switches = run("launchctl", "print-disabled", self._domain)
        return not re.search(rf'"{re.escape(LABEL)}" => (true|disabled)', switches)
