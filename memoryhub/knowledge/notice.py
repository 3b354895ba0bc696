"""All that an agent's prompt gets: that there are documents, and how many."""

import hashlib
from datetime import timedelta

from django.db.models import Sum
from django.utils import timezone

from memoryhub.config import store
from memoryhub.database import write_transaction
from memoryhub.knowledge.models import Announcement, Catalogue, Document
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import finding
from memoryhub.plugins import ContextBlock, ContextRequest
from memoryhub.text.cleaning import storable

_REMEMBERED = timedelta(days=30)
_NOTICE = (
    "Knowledge base: {documents} from earlier conversations, not included here. When a task looks like something "
    "already met in this project (a failure, a decision, how a part works), call knowledge_search before redoing "
    "the work, and knowledge_read for a promising hit. Where a document and the code disagree, trust the code."
)


def context(request: ContextRequest) -> ContextBlock:
    config = store.load(KnowledgeSettings, request.workspace)
    if not config.recall.announce:
        return ContextBlock()
    reach = finding.reach(request.caller, request.workspace, config)
    count = Catalogue.objects.filter(pk__in=reach).aggregate(total=Sum("count"))["total"] or 0
    if request.session:
        count = _as_first_told(request, reach, count)
    documents = "1 document" if count == 1 else f"{count} documents"
    return ContextBlock(system=_NOTICE.format(documents=documents) if count else "")


def drop_old_announcements() -> None:
    old = Announcement.objects.filter(made_at__lt=timezone.now() - _REMEMBERED)
    if old.exists():
        old.delete()


def _as_first_told(request: ContextRequest, reach: list[int], count: int) -> int:
    """A count that rose with each turn would cost the session its prompt cache each time."""
    session = storable(request.session)
    workspace, digest = request.workspace, hashlib.sha256(session.encode()).hexdigest()
    told = Announcement.objects.filter(workspace=workspace, session_digest=digest).first()
    if told and not told.count:  # it is told once there is something besides its own turns
        count = max(count - Document.objects.filter(workspace__in=reach, session=session).count(), 0)
    if told and (told.count or not count):
        return told.count if count else 0
    with write_transaction():
        Announcement.objects.update_or_create(workspace=workspace, session_digest=digest, defaults={"count": count})
    return count
