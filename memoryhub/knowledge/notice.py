"""All that an agent's prompt gets: that there are documents, and how many."""

from datetime import timedelta

from django.db.models import Sum
from django.utils import timezone

from memoryhub.config import store
from memoryhub.knowledge.models import Announcement, Catalogue, Document
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import finding
from memoryhub.offers import ContextRequest, Contribution, Passage, Section
from memoryhub.phrases import phrase

_REMEMBERED = timedelta(days=30)
_NOTICE = (
    "Knowledge base: {documents} from earlier conversations, not included here. When a task looks like something "
    "already met in this project (a failure, a decision, how a part works), call knowledge_search before redoing "
    "the work, and knowledge_read for a promising hit. Where a document and the code disagree, trust the code."
)


def context(request: ContextRequest) -> Contribution:
    config = store.load(KnowledgeSettings, request.workspace)
    if not config.recall.announce or not request.moment.has_system:
        return Contribution()
    reach = finding.reach(request.caller, request.workspace, config)
    count = Catalogue.objects.filter(pk__in=reach).aggregate(total=Sum("count"))["total"] or 0
    count = _as_first_told(request, reach, count)
    text = _NOTICE.format(documents="1 document" if count == 1 else f"{count} documents")
    section = Section("knowledge", phrase("Knowledge"), "", [Passage("", text)], len(text), block="system")
    return Contribution([section] if count else [], notes={"documents": count})


def drop_old_announcements() -> None:
    old = Announcement.objects.filter(made_at__lt=timezone.now() - _REMEMBERED)
    if old.exists():
        old.delete()


def _as_first_told(request: ContextRequest, reach: list[int], count: int) -> int:
    """A count that rose with each turn would cost the session its prompt cache each time."""
    told: int | None = request.notes.get("documents")
    if told == 0:  # it is told once there is something besides its own turns
        return max(count - Document.objects.filter(workspace__in=reach, session=request.session).count(), 0)
    return told if told and count else count
