from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import gettext_lazy as _

from memoryhub.config.models import Fingerprint
from memoryhub.journal.models import Tombstone
from memoryhub.phrases import thaw
from memoryhub.workspaces.models import Workspace


class Erasure(models.Model):
    """The record that something was forgotten: who, when and how much, but not what."""

    class Kind(models.TextChoices):
        TEXT = "text", _("A piece of text")
        SESSION = "session", _("A session")
        PATTERNS = "patterns", _("What redaction would mask today")

    kind = models.CharField(max_length=12, choices=Kind)
    user = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    site_wide = models.BooleanField()
    workspaces = models.ManyToManyField(Workspace, related_name="+")  # none if site-wide
    tombstones = models.ManyToManyField(Tombstone, related_name="+")
    prints = models.ManyToManyField(Fingerprint, related_name="+")
    stored_changes = models.JSONField(default=list)  # each [place, count]
    started_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    lifted_at = models.DateTimeField(null=True)  # since then it may be stored again

    class Meta:
        ordering = ["-pk"]

    @property
    def changes(self) -> list[tuple[str, int]]:
        return [(thaw(place), count) for place, count in self.stored_changes]

    @property
    def keeps_out(self) -> bool:
        return self.kind != self.Kind.PATTERNS and self.lifted_at is None


class Archive(models.Model):
    """Where a backup was written, so that forgetting can point at it."""

    path = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)


class RequestTally(models.Model):
    """One bucket of the latency histogram. Every web process adds to it."""

    route = models.CharField(max_length=20)
    status = models.CharField(max_length=3)
    bucket = models.PositiveIntegerField()  # its upper bound in milliseconds
    count = models.BigIntegerField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["route", "status", "bucket"], name="one_tally_per_bucket")]
