from argparse import ArgumentParser
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.accounts import logins
from memoryhub.accounts.owner import ensure_token_file, owner
from memoryhub.files import storage
from memoryhub.hosts.setup import refreshing
from memoryhub.hosts.setup.shells import program
from memoryhub.journal.models import Session
from memoryhub.operations import demo, server
from memoryhub.phrases import phrase


class Command(commands.Command):
    help = gettext_noop("Run the site, with a worker and beat.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help=_("the address to listen on (default: 127.0.0.1)"))
        parser.add_argument("--port", type=int, default=8000, help=_("the port to listen on (default: 8000)"))
        parser.add_argument("--demo", action="store_true", help=_("load invented conversations to look around in"))
        parser.add_argument("--web-only", action="store_true", help=_("leave jobs to “memoryhub worker” and “beat”"))
        parser.add_argument("--no-link", action="store_true", help=_("print no login link, as for a log"))

    def handle(self, *, host: str, port: int, web_only: bool, **options: Any) -> None:
        server.share_free_memory()
        if web_only:
            server.require_broker()
        with ExitStack() as held:
            listener = held.enter_context(server.listen(host, port))
            if server.is_single_process():
                held.callback(server.take_data_folder().release)
            address = server.address_of(listener, host)
            storage.replace(settings.DATA_DIR / "address", address.encode())
            ensure_token_file()
            str(settings.SECRET_KEY)  # makes the key
            if options["demo"]:
                demo.load(owner())
            server.start_plugins()
            for remark in refreshing.refresh_all():
                self.stdout.write(remark)
            self._announce(address, with_link=not options["no_link"])
            if not web_only:
                server.start_worker()
                server.start_beat()
            server.until_stopped(lambda: server.run_site(listener))

    def _announce(self, address: str, *, with_link: bool) -> None:
        self.stdout.write(phrase("memoryhub is running at %(address)s (Ctrl-C stops it)", address=address))
        self.stdout.write(phrase("Data folder: %(path)s", path=settings.DATA_DIR))
        if not with_link:
            return
        if not Session.objects.exclude(host="demo").exists():
            hint = phrase(
                "To connect your agents, run this in another terminal: %(command)s", command=f"{program()} setup"
            )
            self.stdout.write(hint)
        user = owner().user
        if user.last_login is None:
            self.stdout.write(phrase("Sign in with this one-time link: %(link)s", link=logins.new_link(user, address)))
        else:
            self.stdout.write(phrase("“memoryhub login” prints a link to sign in with."))
