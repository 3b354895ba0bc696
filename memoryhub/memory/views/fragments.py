"""What memory adds to the site-wide search, the overview, a session's page and `memoryhub doctor`."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from django.db.models import Max
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from memoryhub.accounts.callers import Caller
from memoryhub.errors import Refusal
from memoryhub.journal.models import Session, Turn
from memoryhub.memory import status
from memoryhub.memory.folder import COLD
from memoryhub.memory.models import Trace
from memoryhub.memory.recall import searching
from memoryhub.memory.templatetags.memory import entry_title
from memoryhub.memory.views.common import address
from memoryhub.phrases import phrase
from memoryhub.plugins import Finding, Item
from memoryhub.review.models import Action, Proposal, State
from memoryhub.text.cleaning import one_line
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace

_FEW = 8


def search(caller: Caller, workspaces: Sequence[Workspace], query: str) -> list[Item]:
    ranked = []
    for workspace in workspaces:
        with suppress(Refusal):  # a folder that has gone has nothing to find, and its own pages say so
            ranked += [
                (rank, _item(workspace, hit)) for rank, hit in enumerate(searching.search(workspace, query).hits)
            ]
        if sum(rank == 0 for rank, _found in ranked) == _FEW:  # no further hit could be shown
            break
    return [item for _rank, item in sorted(ranked, key=lambda pair: pair[0])[:_FEW]]


def learned(workspaces: Sequence[Workspace], since: datetime) -> tuple[int, list[Item]]:
    traces = Trace.objects.filter(
        workspace__in=workspaces, kind=Trace.Kind.ENTRY, created_at__gte=since, proposed=False
    )
    found = traces.values_list("workspace", "title", "text").annotate(at=Max("created_at")).order_by("-at")
    by_pk = {workspace.pk: workspace for workspace in workspaces}
    items = [
        Item(title, address("files", by_pk[pk], q=title), by_pk[pk], one_line(text, 200), at)
        for pk, title, text, at in found[:_FEW]
    ]
    return found.count(), items


def session_panel(request: HttpRequest, session: Session) -> str:
    kinds = [Trace.Kind.SUMMARY, Trace.Kind.ENTRY, Trace.Kind.PIN]
    traces = Trace.objects.filter(workspace=session.workspace, session=session.key, kind__in=kinds)[:20]
    return render_to_string("memory/session.html", {"traces": traces}) if traces else ""


def turn_notes(request: HttpRequest, session: Session, turns: Sequence[Turn]) -> dict[int, str]:
    digests = Trace.objects.filter(turn__in=turns, kind=Trace.Kind.DIGEST).values_list("turn__number", "day")
    return {
        number: render_to_string(
            "memory/turn.html", {"day": day, "url": address("file", session.workspace, name=f"{day}.md")}
        )
        for number, day in digests
    }


def proposal_details(request: HttpRequest, proposal: Proposal) -> str:
    is_open = (proposal.state, proposal.action) == (State.PENDING, Action.CORRECT)
    may_decide = is_open and access.allows(caller_of(request), proposal.workspace, Role.REVIEWER)
    return render_to_string("memory/keep_both.html", {"proposal": proposal}) if may_decide else ""


def check() -> list[Finding]:
    findings = []
    for workspace in Workspace.objects.all():
        try:
            now = status.Status(workspace)
            problems = now.problems + [job.reason for job in now.failed if job.reason not in now.problems]
        except Refusal as refusal:
            problems = [str(refusal)]
        findings += [Finding(False, f"{workspace.slug}: {problem}") for problem in problems]
    return findings or [Finding(True, phrase("The memory files can be read, and no pipeline is failing."))]


def _item(workspace: Workspace, hit: searching.Hit) -> Item:
    entry, snippet = hit.entry, one_line(hit.snippet)
    if hit.source == "memory":
        return Item(entry_title(entry.title), address("entry", workspace, entry.key), workspace, snippet)
    name = COLD if hit.source == "cold" else f"{entry.metadata.day}.md"
    title = entry.title or _("Log of %(day)s") % {"day": entry.metadata.day}
    return Item(title, address("file", workspace, name=name), workspace, snippet)
