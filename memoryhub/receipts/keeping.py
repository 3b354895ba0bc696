"""A receipt is written after its call is answered. Until then it waits here, where the readers below find it."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import OperationalError
from django.db.models import Max

from memoryhub import afterwards
from memoryhub.accounts.callers import Caller
from memoryhub.config.redaction import Filter, redactor_for
from memoryhub.database import write_transaction
from memoryhub.errors import Refusal
from memoryhub.journal.events import Kind
from memoryhub.journal.models import Event, Tombstone, session_digest
from memoryhub.receipts.models import Delivery, Receipt
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Workspace

COMPACTED = "compacted"  # a note
_MOST_WAITING = 2000  # while the database takes no writes. Past that, the oldest are lost


@dataclass(frozen=True)
class Unwritten:
    receipt: Receipt
    counted: Sequence[str]  # keys of passages
    redact: Filter  # as it was when the call was answered
    workspace: Callable[[], Workspace]  # makes it, if the folder was new

    @property
    def sessions(self) -> list[str]:
        return [self.receipt.session, *self.receipt.quoted]


@dataclass(frozen=True)
class History:
    sent: frozenset[str] = frozenset()
    compacted_at: datetime | None = None
    notes: dict[str, Any] = field(default_factory=dict)


_unwritten: dict[int, Unwritten] = {}
_lock = threading.Lock()
_last_id = 0


def keep(new: Unwritten) -> int:
    global _last_id
    if not new.receipt.workspace.recording:
        _drop_what_was_said(new.receipt)
    with _lock:
        new.receipt.pk = _last_id = max(_last_id + 1, time.time_ns() // 1000)
        _unwritten[_last_id] = new
        if len(_unwritten) > _MOST_WAITING:
            del _unwritten[next(iter(_unwritten))]
    afterwards.do(__name__, _write)
    return new.receipt.pk


def get(caller: Caller, pk: int) -> Receipt:
    waiting = _unwritten.get(pk)
    if waiting and (receipt := waiting.receipt).user_id == caller.user.pk:
        is_new = not receipt.workspace_id and not caller.is_scoped
        if is_new or access.visible(caller).filter(pk=receipt.workspace_id).exists():
            return receipt
    return access.get(caller, Receipt.objects.filter(user=caller.user), pk=pk)


def history(user: User, workspace: Workspace, session: str) -> History:
    """What the session has been delivered since its host last compacted its context."""
    if not session:
        return History()
    # Those that wait are read first: one that is written meanwhile is then seen twice, rather than never.
    waiting = [
        (each.created_at, each.sent, each.notes)
        for each in (entry.receipt for entry in _waiting())
        if (each.user_id, each.session) == (user.pk, session) and each.workspace_id in (0, workspace.pk)
    ]
    written = Receipt.objects.filter(workspace=workspace, session=session, user=user).order_by("pk")
    calls = [*written.values_list("created_at", "sent", "notes"), *waiting]
    events = Event.objects.filter(session__workspace=workspace, session__key=session)
    compactions = events.filter(kind__in=[Kind.REPLACEMENT, Kind.INJECTED], name__icontains="compact")
    times = [compactions.aggregate(at=Max("time"))["at"], *(at for at, _, notes in calls if COMPACTED in notes)]
    since = max(filter(None, times), default=None)
    sent = frozenset(key for at, keys, _ in calls if since is None or at >= since for key in keys)
    return History(sent, since, {name: value for _, _, notes in calls for name, value in notes.items()})


def _drop_what_was_said(receipt: Receipt) -> None:
    """What was delivered stays. The report's other lists give the prompt's words as evidence."""
    receipt.prompt = receipt.command = ""
    receipt.report = {
        key: [] if isinstance(value, list) and key not in ("layers", "problems") else value
        for key, value in receipt.report.items()
    }


def _waiting() -> list[Unwritten]:
    with _lock:
        return list(_unwritten.values())


def _write() -> None:
    batch = _waiting()
    try:
        _store(batch)
    except OperationalError:
        batch = []  # it is tried again. After any other error it is dropped, or it would hold up all that follow
        raise
    finally:
        with _lock:
            for each in batch:
                _unwritten.pop(each.receipt.pk, None)


def _store(batch: list[Unwritten]) -> None:
    placed = []
    for each in batch:
        with suppress(Refusal):
            each.receipt.workspace = each.workspace()
            placed.append(each)
    with write_transaction():
        kept = _not_forgotten(placed)
        Receipt.objects.bulk_create([each.receipt for each in kept], ignore_conflicts=True)
        Delivery.objects.bulk_create(
            Delivery(workspace=receipt.workspace, session=receipt.session, key=key, at=receipt.created_at)
            for receipt, counted in ((each.receipt, each.counted) for each in kept)
            for key in counted
        )


def _not_forgotten(batch: list[Unwritten]) -> list[Unwritten]:
    """Forgetting, in any process, cannot reach a receipt that waits. So one that it overtook is dropped."""
    remaining = Workspace.objects.filter(pk__in={each.receipt.workspace_id for each in batch})
    filters = {workspace.pk: redactor_for(workspace) for workspace in remaining}
    digests = {key: session_digest(key) for each in batch for key in each.sessions}
    gone = set(Tombstone.objects.filter(digest__in=digests.values()).values_list("workspace", "digest"))
    return [
        each
        for each in batch
        if each.redact == filters.get(each.receipt.workspace_id)
        if gone.isdisjoint((each.receipt.workspace_id, digests[key]) for key in each.sessions)
    ]
