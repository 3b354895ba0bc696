"""What forgetting cannot reach, so that nobody takes it for gone."""

from pathlib import Path

from django.db import connection

from memoryhub.config.models import Overrides
from memoryhub.journal.models import Session
from memoryhub.llm.models import Call
from memoryhub.operations.models import Archive
from memoryhub.phrases import phrase
from memoryhub.store.erasing.request import Forgetting
from memoryhub.workspaces.models import Location


def list_names(forgetting: Forgetting) -> None:
    """Names by which things are found again, and settings, stay as they are."""
    holds = forgetting.scrub.finds
    for workspace in forgetting.workspaces:
        labels = Location.objects.filter(workspace=workspace).values_list("label", flat=True)
        if holds([workspace.name, workspace.slug, workspace.cwd, *labels]):
            forgetting.cannot_reach(workspace.slug, phrase("It is part of this workspace's name, folder or remote."))
    for key in Session.objects.filter(workspace__in=forgetting.workspaces).values_list("key", flat=True).iterator():
        if holds(key):
            forgetting.cannot_reach(key, phrase("It is part of this session's id. Forget the whole session."))
    for overrides in forgetting.within(Overrides.objects.all()):
        for key in (key for key, value in overrides.values.items() if holds(value)):
            forgetting.cannot_reach(f"{overrides.schema}: {key}", phrase("This setting holds it. Change the setting."))


def list_copies(forgetting: Forgetting) -> None:
    for workspace in forgetting.workspaces:
        if workspace.is_linked and (workspace.root / ".git").exists():
            why = phrase("Git history keeps any skill or memory file that was committed.")
            forgetting.cannot_reach(workspace.root / ".git", why)
    calls = forgetting.within(Call.objects.order_by("provider"))
    for provider in calls.values_list("provider", flat=True).distinct():
        forgetting.cannot_reach(provider, phrase("This provider may keep what it was sent."))


def list_site_copies(forgetting: Forgetting, *, with_paths: bool) -> None:
    why = phrase("An earlier backup still holds it. Make a new one, then delete the old.")
    for path in Archive.objects.order_by("path").values_list("path", flat=True).distinct():
        if Path(path).exists():
            forgetting.cannot_reach(path if with_paths else phrase("Backups"), why)
    if connection.vendor == "postgresql":
        why = phrase("Old rows stay in its files until VACUUM FULL and ANALYZE, and in its WAL, replicas and dumps.")
        forgetting.cannot_reach("PostgreSQL", why)
    why = phrase("Agents keep their own transcripts, and the skills that were pulled. If it is a secret, change it.")
    forgetting.cannot_reach(phrase("Agents' machines"), why)
