from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.operations import local_server
from memoryhub.operations.service import installing, starting
from memoryhub.phrases import phrase


class Command(commands.Command):
    help = gettext_noop("Start the server at login, with no terminal.")
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["install", "status", "remove"])
        parser.add_argument("--host", help=_("the address to listen on (default: 127.0.0.1)"))
        parser.add_argument("--port", type=int, help=_("the port to listen on (default: the one in use so far)"))

    def handle(self, *, action: str, host: str | None, port: int | None, **options: Any) -> None:
        if action == "install":
            self.stdout.write(starting.install_and_start(port or local_server.port(), host))
        elif action == "remove":
            installing.remove()
            self.stdout.write(_("memoryhub does not start at login."))
        else:
            self._status()

    def _status(self) -> None:
        if not installing.is_installed():
            self.stdout.write(_("Service: not installed. `memoryhub service install` starts memoryhub at login."))
        else:
            self.stdout.write(phrase("Service: %(path)s", path=installing.MANAGER.path))
            self.stdout.write(phrase("Log: %(path)s", path=installing.log_path()))
            if not installing.MANAGER.is_registered():
                self.stdout.write(_("It is switched off. `memoryhub service install` switches it on."))
        if server := local_server.running():
            self.stdout.write(phrase("Server: answers at %(url)s.", url=server.url))
        elif installing.is_installed():
            raise CommandError(_("Server: not reached."))
        else:
            self.stdout.write(_("Server: not reached."))
