"""Pausing a workspace. ingest/withholding.py drops what is said meanwhile."""

from django.utils import timezone

from memoryhub.database import write_transaction
from memoryhub.workspaces.models import Workspace


def switch(workspace: Workspace, *, on: bool) -> None:
    with write_transaction():
        if Workspace.objects.filter(pk=workspace.pk, recording=not on).update(recording=on):
            if on:
                workspace.pauses.filter(ended_at=None).update(ended_at=timezone.now())
            else:
                workspace.pauses.create()
    workspace.recording = on
