from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import gettext_lazy as _

from memoryhub.journal.models import Turn
from memoryhub.phrases import freeze, thaw
from memoryhub.workspaces.models import Workspace


class State(models.TextChoices):
    PENDING = "pending", _("Pending")
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")


class Action(models.TextChoices):
    CREATE = "create", _("Create")
    UPDATE = "update", _("Update")
    MERGE = "merge", _("Merge")
    CORRECT = "correct", _("Correct")
    COMPACT = "compact", _("Compact")
    RETRACT = "retract", _("Retract")


class Proposals(models.QuerySet["Proposal"]):
    def shown_to(self, user: User) -> "Proposals":
        """A change to a profile is for its owner's eyes alone."""
        return self.filter(~models.Q(data__has_key="profile") | models.Q(data__profile=user.pk))


class Proposal(models.Model):
    """A change to a file that nobody has agreed to yet. Change a pending one under `decisions.locked`."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="proposals")
    plugin = models.CharField(max_length=40)
    action = models.CharField(max_length=20, choices=Action)
    name = models.CharField(max_length=200)
    summary = models.TextField(blank=True)
    content = models.TextField()  # Markdown, perhaps with front matter: what the reviewer reads and may edit
    unedited = models.TextField(blank=True)  # the content as it was proposed, if it was approved with an edit
    base = models.TextField(blank=True)  # what it replaces, for the diff
    base_revision = models.CharField(max_length=64, blank=True)
    target = models.TextField(blank=True)  # the file, as shown to the reviewer
    made_by = models.CharField(max_length=200, blank=True)  # the model; blank if made without one
    stored_warnings = models.JSONField(default=list)
    support = models.PositiveIntegerField(default=1)  # how many sessions back it; more sorts higher
    parts = models.PositiveIntegerField(default=0)  # how many of its changes wait in the inbox, each on its own
    turns = models.ManyToManyField(Turn, related_name="proposals")
    data = models.JSONField(default=dict)  # the plugin's own

    state = models.CharField(max_length=12, choices=State, default=State.PENDING)
    reason = models.TextField(blank=True)  # for a rejection
    decided_by = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    decided_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = Proposals.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "workspace"], name="proposals_by_state")]

    @property
    def is_personal(self) -> bool:
        """It changes a user's profile, which all their workspaces get."""
        return "profile" in self.data

    @property
    def warnings(self) -> list[str]:
        return [thaw(warning) for warning in self.stored_warnings]

    @warnings.setter
    def warnings(self, messages: list[str]) -> None:
        self.stored_warnings = [freeze(message) for message in messages]
