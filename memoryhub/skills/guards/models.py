from django.db import models
from django.utils.translation import gettext_lazy as _

from memoryhub.journal.models import Event
from memoryhub.workspaces.models import Workspace


class Mode(models.TextChoices):
    OFF = "off", _("Off")
    REMIND = "remind", _("Remind")
    BLOCK = "block", _("Block")


class Guards(models.QuerySet["Guard"]):
    def on(self) -> "Guards":
        return self.exclude(mode=Mode.OFF)

    def pause(self) -> None:
        self.on().update(paused_from=models.F("mode"), mode=Mode.OFF)


class Guard(models.Model):
    lesson = models.OneToOneField("skills.Lesson", primary_key=True, on_delete=models.CASCADE, related_name="guard")
    mode = models.CharField(max_length=12, choices=Mode, default=Mode.OFF)
    paused_from = models.CharField(max_length=12, choices=Mode, blank=True)  # the mode that it resumes in
    command = models.TextField(blank=True)
    path = models.TextField(blank=True)

    objects = Guards.as_manager()


class Match(models.Model):
    """A call in the journal that the pattern of a lesson's guard matches, whether or not the guard was on."""

    lesson = models.ForeignKey("skills.Lesson", on_delete=models.CASCADE, related_name="matches", db_index=False)
    call = models.ForeignKey(Event, on_delete=models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lesson", "call"], name="one_match_per_call")]


class Firing(models.Model):
    """A host stopped a call or reminded its agent."""

    lesson = models.ForeignKey("skills.Lesson", on_delete=models.CASCADE, related_name="firings", db_index=False)
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=64)  # a digest of the host's id for it, so that a repeat changes nothing
    session = models.CharField(max_length=200, blank=True)  # the host's id, which the journal may not know yet
    mode = models.CharField(max_length=12, choices=Mode)
    tool = models.CharField(max_length=200, blank=True)
    call = models.TextField(blank=True)  # the command or file that matched
    time = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lesson", "key"], name="one_firing_per_key")]
