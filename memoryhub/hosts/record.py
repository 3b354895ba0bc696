"""All that memoryhub knows about a host."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import memoryhub
from memoryhub.hosts.reader import Reader
from memoryhub.hosts.setup.connection import Connection
from memoryhub.journal.abilities import Ability

PACKAGE_PARENT = Path(memoryhub.__file__).resolve().parent.parent
# The Windows service runs under the Python that has no console, and hooks need one's streams.
PYTHON = sys.executable.replace("pythonw.exe", "python.exe")
# Not a script's path: Python exits 2 for a missing script, and a hook that exits 2 blocks the user's prompt.
HOOK_CODE = "import sys;sys.path+=sys.argv[1:2];import memoryhub.hosts.client.hook as h;h.main()"
# Not PYTHONPATH, which Gemini CLI refuses to set.
MCP_CODE = "import sys;sys.path.insert(0,sys.argv.pop(1));import memoryhub.hosts.mcp.__main__"
SHARED_SKILLS = ".agents/skills"


class SettingsFile(ABC):
    """A file that the user owns and in which we keep some entries. Text that cannot be parsed raises ValueError."""

    blank = ""  # what `without_ours` leaves of a file that held nothing else

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def has_ours(self, text: str) -> bool: ...

    @abstractmethod
    def with_ours(self, text: str) -> str:
        """The same text if our entries are there and current."""

    @abstractmethod
    def without_ours(self, text: str) -> str: ...

    def entries(self, text: str) -> list[dict[str, Any]]:
        """What `with_ours` would overwrite: for each hook its `event` and command, for an MCP server its command."""
        return [{}] if self.has_ours(text) else []


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    home_variable: str
    default_home: str
    history: Callable[["Host"], Path]  # what `import` reads
    reader: type[Reader]
    settings_files: Callable[["Host"], list[SettingsFile]]
    under_variable: str = ""  # if the variable names a folder above its home
    own_files: dict[str, Path] = field(default_factory=dict)  # copied into our folder
    skills_folder: str = SHARED_SKILLS  # in a project
    replaces_steps: bool = False
    asks_for_trust: bool = False  # before it runs a hook that is new or has changed
    next_step: str = ""
    after_connect: Callable[["Host", Connection], str] = lambda _host, _connection: ""  # says what it did
    before_disconnect: Callable[["Host"], None] = lambda _host: None
    hooks_switched_off: Callable[["Host"], str] = lambda _host: ""  # the setting that does it
    is_on_windows: bool = os.name == "nt"

    @property
    def abilities(self) -> frozenset[Ability]:
        has = {
            Ability.REPLACES_STEPS: self.replaces_steps,
            Ability.READS_SHARED_SKILLS: self.skills_folder == SHARED_SKILLS,
        }
        return frozenset(ability for ability in has if has[ability])

    @property
    def home(self) -> Path:
        moved = os.environ.get(self.home_variable)
        return (Path(moved, self.under_variable) if moved else Path.home() / self.default_home).expanduser().absolute()

    @property
    def folder(self) -> Path:
        """Ours: the connection, and how far each session has been sent."""
        return self.home / "memoryhub"

    @property
    def hook_words(self) -> list[str]:
        return [PYTHON, "-I", "-S", "-c", HOOK_CODE, str(PACKAGE_PARENT), str(self.folder)]

    @property
    def mcp_server(self) -> dict[str, Any]:
        # -P keeps a project's own modules from standing in for ours.
        arguments = ["-P", "-c", MCP_CODE, str(PACKAGE_PARENT), "--connection", str(self.folder)]
        return {"command": PYTHON, "args": arguments}
