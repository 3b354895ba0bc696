"""Forgetting in what no plugin owns: the journal, proposals, and the records of jobs, calls and settings."""

from contextlib import nullcontext
from dataclasses import replace

from django.db import connection
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_noop

from memoryhub.config.models import Change
from memoryhub.jobs.models import Job
from memoryhub.journal.events import Kind
from memoryhub.journal.models import Event, Session, Tombstone, Turn, TurnNote, session_digest
from memoryhub.journal.placing import is_identity
from memoryhub.llm.agent import tasks
from memoryhub.llm.models import Call, Task
from memoryhub.receipts import forgetting as receipts
from memoryhub.review.models import Proposal
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.rows import Rows, ingest_held
from memoryhub.store.models import Source


def _page(session: int, turn: int | None = None) -> str:
    return reverse("dashboard:session", args=[session]) + ("" if turn is None else f"#turn-{turn}")


_EVENTS = Rows(
    Event,
    gettext_noop("journal events"),
    ["text"],
    workspace="session__workspace",
    session="session__key",
    url=lambda event: _page(event.session_id, event.turn),
)

# A session's rows go in this order, so each comes before those that it refers to.
ROWS = (
    *receipts.ROWS,
    Rows(Proposal, gettext_noop("proposals"), session="turns__session__key"),  # its plugin declares its text
    Rows(Source, gettext_noop("sources of files"), ("title", "text"), session="session"),
    Rows(TurnNote, gettext_noop("turn records"), ["text"], workspace="turn__workspace", session="turn__session__key"),
    _EVENTS,
    replace(_EVENTS, text=["name"], only=Q(kind=Kind.TOOL_CALL), session=""),  # other kinds' names are ours
    Rows(
        Turn,
        gettext_noop("turns"),
        ("user_messages", "answer", "tools.name", "tools.arguments"),
        session="session__key",
        url=lambda turn: _page(turn.session_id, turn.number),
    ),
    Rows(Session, gettext_noop("session titles"), ("title", "cwd"), url=lambda session: _page(session.pk)),
    Rows(Session, gettext_noop("sessions"), session="key"),
    Rows(Job, gettext_noop("jobs' messages"), ["stored_reason"]),
    Rows(Call, gettext_noop("model calls' errors"), ["stored_error"]),
    Rows(Task, gettext_noop("agents' replies"), ["reply"]),
    Rows(Change, gettext_noop("settings history"), ("before", "after")),
)


def erase(forgetting: Forgetting) -> list[Tombstone]:
    """Returns what keeps forgotten sessions out."""
    removed = [] if forgetting.dry_run else forgetting.sessions
    with ingest_held(forgetting) if removed else nullcontext():
        marks = Turn.objects.filter(session__in=removed).values_list("workspace", "mark")
        keys = [(each.workspace_id, each.key) for each in removed] + [pair for pair in marks if is_identity(pair[1])]
        receipts.forget_quotes(forgetting)
        for rows in ROWS:
            rows.erase(forgetting)
        return [
            Tombstone.objects.get_or_create(workspace_id=workspace, digest=session_digest(key))[0]
            for workspace, key in keys
        ]


def drop_replies_under_way(forgetting: Forgetting) -> None:
    """Their prompts were made before, so they may repeat what is being forgotten. llm.calls then asks anew."""
    forgetting.within(Call.objects.filter(outcome=Call.Outcome.RUNNING)).update(outcome=Call.Outcome.INTERRUPTED)
    tasks.drop(forgetting.within(Task.objects.all()))


def purge_free_space() -> bool:
    """Rewrite SQLite's file and empty its log, which keep old rows. False if a long read stood in the way."""
    if connection.in_atomic_block:
        return False
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchone()[0]
