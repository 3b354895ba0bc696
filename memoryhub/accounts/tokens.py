import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from memoryhub import afterwards
from memoryhub.accounts import rate
from memoryhub.accounts.callers import Caller
from memoryhub.accounts.models import Token

PREFIX = "mh_"
_USE_PRECISION = timedelta(minutes=5)


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(user: User, name: str, *, scoped: bool = False) -> tuple[Token, str]:
    """The new token and its secret, which cannot be read again."""
    secret = PREFIX + secrets.token_urlsafe(32)
    token = Token.objects.create(user=user, name=name, digest=digest_of(secret), hint=secret[-4:], scoped=scoped)
    return token, secret


def revoke(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())


def authenticate(secret: str) -> Caller | None:
    valid = Token.objects.filter(revoked_at=None, user__is_active=True).select_related("user")
    if (token := valid.filter(digest=digest_of(secret)).first()) is None:
        return None
    now = timezone.now()
    if token.used_at is None or token.used_at < now - _USE_PRECISION:
        afterwards.do(token, lambda: Token.objects.filter(pk=token.pk).update(used_at=now))
    return Caller(token.user, token)


def authenticate_header(authorization: str) -> Caller | None:
    """For a request, which counts towards the token's rate limit."""
    scheme, _, secret = authorization.partition(" ")
    caller = authenticate(secret.strip()) if scheme.lower() == "bearer" else None
    if caller and caller.token:
        rate.count_request(caller.token)
    return caller
