from django.db import models
from django.utils.translation import gettext_lazy as _

from memoryhub.journal.models import Session, Turn
from memoryhub.phrases import thaw


class StepRecord(models.Model):
    """A model's account of one step, or the request for one."""

    class State(models.TextChoices):
        PENDING = "pending", _("Waiting for the model")
        WRITTEN = "written", _("Written")
        FAILED = "failed", _("Failed")

    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="+", db_index=False)
    first_seq = models.BigIntegerField()
    last_seq = models.BigIntegerField()
    turn = models.IntegerField(null=True)
    step = models.IntegerField(null=True)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    by_request = models.BooleanField(default=False)  # a user asked for it, so it is written with the plugin off too
    text = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    stored_error = models.JSONField(null=True)
    tokens = models.BigIntegerField(default=0)  # spent on it, failed attempts included

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "first_seq"], name="one_record_per_step")]
        indexes = [models.Index(fields=["session", "state", "first_seq"], name="records_by_state")]

    @property
    def error(self) -> str:
        return thaw(self.stored_error)


class TurnRecord(models.Model):
    """That a turn has been looked at, and the cost. What came of it, if anything, is the journal's TurnNote."""

    turn = models.OneToOneField(Turn, primary_key=True, on_delete=models.CASCADE, related_name="+")
    revision = models.BigIntegerField(null=True)
    tokens = models.BigIntegerField(default=0)


class Progress(models.Model):
    """Steps before `settled_seq` will not be replaced any more, so preparing a step does not read them."""

    session = models.OneToOneField(Session, primary_key=True, on_delete=models.CASCADE, related_name="+")
    settled_seq = models.BigIntegerField(default=0)
