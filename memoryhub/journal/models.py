import hashlib

from django.contrib.auth.models import User
from django.db import models

from memoryhub.journal.events import Outcome
from memoryhub.workspaces.models import Workspace


class Ledger(models.Model):
    """A workspace's counter of finished turns. Writers lock it, so revisions commit in order and no cursor skips."""

    workspace = models.OneToOneField(Workspace, primary_key=True, on_delete=models.CASCADE, related_name="+")
    revision = models.BigIntegerField(default=0)


class Session(models.Model):
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="sessions", db_index=False)
    key = models.CharField(max_length=200)  # the host's id for it
    host = models.CharField(max_length=40)
    cwd = models.TextField()
    user = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    parent = models.CharField(max_length=200, blank=True)
    is_subagent = models.BooleanField(default=False)
    whole_turns = models.BooleanField(default=False)
    next_seq = models.BigIntegerField(default=0)
    title = models.CharField(max_length=200, blank=True)
    turn_count = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField()  # by the events' own clock
    active_at = models.DateTimeField(db_index=True)
    received_at = models.DateTimeField()  # by ours
    live_at = models.DateTimeField(null=True)  # when an agent last sent some of it; an import does not count
    import_digest = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_session_per_key")]


class Event(models.Model):
    """A stored NewEvent: see events.py."""

    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="events", db_index=False)
    seq = models.BigIntegerField()
    kind = models.CharField(max_length=12)
    turn = models.IntegerField(null=True)
    step = models.IntegerField(null=True)
    time = models.DateTimeField()
    text = models.TextField(blank=True)
    name = models.CharField(max_length=200, blank=True)
    call_id = models.CharField(max_length=200, blank=True)
    ok = models.BooleanField(null=True)
    size = models.BigIntegerField()
    meta = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "seq"], name="one_event_per_seq")]
        indexes = [models.Index(fields=["session", "turn"], name="events_of_a_turn")]


class Turn(models.Model):
    """One request and its answer, assembled from events."""

    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="turns", db_index=False)
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="turns", db_index=False)
    number = models.IntegerField()
    user_messages = models.JSONField(default=list)  # only what a person typed
    answer = models.TextField(blank=True)
    # Each {"seq", "name", "arguments" (text, cut to 4000 characters), "ok" (None if unknown), "result_seq"}
    tools = models.JSONField(default=list)
    outcome = models.CharField(max_length=12, default=Outcome.OPEN)
    time = models.DateTimeField(db_index=True)
    revision = models.BigIntegerField(null=True)  # from the Ledger, when finished; a new one if late events change it
    may_spend = models.BooleanField(default=True)  # false if whoever imported it declined model calls
    mark = models.CharField(max_length=64, blank=True)  # see placing.py

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "number"], name="one_turn_per_number")]
        indexes = [
            models.Index(fields=["workspace", "revision"], name="turns_in_finishing_order"),
            models.Index(fields=["workspace", "mark"], name="turns_by_mark"),
        ]

    @property
    def question(self) -> str:
        return "\n\n".join(self.user_messages)


class TurnNote(models.Model):
    """What a model wrote down after a turn: what the user required and taught, and the reusable methods."""

    turn = models.OneToOneField(Turn, on_delete=models.CASCADE, related_name="note")
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)


class Cursor(models.Model):
    """The last revision that a plugin has dealt with."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+")
    plugin = models.CharField(max_length=40)
    revision = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "plugin"], name="one_cursor_per_plugin")]


class Tombstone(models.Model):
    """A forgotten session, which ingest drops from then on."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64)  # of the session's key, or of the mark of a turn that a fork may hold

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "digest"], name="one_tombstone_per_session")]


def session_digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
