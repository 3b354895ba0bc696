from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub import plugins
from memoryhub.config.schema import options_of
from memoryhub.jobs.models import Job
from memoryhub.phrases import thaw
from memoryhub.workspaces.models import Workspace

from .presets import Preset, preset_for


class Provider(models.Model):
    class Protocol(models.TextChoices):
        OPENAI = "openai", _("OpenAI-compatible")
        ANTHROPIC = "anthropic", _("Anthropic Messages")
        AGENT = "agent", _("Your own agent")

    name = models.CharField(max_length=64, unique=True)
    protocol = models.CharField(max_length=12, choices=Protocol)
    base_url = models.CharField(max_length=500)
    sealed_key = models.TextField(blank=True)  # see keys.py
    key_variable = models.CharField(max_length=100, blank=True)
    sealed_headers = models.TextField(blank=True)  # JSON; they may hold secrets too
    preset_name = models.CharField(max_length=20, blank=True)
    context_tokens = models.PositiveIntegerField(null=True)
    calls_at_once = models.PositiveIntegerField(null=True)  # None: as in its preset
    known_models = models.JSONField(default=list)  # as last listed
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]

    @property
    def has_key(self) -> bool:
        return bool(self.sealed_key or self.key_variable)

    @property
    def preset(self) -> Preset:
        return preset_for(self.preset_name, self.name, self.base_url)

    @property
    def call_limit(self) -> int | None:
        return self.calls_at_once or self.preset.calls_at_once


class Day(models.Model):
    """The running total that the cap is checked against. Callers lock it."""

    date = models.DateField(primary_key=True)
    tokens = models.BigIntegerField(default=0)  # spent, or reserved by calls under way
    stopped_at_cap = models.BigIntegerField(null=True)  # the cap in force when a call last had to wait


class Call(models.Model):
    """One request to a model. Neither prompt nor reply is kept."""

    class Outcome(models.TextChoices):
        RUNNING = "running", _("Running")
        OK = "ok", _("Succeeded")
        UNREACHABLE = "unreachable", _("Unreachable")
        REJECTED = "rejected", _("Refused")
        TIMEOUT = "timeout", _("Timed out")
        BLANK = "blank", _("Blank reply")
        CUT = "cut", _("Cut short")
        BROKEN = "broken", _("Broken off")
        OVERFLOW = "overflow", _("Prompt too long")
        INVALID = "invalid", _("Unusable reply")
        INTERRUPTED = "interrupted", _("Interrupted")

    day = models.ForeignKey(Day, on_delete=models.CASCADE, related_name="calls")
    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.SET_NULL, related_name="+")
    plugin = models.CharField(max_length=40)
    purpose = models.CharField(max_length=100)
    provider = models.CharField(max_length=64)
    model = models.CharField(max_length=200)
    started_at = models.DateTimeField(default=timezone.now)
    deadline = models.DateTimeField()
    milliseconds = models.BigIntegerField(null=True)
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    estimated = models.BooleanField(default=True)  # the provider gave no counts
    question = models.CharField(max_length=64, blank=True)  # a digest, so that a hopeless call is not repeated
    thought = models.BooleanField(default=False)
    shortened = models.BooleanField(default=False)  # the prompt lost its middle, to fit the context
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.RUNNING)
    stored_error = models.JSONField(null=True)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def error(self) -> str:
        return thaw(self.stored_error)

    @property
    def limit_url(self) -> str:
        """If it ran into a limit of its plugin's: the control for that, or the first of several."""
        ending = {"cut": "maxtokens", "timeout": "timeoutms"}.get(self.outcome)
        schemas = (each.settings for each in plugins.installed() if ending and each.name == self.plugin)
        key = next((key for schema in schemas for key in options_of(schema) if key.lower().endswith(ending or "")), "")
        return key and f"{reverse('dashboard:settings', args=[self.plugin])}#set-{key}"

    @property
    def state(self) -> "Call.Outcome":
        """The outcome; a call still running past its deadline went down with its process."""
        is_lost = self.outcome == self.Outcome.RUNNING and self.deadline < timezone.now()
        return self.Outcome.INTERRUPTED if is_lost else self.Outcome(self.outcome)


class Task(models.Model):
    """A job's question to an agent. The prompt is not kept, and the reply only until the job is done."""

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)  # a digest, by which the job finds it again
    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.CASCADE, related_name="+")
    user = models.ForeignKey(User, null=True, on_delete=models.CASCADE, related_name="+")  # if it has no workspace
    tokens = models.BigIntegerField()  # of the prompt, estimated
    held_until = models.DateTimeField()  # equals the job's for as long as the job waits for this
    leases = models.PositiveIntegerField(default=0)
    leased_until = models.DateTimeField(default=timezone.now)
    call = models.ForeignKey(Call, null=True, on_delete=models.SET_NULL, related_name="+")  # that a reply would end
    reply = models.TextField(null=True)  # noqa: DJ001

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "key"], name="one_task_per_question")]


class Consent(models.Model):
    """This user lets a host's plugin answer tasks in the background, with the host's own model."""

    user = models.OneToOneField(User, primary_key=True, on_delete=models.CASCADE, related_name="+")
