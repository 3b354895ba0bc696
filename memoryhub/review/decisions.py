"""Approving, rejecting and taking back. Pages, the API and plugins all come through here."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import F, QuerySet, Sum
from django.db.models.functions import Greatest
from django.dispatch import Signal
from django.utils import timezone

from memoryhub import limits, plugins
from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Conflict, Invalid, TooLarge
from memoryhub.files import storage
from memoryhub.phrases import phrase
from memoryhub.review.models import Proposal, State

decided = Signal()  # with `proposal`, still locked, once it is approved, rejected or pending again


def in_order(proposals: QuerySet[Proposal]) -> QuerySet[Proposal]:
    """Pending ones first, the best supported on top; then the latest decisions."""
    return proposals.order_by(F("decided_at").desc(nulls_first=True), "-support", "-pk")


def waiting(proposals: QuerySet[Proposal]) -> int:
    """How many things among these the inbox asks someone to decide."""
    return proposals.filter(state=State.PENDING).aggregate(count=Sum(Greatest("parts", 1)))["count"] or 0


def version_of(proposal: Proposal) -> str:
    return storage.revision_of(proposal.content.encode())[:16]


def holding(workspace_id: int, plugin: str) -> AbstractContextManager[None]:
    """Hold a plugin's proposals in a workspace against every other process."""
    return storage.locked(settings.DATA_DIR / "proposals" / f"{workspace_id}-{plugin}")


@contextmanager
def locked(proposal: Proposal) -> Iterator[None]:
    """Hold the proposal, and reload it."""
    with holding(proposal.workspace_id, proposal.plugin):
        try:
            proposal.refresh_from_db()
        except Proposal.DoesNotExist:
            raise Conflict(
                phrase("%(name)s changed meanwhile. Look at it again, then retry.", name=proposal.name)
            ) from None
        yield


def approve(proposal: Proposal, user: User | None, *, content: str | None = None, version: str = "") -> None:
    """Apply it, with `content` in place of its text if given. `version` is that of the text the reviewer saw."""
    with locked(proposal):
        if proposal.state == State.APPROVED and content is None:
            return
        _require_pending(proposal, version)
        if content is not None:
            proposal.unedited = proposal.content
            _edit(proposal, content)
        handler_of(proposal).apply(proposal, user)
        _decide(proposal, State.APPROVED, user)


def reject(proposal: Proposal, user: User, reason: str = "", *, version: str = "") -> None:
    with locked(proposal):
        _require_pending(proposal, version)
        proposal.reason = redactor_for(proposal.workspace)(reason.strip())[:2000]
        _decide(proposal, State.REJECTED, user)


def undo(proposal: Proposal, user: User) -> None:
    """Take a decision back, and put the proposal in the inbox again."""
    with locked(proposal):
        if proposal.state == State.PENDING:
            raise Conflict(phrase("“%(name)s” has not been decided, so there is nothing to undo.", name=proposal.name))
        if proposal.state == State.APPROVED:
            handler_of(proposal).undo(proposal, user)
        if proposal.unedited:
            _edit(proposal, proposal.unedited)
        proposal.reason = proposal.unedited = ""
        _decide(proposal, State.PENDING, None)


def handler_of(proposal: Proposal) -> plugins.Review:
    handler = plugins.named(proposal.plugin).review
    assert handler, f"{proposal.plugin} proposes changes but declares no review"
    return handler


def _require_pending(proposal: Proposal, version: str) -> None:
    if proposal.state != State.PENDING:
        raise Conflict(phrase("“%(name)s” has been decided already. Undo that first.", name=proposal.name))
    if version and version != version_of(proposal):
        raise Conflict(phrase("“%(name)s” has grown since you opened it. Read it again.", name=proposal.name))


def _edit(proposal: Proposal, content: str) -> None:
    if not content.strip():
        raise Invalid(phrase("content is empty. To drop the proposal, reject it."))
    if len(content) > limits.MESSAGE_CHARS:
        raise TooLarge(phrase("This is too long: the limit is %(limit)s.", limit=limits.MESSAGE_CHARS))
    proposal.content = redactor_for(proposal.workspace)(content.replace("\r\n", "\n"))
    if edited := handler_of(proposal).edited:
        edited(proposal)


def _decide(proposal: Proposal, state: State, user: User | None) -> None:
    proposal.state, proposal.decided_by, proposal.decided_at = state, user, None
    if state != State.PENDING:
        proposal.decided_at = timezone.now()
    proposal.save()
    decided.send(Proposal, proposal=proposal)
