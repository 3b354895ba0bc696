from django.db import models

from memoryhub.journal.models import Session, Turn
from memoryhub.phrases import thaw
from memoryhub.workspaces.models import Workspace


class Checkpoint(models.Model):
    """How far a session has been reviewed, in the journal's revisions, and what came of the last review."""

    session = models.OneToOneField(Session, primary_key=True, on_delete=models.CASCADE, related_name="+")
    revision = models.BigIntegerField(default=0)
    requested = models.BigIntegerField(default=0)  # someone asked for a review up to here, however few the messages
    unfinished = models.BigIntegerField(default=0)  # a review that was too long for one call goes on to here
    stored_outcome = models.JSONField(null=True)
    reviewed_at = models.DateTimeField(null=True)

    @property
    def is_owed(self) -> bool:
        return max(self.requested, self.unfinished) > self.revision

    @property
    def outcome(self) -> str:
        return thaw(self.stored_outcome)


class Load(models.Model):
    """An agent loaded a skill during a turn. Derived from the journal."""

    turn = models.ForeignKey(Turn, on_delete=models.CASCADE, related_name="+", db_index=False)
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    time = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["turn", "name"], name="one_load_per_turn")]
