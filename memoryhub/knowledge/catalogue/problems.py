"""Files that could not be taken in, for those who may know of them."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from memoryhub.accounts.callers import Caller
from memoryhub.knowledge.models import Problem


def visible(caller: Caller, workspace_ids: Sequence[int]) -> QuerySet[Problem]:
    """A file that fits no workspace shows to site admins."""
    theirs = Q(workspace__in=workspace_ids)
    return Problem.objects.filter(theirs | Q(workspace=None) if caller.is_site_admin else theirs)
