"""Making two journals fit into one, before and after their rows are handed over."""

from django.db.models import CharField

from memoryhub import plugins
from memoryhub.ingest.jobs import follow
from memoryhub.jobs.models import Job
from memoryhub.journal import turns
from memoryhub.journal.models import Cursor, Ledger, Session, Turn
from memoryhub.operations.workspaces import rows
from memoryhub.workspaces.models import Workspace


def prepare(source: Workspace, target: Workspace) -> list[str]:
    """Returns the keys of the sessions of which both have pieces."""
    _align_revisions(source, target)
    Job.objects.filter(kind=follow.name, workspace=source).delete()
    shared = source.sessions.filter(key__in=target.sessions.values("key"))
    return [each.key for each in list(shared) if _reconcile(each, target.sessions.get(key=each.key))]


def finish(target: Workspace, pieced: list[str]) -> None:
    ledger = Ledger.objects.get(workspace=target)
    for session in (target.sessions.get(key=key) for key in pieced):
        may_spend = not session.turns.filter(may_spend=False).exists()
        turns.update({session: list(session.events.order_by("seq"))}, ledger, may_spend=may_spend)
        Session.objects.filter(pk=session.pk).update(turn_count=session.turns.count())


def _align_revisions(*both: Workspace) -> None:
    """Turns that every plugin has had keep their revisions. The others finish anew, past the cursors of both."""
    both = tuple(sorted(both, key=lambda each: each.pk))  # as ingest locks them
    ledgers = [Ledger.objects.select_for_update().get_or_create(workspace=each)[0] for each in both]
    names = [plugin.name for plugin in plugins.installed() if plugin.after_turns]
    reached = last = max(ledger.revision for ledger in ledgers)
    owed: list[Turn] = []
    for workspace in both:
        cursors = dict(Cursor.objects.filter(workspace=workspace).values_list("plugin", "revision"))
        done = min(cursors.get(name, 0) for name in names)
        owed += workspace.turns.filter(revision__gt=done).only("pk").order_by("revision")
        for name in names:
            Cursor.objects.update_or_create(workspace=workspace, plugin=name, defaults={"revision": reached})
    for turn in owed:
        turn.revision = last = last + 1
    Turn.objects.bulk_update(owed, ["revision"], batch_size=200)
    Ledger.objects.filter(workspace__in=both).update(revision=last)


def _reconcile(theirs: Session, ours: Session) -> bool:
    """One id is one session only if the two agree wherever they overlap. Returns whether they are pieces of one."""
    if (theirs.user_id, theirs.whole_turns) == (ours.user_id, ours.whole_turns):
        if not ours.whole_turns and _agree(theirs, ours):
            return True
        if ours.whole_turns and _within(theirs, ours):
            theirs.events.all().delete()
            return False
        if ours.whole_turns and _within(ours, theirs):
            ours.events.all().delete()
            rows.hand_over(ours, theirs)
            ours.delete()
            return False
    _rename(theirs, ours.workspace)
    return False


def _agree(theirs: Session, ours: Session) -> bool:
    fields = ("seq", "kind", "text")
    known = {seq: hash((kind, text)) for seq, kind, text in ours.events.values_list(*fields).iterator()}
    overlap = (row for row in theirs.events.values_list(*fields).iterator() if row[0] in known)
    return all(known[seq] == hash((kind, text)) for seq, kind, text in overlap)


def _within(part: Session, whole: Session) -> bool:
    fields = ("number", "user_messages", "answer")
    known = {row[0]: row for row in whole.turns.values_list(*fields)}
    return all(known.get(row[0]) == row for row in part.turns.values_list(*fields))


def _rename(session: Session, target: Workspace) -> None:
    source, key = session.workspace, session.key
    while source.sessions.filter(key=key).exists() or target.sessions.filter(key=key).exists():
        key = f"{key[: 199 - len(source.slug)]}~{source.slug}" if key == session.key else f"{session.pk}~{key}"[:200]
    for field in rows.references_to(Workspace):
        if any(each.name == "session" and isinstance(each, CharField) for each in field.model._meta.fields):
            field.model._base_manager.filter(**{field.name: source}, session=session.key).update(session=key)
    source.sessions.filter(parent=session.key).update(parent=key)
    Session.objects.filter(pk=session.pk).update(key=key)
