"""Which server a command talks to."""

from argparse import ArgumentParser

from django.conf import settings
from django.utils.translation import gettext as _

from memoryhub.errors import Invalid
from memoryhub.files import storage
from memoryhub.files.paths import owner_token_file
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.record import Host
from memoryhub.hosts.setup.connection import Connection, clean_token, clean_url, is_loopback
from memoryhub.phrases import phrase

DEFAULT_URL = "http://127.0.0.1:8000"


def add_server_options(parser: ArgumentParser) -> None:
    parser.add_argument("--url", help=_("the server's address (default: the one connected or served here)"))
    parser.add_argument("--token", help=_("an API token (default: MEMORYHUB_TOKEN, or the owner's on this machine)"))


def locate(url: str | None, token: str | None, host: Host | None = None) -> Connection:
    """What is not given comes from an earlier `connect`, else from the server whose data folder is here."""
    saved = [found for each in (host, *HOSTS.values()) if each and (found := Connection.load(each.folder))]
    served = storage.read(settings.DATA_DIR / "address").text.strip()
    remote = next((each.url for each in saved if each.token), "")
    url = clean_url(url or remote or served or (saved[0].url if saved else DEFAULT_URL))
    if token := clean_token(token):
        return Connection(url, token)
    token_file = owner_token_file()
    # A token never goes to another address than the one it was given for.
    if known := next((each for each in saved if each.url == url and (each.token or not token_file.exists())), None):
        return known
    if not is_loopback(url) and url not in (served, settings.PUBLIC_URL):
        raise Invalid(phrase("Give --token: make one on your account page at %(url)s.", url=url))
    return Connection(url, token_file=str(token_file))
