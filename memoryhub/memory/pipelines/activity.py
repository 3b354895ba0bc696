"""The record of what the pipelines did, so that nothing is skipped or fails unseen."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Refusal
from memoryhub.memory.models import Activity
from memoryhub.phrases import freeze, message_of
from memoryhub.workspaces.models import Workspace

Stage = Activity.Stage
_KEPT_PER_STAGE = 16


def of(owner: Workspace | User) -> QuerySet[Activity]:
    return Activity.objects.filter(**_owned_by(owner))


def note(owner: Workspace | User, stage: Stage, message: str, *, ok: bool = True) -> int:
    """A message that repeats the stage's last one only renews its time. Returns the row's id."""
    redacted = redactor_for(owner if isinstance(owner, Workspace) else None)(message)
    stored, earlier = freeze(message) if redacted == message else redacted, list(of(owner).filter(stage=stage))
    if earlier and earlier[0].stored_message == stored:
        of(owner).filter(pk=earlier[0].pk).update(at=timezone.now())
        return earlier[0].pk
    new = Activity.objects.create(**_owned_by(owner), stage=stage, ok=ok, stored_message=stored, at=timezone.now())
    of(owner).filter(pk__in=[row.pk for row in earlier[_KEPT_PER_STAGE - 1 :]]).delete()
    return new.pk


@contextmanager
def noting_failure(owner: Workspace | User, stage: Stage) -> Iterator[None]:
    """A job shows only its last failure, and only until it is done."""
    try:
        yield
    except Refusal as refusal:
        note(owner, stage, message_of(refusal), ok=False)
        raise


def last(owner: Workspace | User, stage: Stage) -> Activity | None:
    return of(owner).filter(stage=stage).first()


def _owned_by(owner: Workspace | User) -> dict[str, Workspace | User]:
    return {"workspace" if isinstance(owner, Workspace) else "user": owner}
