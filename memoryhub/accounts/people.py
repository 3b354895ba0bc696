"""Adding, renaming, disabling and removing people. Callers check that a site admin is asking."""

from contextlib import suppress

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.utils import timezone

from memoryhub.accounts.models import LoginLink
from memoryhub.database import write_transaction
from memoryhub.errors import Invalid
from memoryhub.phrases import phrase


def named(name: str) -> User | None:
    """In any letter case. The exact spelling wins, as two may differ in nothing else since 0.1.0."""
    with suppress(User.DoesNotExist):
        return User.objects.get(username=name)
    return next((user for user in User.objects.order_by("pk") if _folded(user.username) == _folded(name)), None)


def add(name: str) -> User:
    user = User()
    user.set_unusable_password()
    rename(user, name)
    return user


def rename(user: User, name: str) -> None:
    user.username = name
    with write_transaction():
        for other in User.objects.exclude(pk=user.pk):
            if _folded(other.username) == _folded(name):
                raise Invalid(phrase("%(name)s is on the site already. Choose another name.", name=other.username))
        try:
            user.full_clean()
        except ValidationError as error:
            raise Invalid(" ".join(error.messages)) from None
        user.save()


def set_standing(user: User, **flags: bool) -> None:
    """Set `is_active` or `is_superuser`. Whoever is enabled again starts with no way in."""
    with write_transaction():
        if flags.get("is_active", user.is_active) != user.is_active:
            _shut_out(user)
        User.objects.filter(pk=user.pk).update(**flags)


def remove(user: User) -> None:
    """Their conversations and decisions stay in the workspaces, under no name."""
    with write_transaction():
        _shut_out(user)
        user.delete()


def _shut_out(user: User) -> None:
    LoginLink.objects.filter(user=user).delete()
    user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
    theirs = [each.pk for each in Session.objects.iterator() if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()


def _folded(name: str) -> str:
    return User.normalize_username(name).casefold()
