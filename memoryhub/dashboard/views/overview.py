from datetime import date, datetime, time, timedelta
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.db.models.fields.json import KT
from django.db.models.functions import Length, TruncDate
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryhub import plugins
from memoryhub.dashboard.views.jobs import title_of
from memoryhub.hosts.views import setup_command
from memoryhub.jobs import queue
from memoryhub.journal.models import Session, Turn
from memoryhub.llm import usage
from memoryhub.llm.calls import find_route
from memoryhub.llm.chart import usage_chart
from memoryhub.offers import Moment
from memoryhub.receipts.models import Receipt
from memoryhub.review import decisions
from memoryhub.review.models import Proposal, State
from memoryhub.web.charts import day_chart
from memoryhub.web.pages import chosen_workspace, chosen_workspaces
from memoryhub.web.routes import caller_of
from memoryhub.workspaces.models import Workspace

CHART_DAYS = 14
_LISTED = 5


def index(request: HttpRequest) -> HttpResponse:
    caller, workspaces = caller_of(request), chosen_workspaces(request)
    proposals = Proposal.objects.shown_to(caller.user).select_related("workspace")
    pending = proposals.filter(workspace__in=workspaces, state=State.PENDING)
    # One that waits, as for a model to be chosen or an agent to answer, is no fault.
    stuck = queue.listed(queue.visible_jobs(caller, workspaces)).filter(failed=True)
    whole_site = caller.is_site_admin and chosen_workspace(request) is None
    spending = usage.by_day(None if whole_site else workspaces, CHART_DAYS)
    learned = _learned(list(workspaces))
    context = (
        _leading(request, list(workspaces))
        | {
            "setup_command": setup_command(request),
            "has_sessions": Session.objects.filter(workspace__in=workspaces).exists(),
            "has_route": find_route("", "") is not None,
            "pending_count": decisions.waiting(pending),
            "pending": decisions.in_order(pending.filter(parts=0))[:_LISTED],  # the rest are listed lesson by lesson
            "learned": learned,
            "learned_count": sum(count for _package, _title, count, _items in learned),
            "tokens_today": spending[-1].tokens,
            "budget": usage.budget(),
            "stuck_count": stuck.count(),
            "stuck": [(title_of(job), job) for job in stuck[:_LISTED]],
            "activity": _activity(workspaces),
            "spending": usage_chart(spending),
        }
    )
    return render(request, "dashboard/overview.html", context)


def _leading(request: HttpRequest, workspaces: list[Workspace]) -> dict[str, Any]:
    since = timezone.now() - timedelta(days=CHART_DAYS)
    recurring = [plugin.recurring(workspaces, since) for plugin in plugins.installed() if plugin.recurring]
    errors = [error for each in recurring for error in each.errors]
    leads = [plugin.lead(request, workspaces, since, errors) for plugin in plugins.installed() if plugin.lead]
    figures = [
        *(figure for lead in leads for figure in lead.figures),
        (_("Fixes handed over"), sum(each.handed for each in recurring)),
        (_("Characters sent to agents"), _characters(workspaces, since)),
    ]
    is_unused = not (
        any(count for _label, count in figures) or Receipt.objects.filter(workspace__in=workspaces).exists()
    )
    if is_unused:
        sessions = Session.objects.filter(workspace__in=workspaces, is_subagent=False).count()
        figures = [(_("Sessions"), sessions), *(figure for lead in leads for figure in lead.found)]
        figures.append((_("Errors hit more than once"), sum(each.count for each in recurring)))
    return {"leads": leads, "figures": figures, "days": CHART_DAYS, "is_unused": is_unused}


def _characters(workspaces: list[Workspace], since: datetime) -> int:
    """A session's system block counts once, however often its host asks for it."""
    receipts = Receipt.objects.filter(workspace__in=workspaces, created_at__gte=since, delivered=True)
    sizes = receipts.annotate(system=Length(KT("report__system")), recall=Length(KT("report__recall")))
    alone = Q(session="") | Q(event=Moment.SUBAGENT)
    each_time = sizes.aggregate(recalled=Sum("recall", default=0), blocks=Sum("system", filter=alone, default=0))
    once = sizes.exclude(alone).values("workspace", "session").annotate(block=Max("system", default=0))
    return sum(each_time.values()) + sum(row["block"] for row in once)


def _learned(workspaces: list[Workspace]) -> list[tuple[str, Any, int, list[plugins.Item]]]:
    since = timezone.now() - timedelta(days=7)
    return [
        (package, plugin.title, *plugin.learned(workspaces, since))
        for package, plugin in plugins.by_package().items()
        if plugin.learned
    ]


def _activity(workspaces: QuerySet[Workspace]) -> dict[str, Any]:
    first = timezone.localdate() - timedelta(days=CHART_DAYS - 1)
    days: dict[date, dict[str, int]] = {first + timedelta(days=offset): {} for offset in range(CHART_DAYS)}
    turns = Turn.objects.filter(
        workspace__in=workspaces, time__gte=timezone.make_aware(datetime.combine(first, time()))
    )
    for day, host, count in turns.values_list(TruncDate("time"), "session__host").annotate(Count("pk")):
        if day in days:
            days[day][host] = count
    return day_chart(days, {host: host for host in sorted({host for counts in days.values() for host in counts})})


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"ok": True})
