from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.journal.models import Session, Turn
from memoryhub.phrases import thaw
from memoryhub.review.models import Proposal
from memoryhub.skills.guards.models import Firing as Firing
from memoryhub.skills.guards.models import Guard as Guard
from memoryhub.skills.guards.models import Match as Match
from memoryhub.skills.sticking.models import Upkeep as Upkeep
from memoryhub.workspaces.models import Workspace


class Checkpoint(models.Model):
    """How far a session has been reviewed, in the journal's revisions, and what came of the last review."""

    session = models.OneToOneField(Session, primary_key=True, on_delete=models.CASCADE, related_name="checkpoint")
    revision = models.BigIntegerField(default=0)
    due_at = models.DateTimeField(null=True, db_index=True)  # of the next review, if any is owed
    requested = models.BigIntegerField(default=0)  # someone consented to model calls up to here
    asked = models.BigIntegerField(default=0)  # the question that a model is answering goes up to here
    asked_at = models.DateTimeField(null=True)
    model_missed = models.BooleanField(default=False)  # some turns were passed without a model
    set_aside = models.BooleanField(default=False)  # the model kept failing on it, so other sessions go first
    stored_outcome = models.JSONField(null=True)
    reviewed_at = models.DateTimeField(null=True)

    @property
    def is_due(self) -> bool:
        return self.due_at is not None and self.due_at <= timezone.now()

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


class LessonState(models.TextChoices):
    MAYBE = "maybe", _("Maybe")
    PENDING = "pending", _("Pending")
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")
    RETIRED = "retired", _("Retired")


class Lessons(models.QuerySet["Lesson"]):
    def counted(self) -> "Lessons":
        """With `told`, the sessions that said it, and `told_again`, those after its approval. Most told first."""
        later = models.Q(sources__time__gt=models.F("approved_at"))
        return self.annotate(
            told=models.Count("sources__session", distinct=True),
            told_again=models.Count("sources__session", distinct=True, filter=later),
        ).order_by("-told", "pk")


class Lesson(models.Model):
    """One rule that stands alone, or one short procedure. While it is approved, a skill's file holds it as an item."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="lessons")  # where it was learned
    user = models.ForeignKey(User, null=True, on_delete=models.CASCADE, related_name="+")  # set: for all their projects
    state = models.CharField(max_length=12, choices=LessonState, default=LessonState.PENDING)
    text = models.TextField()  # Markdown, without a bullet
    proposed = models.TextField(blank=True)  # the text before anyone edited it; blank if a person wrote it
    scope = models.CharField(max_length=12, default="project")  # of the shelf
    skill = models.CharField(max_length=255)
    heading = models.TextField(blank=True)
    wording = models.JSONField(default=dict)  # "title", "description" and "whenToUse", should it start its skill

    replaces = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="replacements")
    retires = models.BooleanField(default=False)  # it only asks that `replaces` be taken out
    outdated_by = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="outdated")
    proposal = models.ForeignKey(Proposal, null=True, on_delete=models.SET_NULL, related_name="lessons")

    made_by = models.CharField(max_length=200, blank=True)  # the model; blank if made without one
    evidence = models.JSONField(default=dict)  # see lessons/checks.py
    stored_warnings = models.JSONField(default=list)
    suggested_guard = models.JSONField(null=True)  # {"command", "path"}
    held = models.BooleanField(default=False)  # only a person may approve it
    always_send = models.BooleanField(default=False)  # it goes to every session, ahead of the other lessons

    reason = models.TextField(blank=True)  # for a rejection
    decided_by = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    decided_at = models.DateTimeField(null=True)
    approved_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = Lessons.as_manager()
    told = told_again = 0  # see `counted`

    class Meta:
        indexes = [models.Index(fields=["state", "workspace"], name="lessons_by_state")]

    @property
    def kind(self) -> str:
        return "procedure" if "\n" in self.text else "rule"

    @property
    def is_open(self) -> bool:
        return self.state in (LessonState.PENDING, LessonState.MAYBE)

    @property
    def warnings(self) -> list[str]:
        return [thaw(warning) for warning in self.stored_warnings]

    @property
    def url(self) -> str:
        return reverse("skills:lesson", args=[self.pk])


class Telling(models.Model):
    """A time that someone said a lesson."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="sources")
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+")
    session = models.CharField(max_length=200, blank=True)  # the host's id, which the journal may not know yet
    turn = models.ForeignKey(Turn, null=True, on_delete=models.CASCADE, related_name="tellings")
    quote = models.TextField(blank=True)  # the user's own words
    time = models.DateTimeField()
