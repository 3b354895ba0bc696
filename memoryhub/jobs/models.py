from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memoryhub.phrases import thaw
from memoryhub.workspaces.models import Workspace


def _leased(now: datetime) -> Q:
    return Q(lease_until__isnull=False, lease_until__gt=now)


def _ready(now: datetime) -> Q:
    return Q(gave_up=False, run_at__lte=now) & (Q(held_until=None) | Q(held_until__lte=now))


def state_filters() -> dict[str, Q]:
    """Each job matches at most one. A periodic job at rest matches none."""
    now = timezone.now()
    resting = ~_leased(now) & ~_ready(now)
    return {
        "due": ~_leased(now) & _ready(now),
        "running": _leased(now),
        "waiting": resting & Q(failed=False) & (Q(periodic=False) | Q(held_until__isnull=False)),
        "failed": resting & Q(failed=True),
    }


class Job(models.Model):
    """Work that is owed. The row goes when it is done."""

    kind = models.CharField(max_length=60)
    key = models.CharField(max_length=200)
    lane = models.CharField(max_length=10)
    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.CASCADE, related_name="+")
    payload = models.JSONField(default=dict)  # ids, never users' text
    periodic = models.BooleanField(default=False)
    run_at = models.DateTimeField(db_index=True)
    timed_at = models.DateTimeField(default=timezone.now)  # what the clock said when one of its times was last set
    requested = models.BooleanField(default=True)  # asked for again since it was last claimed

    claim = models.CharField(max_length=32, blank=True)
    lease_until = models.DateTimeField(null=True)

    held_until = models.DateTimeField(null=True)  # by backoff or a Wait; a new request does not lift it
    attempts = models.PositiveIntegerField(default=0)
    failed = models.BooleanField(default=False)
    gave_up = models.BooleanField(default=False)
    stored_reason = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="one_job_per_key")]

    @property
    def reason(self) -> str:
        """Why it waits, or its last error."""
        return thaw(self.stored_reason)

    @property
    def next_try(self) -> datetime | None:
        return None if self.gave_up else max(self.run_at, self.held_until or self.run_at)
