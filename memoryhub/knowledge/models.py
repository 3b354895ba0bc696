import secrets

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from memoryhub.journal.models import Turn
from memoryhub.knowledge.catalogue.documents import Kind
from memoryhub.knowledge.fixes.models import Dismissal as Dismissal
from memoryhub.knowledge.fixes.models import Failure as Failure
from memoryhub.phrases import thaw
from memoryhub.workspaces.models import Workspace

KIND_TITLES = {Kind.RAW: _("Captured"), Kind.NOTE: _("Note"), Kind.DISTILLED: _("Distilled")}


def new_epoch() -> str:
    return secrets.token_hex(8)


class Catalogue(models.Model):
    """A workspace's documents as a whole. Writers lock it, so revisions commit in order and no index skips one."""

    workspace = models.OneToOneField(Workspace, primary_key=True, on_delete=models.CASCADE, related_name="+")
    epoch = models.CharField(max_length=16, default=new_epoch)
    revision = models.BigIntegerField(default=0)
    count = models.IntegerField(default=0)
    has_successors = models.BooleanField(default=False)  # until a document supersedes one, searches need not ask
    embedder = models.TextField(blank=True)  # the model that made its embeddings
    embedded_revision = models.BigIntegerField(default=0)


class Document(models.Model):
    """What a file said when it was last read, redacted."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    revision = models.BigIntegerField()
    root = models.TextField(blank=True)  # Root.key
    path = models.TextField()  # below the root, with forward slashes
    stamp = models.BigIntegerField()
    slug = models.CharField(max_length=220)  # the id that agents see
    kind = models.CharField(max_length=10)
    title = models.TextField()
    session = models.CharField(max_length=200, blank=True)
    turn = models.IntegerField(null=True)
    created = models.DateTimeField()
    supersedes = models.CharField(max_length=220, blank=True)
    tags = models.JSONField(default=list)
    tools = models.JSONField(default=list)
    labels = models.TextField()  # what filters match, each on a line of its own
    text = models.TextField(blank=True)
    question_start = models.IntegerField(default=0)  # within `text`
    question_end = models.IntegerField(default=0)
    calls = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slug", "workspace"], name="one_document_per_id"),
            models.UniqueConstraint(fields=["root", "path"], name="one_document_per_file"),
        ]
        indexes = [
            models.Index(fields=["workspace", "revision"], name="documents_by_change"),
            models.Index(fields=["workspace", "created"], name="documents_by_age"),
            models.Index(fields=["session", "turn", "workspace"], name="documents_of_a_turn"),
            models.Index(fields=["supersedes", "workspace"], name="documents_that_supersede"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("knowledge:document", args=[self.pk])

    @property
    def question(self) -> str:
        return self.text[self.question_start : self.question_end]

    @property
    def answer(self) -> str:
        """All of its text but the title and the question."""
        rest = self.text[: self.question_start] + self.text[self.question_end :]
        return rest.removeprefix(f"{self.title}\n").strip()

    @property
    def kind_title(self) -> str:
        return str(KIND_TITLES[Kind(self.kind)])


class Embedding(models.Model):
    document = models.OneToOneField(Document, primary_key=True, on_delete=models.CASCADE, related_name="+")
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    revision = models.BigIntegerField()  # the document's
    vector = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["workspace", "revision"], name="embeddings_by_change")]


class Problem(models.Model):
    """A file or folder that could not be taken in, or was but for an odd field. Either is left alone."""

    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.CASCADE, related_name="+")
    root = models.TextField(blank=True)
    path = models.TextField(blank=True)
    stamp = models.BigIntegerField()
    stored_cause = models.JSONField()
    former_document = models.BigIntegerField(null=True)  # the key that its row had, and gets back so that links hold

    class Meta:
        ordering = ["root", "path"]

    @property
    def cause(self) -> str:
        return thaw(self.stored_cause)


class Capture(models.Model):
    """What became of a turn, and why."""

    class Verdict(models.TextChoices):
        KEPT = "kept", _("Kept")
        UNANSWERED = "unanswered", _("Not kept: the turn has no answer")
        ROUTINE = "routine", _("Not kept: too little to learn from")
        OFF = "off", _("Not kept: capture was off")
        EDITED = "edited", _("Kept, but the turn has changed since its file was edited or removed")

    turn = models.OneToOneField(Turn, primary_key=True, on_delete=models.CASCADE, related_name="+")
    verdict = models.CharField(max_length=10, choices=Verdict)
    score = models.FloatField()
    min_score = models.FloatField()
    parts = models.JSONField()
    source = models.CharField(max_length=64, blank=True)  # the digest of the turn as it was kept
    written = models.CharField(max_length=64, blank=True)  # the file's revision as we left it


class Announcement(models.Model):
    """The count that a session was told, so that its prompt stays the same."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+", db_index=False)
    session_digest = models.CharField(max_length=64)
    count = models.IntegerField()
    made_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "session_digest"], name="one_count_per_session")]
