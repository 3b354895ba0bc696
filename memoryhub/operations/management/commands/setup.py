from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.errors import Invalid
from memoryhub.hosts.setup.locating import locate
from memoryhub.operations.setup.console import Console
from memoryhub.operations.setup.setting_up import Setup, Wishes
from memoryhub.operations.setup.undoing import undo
from memoryhub.phrases import phrase


class Command(commands.Command):
    help = gettext_noop("Connect every agent on this machine, and import its history.")
    uses_database = False  # until the user has agreed

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("-y", "--yes", action="store_true", help=_("ask nothing; it still calls no model"))
        parser.add_argument("--dry-run", action="store_true", help=_("say what would happen, and change nothing"))
        parser.add_argument("--undo", action="store_true", help=_("disconnect the agents and remove the service"))
        parser.add_argument("--no-import", action="store_true", help=_("leave out past conversations"))
        parser.add_argument("--no-service", action="store_true", help=_("do not start memoryhub at login"))
        parser.add_argument("--no-browser", action="store_true", help=_("print the link, and open no browser"))
        parser.add_argument("--port", type=int, help=_("the port to listen on (default: the one in use so far)"))
        parser.add_argument("--url", help=_("send to this server, in place of the data folder here"))
        parser.add_argument(
            "--token", help=_("an API token (default: MEMORYHUB_TOKEN, or the owner's on this machine)")
        )

    def handle(self, *, url: str | None, token: str | None, dry_run: bool, **options: Any) -> None:
        if token and not url:
            raise Invalid(phrase("Give --url with --token."))
        console = Console(self.stdout, self.stderr, options["yes"])
        if options["undo"]:
            undo(console, dry_run=dry_run)
        else:
            wishes = Wishes(
                server=locate(url, token) if url else None,
                port=options["port"],
                imports=not options["no_import"],
                service=not options["no_service"],
                browser=not options["no_browser"],
            )
            Setup(console, wishes).run(dry_run=dry_run)
        if console.problems:
            raise CommandError("\n".join([_("Not all of it could be done:"), *console.problems]))
