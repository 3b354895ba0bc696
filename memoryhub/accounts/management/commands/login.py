from argparse import ArgumentParser
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memoryhub import commands
from memoryhub.accounts import logins, people
from memoryhub.accounts.owner import owner
from memoryhub.errors import NotFound
from memoryhub.phrases import phrase


class Command(commands.Command):
    help = gettext_noop("Print a one-time login link.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", nargs="?", help=_("whom it signs in (default: the owner)"))

    def handle(self, *, user: str | None, **options: Any) -> None:
        person = people.named(user) if user else owner().user
        if person is None or not person.is_active:
            raise NotFound(phrase("There is no active user named %(name)s.", name=user))
        self.stdout.write(logins.new_link(person, logins.site_address()))
