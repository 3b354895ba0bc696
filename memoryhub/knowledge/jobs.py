from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from memoryhub.config.store import settings_changed
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import job
from memoryhub.jobs.models import Job
from memoryhub.knowledge import notice
from memoryhub.knowledge.capture.distilling import distil
from memoryhub.knowledge.catalogue import scanning
from memoryhub.knowledge.fixes.learning import read_journal
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import semantic

__all__ = ["distil", "read_journal", "scan"]

SCAN_SECONDS = 20


@job("knowledge.scan", _("Look for changed documents"), every=SCAN_SECONDS)
def scan(job: Job) -> None:
    scanning.scan()
    semantic.embed_what_is_owed()
    notice.drop_old_announcements()
    if not scanning.refresh_indexes(SCAN_SECONDS):
        queue.enqueue(scan)


@receiver(settings_changed, sender=KnowledgeSettings)
def _apply_at_once(before: KnowledgeSettings, after: KnowledgeSettings, **details: Any) -> None:
    if before.semantic != after.semantic:
        queue.retry(Job.objects.filter(kind=semantic.embed.name))
    if (before.root, before.semantic) != (after.root, after.semantic):
        queue.enqueue(scan)
