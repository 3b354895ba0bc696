"""What the files cannot hold: how far they are distilled, and users' recall cases."""

from typing import ClassVar

from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import gettext_lazy as _

from memoryhub.journal.models import Turn
from memoryhub.phrases import thaw
from memoryhub.store.models import Source
from memoryhub.workspaces.models import Workspace


class _Traces(models.Manager["Trace"]):
    def get_queryset(self) -> models.QuerySet["Trace"]:
        return super().get_queryset().filter(kind__in=Trace.Kind.values)


class Trace(Source):
    """The store's sources of memory files, by the kind of text. A summary's turn is the last that it covers."""

    class Kind(models.TextChoices):
        DIGEST = "digest", _("Digest")
        SUMMARY = "summary", _("Session summary")
        ENTRY = "entry", _("Entry")
        PIN = "pin", _("Pin")
        CANDIDATE = "candidate", _("Profile candidate")

    objects: ClassVar[_Traces] = _Traces()

    class Meta:
        proxy = True

    def get_kind_display(self) -> str:
        return str(self.Kind(self.kind).label)

    @property
    def said(self) -> str:
        """Without a summary's heading."""
        return self.text.rpartition("\n")[2] if self.kind == self.Kind.SUMMARY else self.text


class LogCursor(models.Model):
    """How much of one daily log has been distilled."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    offset = models.PositiveIntegerField(default=0)
    prefix_hash = models.CharField(max_length=64, blank=True)
    added = models.PositiveIntegerField(default=0)  # entries, by the last chunk
    done_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "day"], name="one_cursor_per_log")]


class Reading(models.Model):
    """A turn that distillation is to read, or has read."""

    turn = models.OneToOneField(Turn, primary_key=True, on_delete=models.CASCADE, related_name="+")
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    done = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["workspace", "done", "day"], name="readings_of_a_day")]


class Activity(models.Model):
    """What a pipeline did, or why it did not: for a workspace, or for a user's profile."""

    class Stage(models.TextChoices):
        DIGEST = "digest", _("Digest")
        SUMMARY = "summary", _("Session summary")
        DISTIL = "distill", _("Distillation")
        COLD = "cold", _("Cold archive")
        COMPACT = "compact", _("Compaction")
        PROFILE = "profile", _("Profile")
        CLEANUP = "cleanup", _("Cleanup")

    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.CASCADE, related_name="+")
    user = models.ForeignKey(User, null=True, on_delete=models.CASCADE, related_name="+")
    stage = models.CharField(max_length=12, choices=Stage)
    ok = models.BooleanField()
    stored_message = models.JSONField()
    at = models.DateTimeField()

    class Meta:
        ordering = ["-at", "-pk"]

    @property
    def message(self) -> str:
        return thaw(self.stored_message)


class RecallCase(models.Model):
    """A user's rule that a prompt must, or must not, recall an entry."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+")
    session = models.CharField(max_length=200, blank=True)  # where the prompt came from
    prompt = models.TextField()
    title = models.TextField()
    passage = models.TextField(blank=True)  # what of the entry was recalled when the case was saved
    must = models.BooleanField()

    class Meta:
        ordering = ["pk"]
