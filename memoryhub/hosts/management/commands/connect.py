from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from django.utils.translation import get_language, gettext_noop
from django.utils.translation import gettext as _

from memoryhub import commands
from memoryhub.errors import Refusal
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.setup import wiring
from memoryhub.hosts.setup.locating import add_server_options, locate
from memoryhub.phrases import phrase


class Command(commands.Command):
    help = gettext_noop("Connect an agent on this machine to the server.")
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("host", choices=list(HOSTS))
        add_server_options(parser)
        parser.add_argument("--dry-run", action="store_true", help=_("say what would happen, and change nothing"))

    def handle(self, *, url: str | None, token: str | None, dry_run: bool, **options: Any) -> None:
        host = HOSTS[options["host"]]
        connection = replace(locate(url, token, host), language=get_language() or "")
        changes = wiring.plan_connect(host, connection) if dry_run else wiring.connect(host, connection)
        self.stdout.write(wiring.describe(changes, dry_run))
        if dry_run:
            return
        try:
            connection.get("tools")
        except Refusal as refusal:
            self.stderr.write(phrase("Set up, but not working yet: %(cause)s", cause=refusal))
            return
        if done := host.after_connect(host, connection):
            self.stdout.write(done)
        self.stdout.write(phrase("%(host)s: connected to %(url)s.", host=host.title, url=connection.url))
        self.stdout.write(_(host.next_step))
        if (history := host.history(host)).exists() and connection.token_file:
            self.stdout.write(phrase('To learn from earlier conversations: memoryhub import "%(path)s"', path=history))
