"""Errors that came back or were fixed, for their page and the overview."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from memoryhub.knowledge.fixes import recalling, wording
from memoryhub.knowledge.fixes.calls import Call
from memoryhub.knowledge.fixes.models import Dismissal, Failure
from memoryhub.plugins import Recurrences, Recurring
from memoryhub.receipts.models import Delivery
from memoryhub.workspaces.models import Workspace

_IN_OVERVIEW = 15
_PLAIN_CHARS = 100
_PARTICULARS = re.compile(r"^cd (?:\"[^\"]*\"|(?:\\ |\S)+) *(?:&&|;) *| 2>&1| \| (?:tail|head)\b[^|&;]*$")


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
        line = self.failed.error.line if self.failed.error else self.failed.command
        return re.sub(rf"(?<![\w.]){re.escape(self.failed.cwd)}[/\\]", "", line) if self.failed.cwd else line

    @property
    def actions(self) -> str:
        if not self.fix:
            return ""
        *steps, worked = self.fix
        actions = [
            _("edit %(files)s") % {"files": wording.files_of(call)}
            if call.files
            else _("run %(command)s") % {"command": wording.code(_essence(call, self.failed))}
            for call in (steps if worked.command == self.failed.command else self.fix)
        ]
        return _(", then ").join(actions)

    @property
    def as_lesson(self) -> str:
        """Without a fix, it is left for a person to finish."""
        said = {"error": wording.code(self.title), "actions": self.actions}
        text = _("If a command fails with %(error)s, %(actions)s.") % said
        return text if self.fix else text[:-1]


def _essence(call: Call, failed: Call) -> str:
    """Without the folder and the plumbing of that day, unless they are what made the difference."""
    command = _PARTICULARS.sub("", call.command)
    return call.command if command == _PARTICULARS.sub("", failed.command) else command


def groups(failures: QuerySet[Failure]) -> QuerySet[Any]:
    """One row for each error of a workspace, the most frequent first."""
    dismissals = Dismissal.objects.filter(workspace=OuterRef("workspace"), signature=OuterRef("signature"))
    counted = failures.values("workspace", "signature").annotate(
        times=Count("pk"), fixes=Count("pk", filter=Q(fix__isnull=False)), last=Max("time")
    )
    listed = counted.filter(Q(times__gt=1) | Q(fixes__gt=0)).annotate(is_dismissed=Exists(dismissals))
    return listed.order_by("is_dismissed", "-times", "-last", "signature")


def described(group: dict[str, Any]) -> KnownError:
    same = recalling.newest_first(Failure.objects.filter(workspace=group["workspace"], signature=group["signature"]))
    failure = same.filter(fix__isnull=False).first() or same[0]
    failed, *fix = recalling.calls_of(failure)
    handed = Delivery.objects.filter(workspace=failure.workspace, key=recalling.key_of(failure.signature))
    return KnownError(failure, failed, fix, group["times"], group["last"], handed.count(), group["is_dismissed"])


def in_overview(workspaces: Sequence[Workspace], since: datetime) -> Recurrences:
    handed = Delivery.objects.filter(workspace__in=workspaces, key__startswith=recalling.key_of(""), at__gte=since)
    again = groups(Failure.objects.filter(workspace__in=workspaces)).annotate(turns=Count("turn", distinct=True))
    # Within one turn, an error that comes back is only an agent at work on it.
    again = again.filter(turns__gt=1, is_dismissed=False).order_by("-turns", "-times", "-last", "signature")
    listed = [
        Recurring(
            title=each.title,
            url=recalling.url_of(each.failure),
            workspace=each.failure.workspace,
            time=each.last,
            times=group["turns"],
            text=each.actions,
            lesson=each.as_lesson,
            is_plain=0 < len(each.actions) <= _PLAIN_CHARS and not any(call.files for call in each.fix),
        )
        for group in again[:_IN_OVERVIEW]
        for each in [described(group)]
    ]
    return Recurrences(listed, again.count(), handed.count())
