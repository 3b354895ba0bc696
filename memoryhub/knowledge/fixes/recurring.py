"""Errors that came back or were fixed, for their page and the overview."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from memoryhub.knowledge.fixes import recalling, wording
from memoryhub.knowledge.fixes.calls import Call
from memoryhub.knowledge.fixes.models import Dismissal, Failure
from memoryhub.plugins import Recurring
from memoryhub.receipts.models import Delivery
from memoryhub.workspaces.models import Workspace

_IN_OVERVIEW = 5


@dataclass(frozen=True)
class KnownError:
    failure: Failure  # the latest that was fixed, or else the latest
    failed: Call
    fix: Sequence[Call]
    times: int
    last: datetime
    handed: int
    is_dismissed: bool

    @property
    def title(self) -> str:
        """The command stands in for an output that has expired."""
        return self.failed.error.line if self.failed.error else self.failed.command

    @property
    def as_lesson(self) -> str:
        *steps, worked = self.fix
        actions = [
            _("edit %(files)s") % {"files": wording.files_of(call)}
            if call.files
            else _("run %(command)s") % {"command": wording.code(call.command)}
            for call in (steps if worked.command == self.failed.command else self.fix)
        ]
        said = {"error": wording.code(self.title), "actions": _(", then ").join(actions)}
        return _("If a command fails with %(error)s, %(actions)s.") % said


def groups(failures: QuerySet[Failure]) -> QuerySet[Any]:
    """One row for each error of a workspace, the most frequent first."""
    dismissals = Dismissal.objects.filter(workspace=OuterRef("workspace"), signature=OuterRef("signature"))
    counted = failures.values("workspace", "signature").annotate(
        times=Count("pk"), fixes=Count("pk", filter=Q(fix__isnull=False)), last=Max("time")
    )
    listed = counted.filter(Q(times__gt=1) | Q(fixes__gt=0)).annotate(is_dismissed=Exists(dismissals))
    return listed.order_by("is_dismissed", "-times", "-last", "signature")


def described(group: dict[str, Any], since: datetime | None = None) -> KnownError:
    same = recalling.newest_first(Failure.objects.filter(workspace=group["workspace"], signature=group["signature"]))
    failure = same.filter(fix__isnull=False).first() or same[0]
    failed, *fix = recalling.calls_of(failure)
    handed = Delivery.objects.filter(workspace=failure.workspace, key=recalling.key_of(failure.signature))
    count = (handed.filter(at__gte=since) if since else handed).count()
    return KnownError(failure, failed, fix, group["times"], group["last"], count, group["is_dismissed"])


def in_overview(workspaces: Sequence[Workspace], since: datetime) -> tuple[int, list[Recurring]]:
    handed = Delivery.objects.filter(workspace__in=workspaces, key__startswith=recalling.key_of(""), at__gte=since)
    again = groups(Failure.objects.filter(workspace__in=workspaces)).filter(
        times__gt=1, last__gte=since, is_dismissed=False
    )
    return handed.count(), [
        Recurring(
            title=each.title,
            url=recalling.url_of(each.failure),
            workspace=each.failure.workspace,
            time=each.last,
            times=each.times,
            has_fix=bool(each.fix),
            handed=each.handed,
        )
        for each in (described(group, since) for group in again[:_IN_OVERVIEW])
    ]
