"""What agents were given."""

from django.contrib.auth.models import User
from django.db import models

from memoryhub.workspaces.models import Workspace


class Receipt(models.Model):
    """One context call. It holds its user's profile and prompt, so nobody else sees it."""

    id = models.BigIntegerField(primary_key=True)  # from the clock, so that it is known before the row is written
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    session = models.CharField(max_length=200, blank=True)
    event = models.CharField(max_length=12, blank=True)  # an offers.Moment
    created_at = models.DateTimeField(db_index=True)
    delivered = models.BooleanField(default=True)  # false if the client had given up
    counted = models.BooleanField(default=False)  # by the plugin that keeps track of how often its text is recalled
    sent = models.JSONField(default=list)  # the keys of passages
    notes = models.JSONField(default=dict)  # for the session's later calls
    titles = models.JSONField(default=list)  # of what was recalled
    quoted = models.JSONField(default=list)  # the keys of sessions
    prompt = models.TextField(blank=True)  # or a failed call's output
    command = models.TextField(blank=True)
    report = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["workspace", "session"], name="receipts_by_session")]


class Delivery(models.Model):
    """A passage that a plugin wants counted reached a session."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+")
    session = models.CharField(max_length=200, blank=True)
    key = models.CharField(max_length=200, db_index=True)
    at = models.DateTimeField()
