from django.db import models

from memoryhub.journal.models import Turn
from memoryhub.workspaces.models import Workspace


class Failure(models.Model):
    """A command that failed. It holds no text but points into the journal, so what is removed there is gone here."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    turn = models.ForeignKey(Turn, on_delete=models.CASCADE, related_name="+", db_index=False)
    seq = models.BigIntegerField()  # of the call
    result_seq = models.BigIntegerField()
    time = models.DateTimeField()
    signature = models.CharField(max_length=16)  # see errors.Error
    causes = models.JSONField()
    fix = models.JSONField(null=True)  # seqs of the steps, then of the call that worked

    class Meta:
        constraints = [models.UniqueConstraint(fields=["turn", "seq"], name="one_failure_per_call")]
        indexes = [models.Index(fields=["workspace", "signature", "time"], name="failures_with_an_error")]


class Dismissal(models.Model):
    """An error for which no fix is to be handed over."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    signature = models.CharField(max_length=16)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "signature"], name="one_dismissal_per_error")]
