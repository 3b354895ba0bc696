from dataclasses import dataclass

from django.contrib.auth.models import User
from django.http import HttpRequest

from memoryhub.accounts.models import Token
from memoryhub.errors import Forbidden
from memoryhub.phrases import phrase


@dataclass(frozen=True)
class Caller:
    """Who is asking, and with which token if not from a browser or a command."""

    user: User
    token: Token | None = None

    @property
    def is_scoped(self) -> bool:
        return self.token is not None and self.token.scoped

    @property
    def is_site_admin(self) -> bool:
        return self.user.is_superuser and not self.is_scoped

    def require_unscoped(self) -> None:
        """For what is the user's own, such as their profile."""
        if self.is_scoped:
            raise Forbidden(phrase("This reaches every workspace, so a token limited to some cannot change it."))


def caller_of(request: HttpRequest) -> Caller:
    """For pages and API routes alike; the guard has already turned strangers away."""
    if isinstance(caller := getattr(request, "auth", None), Caller):
        return caller
    assert isinstance(request.user, User)
    return Caller(request.user)
