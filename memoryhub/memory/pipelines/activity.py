"""The record of what the pipelines did, so that nothing is skipped or fails unseen."""

from datetime import date

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.config.redaction import redactor_for
from memoryhub.memory.models import Activity
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import freeze
from memoryhub.workspaces.models import Workspace

Stage = Activity.Stage
_KEPT_PER_STAGE = 16


def of(owner: Workspace | User) -> QuerySet[Activity]:
    return Activity.objects.filter(**_owned_by(owner))


def note(owner: Workspace | User, stage: Stage, message: str, *, ok: bool = True) -> None:
    """A message that repeats the stage's last one only renews its time."""
    redacted = redactor_for(owner if isinstance(owner, Workspace) else None)(message)
    stored, earlier = freeze(message) if redacted == message else redacted, list(of(owner).filter(stage=stage))
    if earlier and earlier[0].stored_message == stored:
        of(owner).filter(pk=earlier[0].pk).update(at=timezone.now())
        return
    Activity.objects.create(**_owned_by(owner), stage=stage, ok=ok, stored_message=stored, at=timezone.now())
    of(owner).filter(pk__in=[row.pk for row in earlier[_KEPT_PER_STAGE - 1 :]]).delete()


def last(owner: Workspace | User, stage: Stage) -> Activity | None:
    return of(owner).filter(stage=stage).first()


def failures(owner: Workspace | User) -> list[Activity]:
    """The stages whose last activity was a failure."""
    latest = {event.stage: event for event in of(owner).reverse()}
    return [event for event in latest.values() if not event.ok]


def on_day(owner: Workspace | User, stage: Stage, day: date, settings: MemorySettings) -> Activity | None:
    """The stage's last activity, if it was on that logical day."""
    latest = last(owner, stage)
    return latest if latest and settings.day_of(latest.at) == day else None


def _owned_by(owner: Workspace | User) -> dict[str, Workspace | User]:
    return {"workspace" if isinstance(owner, Workspace) else "user": owner}
