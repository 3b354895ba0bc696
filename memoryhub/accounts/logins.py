"""Signing in with a one-time link or a password."""

import secrets
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from memoryhub import limits
from memoryhub.accounts import people
from memoryhub.accounts.models import LoginFailure, LoginLink
from memoryhub.accounts.tokens import digest_of
from memoryhub.errors import TooMany, Unauthorized
from memoryhub.files import storage
from memoryhub.phrases import phrase

LINK_LIFETIME = timedelta(hours=24)


def site_address() -> str:
    """Where people reach this site: as configured, else where it was last served."""
    return settings.PUBLIC_URL or storage.read(settings.DATA_DIR / "address").text.strip() or "http://127.0.0.1:8000"


def new_link(user: User, address: str) -> str:
    """It ends the user's earlier links."""
    code = secrets.token_urlsafe(32)
    LoginLink.objects.filter(Q(user=user) | Q(expires_at__lt=timezone.now())).delete()
    LoginLink.objects.create(user=user, digest=digest_of(code), expires_at=timezone.now() + LINK_LIFETIME)
    return f"{address}{reverse('login')}?code={code}"


def link_user(code: str) -> User | None:
    """Whom the link would sign in. It stays unused."""
    valid = {"loginlink__digest": digest_of(code), "loginlink__expires_at__gt": timezone.now()}
    return User.objects.filter(is_active=True, **valid).first()


def by_link(code: str, client: str) -> User:
    def redeem() -> User | None:
        user = link_user(code)
        return user if user and LoginLink.objects.filter(digest=digest_of(code)).delete()[0] else None

    failure = phrase("This link was used or has expired. Run “memoryhub login” on the server for a new one.")
    return _limited(redeem, [f"link:{client}"], failure)


def by_password(username: str, password: str, client: str) -> User:
    def check() -> User | None:
        known = people.named(username)
        user = auth.authenticate(username=known.username if known else username, password=password)
        return user if isinstance(user, User) else None

    failure = phrase("The user name or password is wrong.")
    return _limited(check, [f"client:{client}", f"user:{username.casefold()}"], failure)


def _limited(attempt: Callable[[], User | None], sources: list[str], failure: str) -> User:
    now = timezone.now()
    LoginFailure.objects.filter(at__lt=now - timedelta(seconds=limits.LOGIN_WINDOW_SECONDS)).delete()
    digests = [digest_of(source) for source in sources]
    if any(LoginFailure.objects.filter(source=digest).count() >= limits.LOGIN_FAILURES for digest in digests):
        minutes = limits.LOGIN_WINDOW_SECONDS // 60
        message = phrase("Too many failed attempts. Try again in %(minutes)s minutes.", minutes=minutes)
        raise TooMany(message, limits.LOGIN_WINDOW_SECONDS)
    # Counted before the slow check, so that parallel guesses cannot slip past the limit.
    counted = LoginFailure.objects.bulk_create([LoginFailure(source=digest, at=now) for digest in digests])
    if (user := attempt()) is None:
        raise Unauthorized(failure)
    LoginFailure.objects.filter(pk__in=[row.pk for row in counted]).delete()
    return user
