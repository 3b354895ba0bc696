"""Files that could not be taken in whole, for those who may know of them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from memoryhub.accounts.callers import Caller
from memoryhub.knowledge.models import Document, Problem


def every() -> QuerySet[Any]:
    """`indexed` says that only a field is odd, and search has the text. Those come last."""
    indexed = Exists(Document.objects.filter(root=OuterRef("root"), path=OuterRef("path")))
    return Problem.objects.annotate(indexed=indexed).order_by("indexed", "root", "path")


def left_out() -> int:
    return every().filter(indexed=False).count()


def visible(caller: Caller, workspace_ids: Sequence[int]) -> QuerySet[Any]:
    """A file that fits no workspace shows to site admins."""
    theirs = Q(workspace__in=workspace_ids)
    return every().filter(theirs | Q(workspace=None) if caller.is_site_admin else theirs)
