from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from memoryhub.config.store import settings_changed
from memoryhub.files import storage
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import job
from memoryhub.jobs.models import Job
from memoryhub.operations import retention
from memoryhub.operations.pausing import pause as pause
from memoryhub.operations.workspaces import deleting, linking, merging  # noqa: F401 - they declare jobs


@job("operations.retention", _("Remove old tool output"), every=6 * 3600)
def expire(job: Job) -> None:
    retention.expire_tool_output()


@job("operations.locks", _("Remove leftover lock files"), every=24 * 3600)
def tidy(job: Job) -> None:
    storage.remove_stale_locks()


@receiver(settings_changed, sender=retention.RetentionSettings)
def _expire_at_once(**details: Any) -> None:
    queue.enqueue(expire)
