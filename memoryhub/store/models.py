"""What the files cannot hold: their past, and where their text came from."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.journal.models import Turn
from memoryhub.workspaces.models import Workspace

WORKSPACE, DATA = "", "data"  # areas; a user's home folder is "user:" and a digest of its path


@dataclass(frozen=True)
class Key:
    """Names a file whatever becomes of the folder that holds it."""

    workspace: Workspace | None  # in another area than its own, the one on whose behalf the file is written
    path: str  # within the area, with forward slashes, as agents know it: links are not resolved
    area: str = WORKSPACE

    @property
    def rows(self) -> models.Q:
        """Selects its versions or its sources."""
        named = models.Q(area=self.area, path=self.path)
        return named & models.Q(workspace=self.workspace) if self.area == WORKSPACE else named


class Cause(models.TextChoices):
    FOUND = "found", _("Changed outside memoryhub")
    APPROVED = "approved", _("Approved")
    AUTOMATIC = "automatic", _("Applied automatically")
    UNDONE = "undone", _("Approval undone")
    EDITED = "edited", _("Edited")
    RESTORED = "restored", _("Restored")
    COPIED = "copied", _("Copied")
    HANDED_OVER = "handed_over", _("Handed over to distillation")
    TAKEN_BACK = "taken_back", _("Taken back")


class Version(models.Model):
    """The whole text of a file at one time, with secrets masked. The file is the truth; this is its past."""

    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.CASCADE, related_name="+")
    area = models.CharField(max_length=80, blank=True)
    path = models.CharField(max_length=500, db_index=True)
    text = models.TextField()
    cause = models.CharField(max_length=12, choices=Cause)
    proposal = models.BigIntegerField(null=True)  # the id of the one that was approved or undone
    copied_from = models.ForeignKey(Workspace, null=True, on_delete=models.SET_NULL, related_name="+")
    user = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Source(models.Model):
    """A session or turn that text in a file came from, so that forgetting it can take the text out."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    area = models.CharField(max_length=80, blank=True)
    path = models.CharField(max_length=500, blank=True, db_index=True)
    session = models.CharField(max_length=200, blank=True)  # the host's id, which the journal may not know yet
    turn = models.ForeignKey(Turn, null=True, on_delete=models.CASCADE, related_name="+")
    kind = models.CharField(max_length=12, blank=True)  # of text, in the plugin's terms
    day = models.DateField(default=timezone.localdate)
    title = models.TextField(blank=True)
    text = models.TextField(blank=True)  # empty where a proposal holds it
    proposed = models.BooleanField(default=False)  # it went to the review inbox first
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "session"], name="sources_of_a_session"),
            models.Index(fields=["workspace", "day"], name="sources_of_a_day"),
        ]
