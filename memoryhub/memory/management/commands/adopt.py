from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.accounts.owner import owner
from memoryhub.memory.wb_compat.adoption import adopt


class Command(commands.Command):
    help = gettext_noop("Take over wb-memory's settings, profile and cursors.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help=_("wb-memory's folder, or any that has a USER.md"))
        parser.add_argument("--root", type=Path, help=_("the folder that holds the projects, if it has moved"))

    def handle(self, *args: Any, **options: Any) -> None:
        for line in adopt(owner(), options["folder"], options["root"]):
            self.stdout.write(line)
