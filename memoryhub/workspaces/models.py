from copy import copy
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.accounts.models import Token
from memoryhub.errors import Unavailable
from memoryhub.files.paths import inside
from memoryhub.phrases import phrase


class Role(models.IntegerChoices):
    VIEWER = 1, _("Viewer")  # reads pages, context and search
    REVIEWER = 2, _("Reviewer")  # also ingests, writes through tools, and decides proposals
    ADMIN = 3, _("Admin")  # also changes settings and members, and forgets


class Workspace(models.Model):
    """A project."""

    slug = models.CharField(max_length=80, unique=True)
    name = models.CharField(max_length=200)
    qualifier = models.CharField(max_length=200, blank=True)  # tells it from a namesake: see naming.py
    cwd = models.TextField()  # the project's folder as an agent spelled it, perhaps on another machine
    folder = models.TextField(blank=True)  # set if linked: the folder on this machine that holds its files
    stays_hosted = models.BooleanField(default=False)  # an admin unlinked it
    recording = models.BooleanField(default=True)
    created_by = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    tokens = models.ManyToManyField(Token, related_name="workspaces")
    former_members = models.ManyToManyField(User, related_name="+")

    # Set for a request that named a folder.
    here: tuple[Path, ...] = ()  # the caller's checkout, and its submodules on the way, if they are on this machine
    is_settled = True  # false if the request has news of it that is not saved yet

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return f"{self.name} ({self.qualifier})" if self.qualifier else self.name

    @property
    def is_linked(self) -> bool:
        return bool(self.folder)

    @property
    def has_gone(self) -> bool:
        return self.is_linked and not self.root.is_dir()

    @property
    def root(self) -> Path:
        return Path(self.folder) if self.folder else hosted_root(self.slug)

    def at(self, folder: Path | str | None) -> "Workspace":
        """As it would be with its files in `folder`, or hosted."""
        other = copy(self)
        other.folder = str(folder or "")
        return other

    def path(self, *parts: str | Path) -> Path:
        """A path within the workspace. Refused if a link leads outside, or if the linked folder has gone."""
        if self.has_gone:
            raise Unavailable(
                phrase(
                    "The folder %(path)s has gone. Bring it back, or relink the workspace on the Workspaces page.",
                    path=self.folder,
                )
            )
        return inside(self.root, *parts)


def hosted_root(slug: str) -> Path:
    return settings.DATA_DIR / "workspaces" / slug


class Sign(models.TextChoices):
    FOLDER = "folder", _("Folder")
    REMOTE = "remote", _("Remote")
    COMMIT = "commit", _("First commit")
    ORIGIN = "origin", _("Cloned from")  # a folder of this machine
    CLONE = "clone"  # a repository's birthmark
    LEFT = "left"  # the folder that held its files, and had gone when another checkout took over
    GUESS = "guess"  # the project's name, while it is known only from worktrees that have gone


class Location(models.Model):
    """A sign by which a workspace is known."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="locations")
    kind = models.CharField(max_length=8, choices=Sign, default=Sign.FOLDER)
    key = models.CharField(max_length=64, db_index=True)  # see locations.py
    label = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_location_per_workspace")]


class Checkout(models.Model):
    """A folder in which someone works on a workspace."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="checkouts")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, db_index=True)
    path = models.TextField()
    is_local = models.BooleanField(default=False)  # a working tree on this machine that we may write to
    entered_at = models.DateTimeField(default=timezone.now)  # one path can hold several projects by turns

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user", "key"], name="one_checkout_per_folder")]


class FormerSlug(models.Model):
    """Files and agents' settings still name a workspace that was merged into another, or deleted."""

    slug = models.CharField(max_length=80, unique=True)
    workspace = models.ForeignKey(Workspace, null=True, on_delete=models.SET_NULL, related_name="former_slugs")


class Pause(models.Model):
    """A time in which nothing was recorded."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="pauses")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)


class Withheld(models.Model):
    """A turn that was said in a pause, or an event outside any turn. It is dropped however often it comes again."""

    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, db_index=True)  # of the session's key
    turn = models.IntegerField(null=True)
    seq = models.BigIntegerField(null=True)


class Membership(models.Model):
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership_per_user")]
