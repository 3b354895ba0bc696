from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.errors import Invalid, NotFound
from memoryhub.files import kept_out, storage
from memoryhub.hosts.client import checkout
from memoryhub.phrases import phrase


class Command(commands.Command):
    help = gettext_noop("Keep folders of this machine from being recorded, or list those that are kept out.")
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("patterns", nargs="*", metavar="PATTERN", help=_("a folder, in which * is any text"))
        parser.add_argument("--only", action="store_true", help=_("record these projects and no others"))
        parser.add_argument("--remove", action="store_true", help=_("take the patterns off the list"))

    def handle(self, *, patterns: list[str], only: bool, remove: bool, **options: Any) -> None:
        path = Path(kept_out.list_path()).resolve()
        with storage.locked(path):
            file = storage.read(path)
            lines = file.text.splitlines()
            for pattern in patterns:
                lines = _without(lines, pattern) if remove else _with(lines, pattern, only)
            if patterns:
                storage.replace(path, file.encode("".join(f"{line}\n" for line in lines)))
        for line in kept_out.listed() or [_("The list is empty.")]:
            self.stdout.write(line)
        here = Path.cwd()
        if checkout.is_ignored(str(here)):
            self.stdout.write(phrase("Nothing is recorded in %(folder)s.", folder=here))
        else:
            self.stdout.write(phrase("Conversations in %(folder)s are recorded.", folder=here))


def _with(lines: list[str], pattern: str, only: bool) -> list[str]:
    line = kept_out.ONLY * only + _spelled(pattern)
    return lines if line in map(str.strip, lines) else [*lines, line]


def _without(lines: list[str], pattern: str) -> list[str]:
    gone = {prefix + each for prefix in ("", kept_out.ONLY) for each in (pattern, _spelled(pattern))}
    if (rest := [line for line in lines if line.strip() not in gone]) == lines:
        raise NotFound(phrase("“%(pattern)s” is not on the list.", pattern=pattern))
    return rest


def _spelled(pattern: str) -> str:
    """A folder that exists is written in full, as the list is read from other folders too."""
    if not pattern.strip() or not pattern.isprintable():
        raise Invalid(phrase("A pattern is one line of text."))
    if "*" not in pattern and (Path(pattern).is_dir() or Path(pattern).parts[:1] == ("..",)):
        return str(Path(pattern).resolve())
    return f"*/{pattern}" if pattern.lower().startswith(("#", kept_out.ONLY)) else pattern
