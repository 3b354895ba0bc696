from argparse import ArgumentParser
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.setup import wiring
from memoryhub.phrases import phrase


class Command(commands.Command):
    help = gettext_noop("Take memoryhub out of an agent's settings.")
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("host", choices=list(HOSTS))
        parser.add_argument("--dry-run", action="store_true", help=_("say what would happen, and change nothing"))

    def handle(self, *, dry_run: bool, **options: Any) -> None:
        host = HOSTS[options["host"]]
        changes = wiring.plan_disconnect(host)
        if not dry_run:
            host.before_disconnect(host)
            wiring.disconnect(host, changes)
        self.stdout.write(wiring.describe(changes, dry_run))
        if not dry_run:
            self.stdout.write(phrase("%(host)s: not connected. What the server has learned stays.", host=host.title))
