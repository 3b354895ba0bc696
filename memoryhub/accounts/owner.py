"""The first user, whom commands on the server act as."""

from django.conf import settings
from django.contrib.auth.models import User

from memoryhub.accounts import tokens
from memoryhub.accounts.callers import Caller
from memoryhub.files import storage
from memoryhub.files.paths import owner_token_file


def owner() -> Caller:
    """The longest-standing site admin, made on first use."""
    admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    if (user := admins.first()) is None:
        with storage.locked(settings.DATA_DIR / "owner"):
            user = admins.first() or User.objects.create_superuser("owner")
    return Caller(user)


def ensure_token_file() -> str:
    """The owner's token. A missing or revoked one is replaced."""
    path = owner_token_file()
    with storage.locked(path):
        secret = storage.read(path).text.strip()
        if not tokens.authenticate(secret):
            _, secret = tokens.issue(owner().user, "token file")
            storage.replace(path, secret.encode(), private=True)
    return secret
