"""What a guard may be made of. A pattern that could never match is refused, so that nobody relies on it."""

import re
from dataclasses import dataclass

from memoryhub.errors import Invalid, TooLarge
from memoryhub.phrases import phrase
from memoryhub.text.calls.effects import is_windows
from memoryhub.text.calls.shell import parse
from memoryhub.text.cleaning import storable

PATTERN_CHARS = 300


@dataclass(frozen=True)
class Pattern:
    command: str = ""
    path: str = ""

    def __bool__(self) -> bool:
        return bool(self.command or self.path)


def checked(command: str, path: str) -> Pattern:
    if max(len(command), len(path)) > PATTERN_CHARS:
        raise TooLarge(phrase("This is too long: the limit is %(limit)s.", limit=PATTERN_CHARS))
    command, path = (_unquoted(storable(text)) for text in (command, path))
    return Pattern(command and _command(command.removeprefix("$ ")), path and _path(path))


def _unquoted(text: str) -> str:
    """People copy a pattern from the lesson, backticks and all."""
    return re.sub(r"\A`([^`]*)`\Z", r"\1", text.strip()).strip()


def _command(command: str) -> str:
    parsed = parse(command)
    if len(parsed) != 1 or parsed[0].outputs or set("*?") & set(parsed[0].program):
        raise Invalid(phrase("command must be one command, such as npm install, with no pipe or redirection."))
    return command


def _path(path: str) -> str:
    path = path.strip("\"'")
    parts = path.replace("\\", "/").split("/")
    if is_windows(path) or path.startswith(("~/", "~\\")) or ".." in parts or not set(parts) - {"", "."}:
        raise Invalid(phrase("path must start from the top of the checkout, as vendor/** does."))
    if "\n" in path or path.startswith("!") or re.search(r"\{.*,.*\}", path):
        raise Invalid(phrase("path must be one pattern. Its only wildcards are *, ** and ?."))
    return "/".join(parts)
