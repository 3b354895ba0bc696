"""What each system's service manager has to do."""

import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from memoryhub.errors import Unavailable
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line

_SECONDS = 60


class Manager(ABC):
    encoding = "utf-8"  # of its file

    @property
    @abstractmethod
    def path(self) -> Path:
        """The file that describes the service."""

    @abstractmethod
    def describe(self, words: list[str], mark: str) -> str:
        """The file's text, for a service that runs `words`. It holds `mark`."""

    @abstractmethod
    def register(self) -> None:
        """From the next login on."""

    @abstractmethod
    def start(self) -> None:
        """Now, or anew if it runs."""

    @abstractmethod
    def unregister(self) -> None:
        """It stops too."""

    @abstractmethod
    def is_registered(self) -> bool: ...


def run(*words: str) -> str:
    try:
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if done.returncode == 0:
            return done.stdout
        cause = done.stderr or done.stdout or str(done.returncode)
    raise Unavailable(phrase("`%(command)s` failed: %(cause)s", command=" ".join(words), cause=one_line(cause)))


def succeeds(*words: str) -> bool:
    try:
        run(*words)
    except Unavailable:
        return False
    return True
