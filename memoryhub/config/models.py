from django.contrib.auth.models import User
from django.db import models

from memoryhub.workspaces.models import Workspace


class Overrides(models.Model):
    """What was set for one schema, on the site (no workspace) or in a workspace."""

    schema = models.CharField(max_length=40)
    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.CASCADE, related_name="+")
    values = models.JSONField(default=dict)  # by dotted key

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["schema", "workspace"], name="one_override_per_workspace"),
            models.UniqueConstraint(fields=["schema"], condition=models.Q(workspace=None), name="one_site_override"),
        ]


class Change(models.Model):
    schema = models.CharField(max_length=40)
    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=100)
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    user = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]


class Fingerprint(models.Model):
    """One spelling of a forgotten text or of a secret, by which it is kept out: see text/fingerprints.py."""

    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.CASCADE, related_name="+")
    length = models.PositiveIntegerField()
    sketch = models.PositiveIntegerField()
    salt = models.CharField(max_length=32)
    digest = models.CharField(max_length=64)
    whole_words = models.BooleanField(default=False)
    by_lead = models.BooleanField(default=False)  # as those of secrets are: see config/secrets.py
