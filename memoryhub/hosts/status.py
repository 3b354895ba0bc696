"""What the server can tell about its own health and about the agents that reach it."""

import time
from datetime import datetime

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext_noop

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.errors import Refusal
from memoryhub.hosts.jobs import roll_call
from memoryhub.jobs import queue
from memoryhub.jobs.models import Job
from memoryhub.journal.models import Session
from memoryhub.llm import providers, usage
from memoryhub.llm.calls import Route, find_route
from memoryhub.llm.models import Provider
from memoryhub.phrases import message_of, phrase
from memoryhub.plugins import Finding
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

ROLL_CALL_SECONDS = 5


def last_arrivals(caller: Caller) -> dict[str, datetime]:
    """When the caller last sent a turn, by host. An import connects nothing."""
    sessions = Session.objects.filter(live_at__isnull=False, user=caller.user, workspace__in=access.visible(caller))
    sessions = sessions.exclude(host="demo")
    return dict(sessions.values("host").annotate(last=Max("live_at")).values_list("host", "last"))


def server_findings(caller: Caller) -> list[Finding]:
    findings = [_worker(), _jobs(caller), *_roles(caller)]
    if caller.is_site_admin:  # these speak of every workspace
        findings += [*_clock(), *_routes()]
        findings += [finding for plugin in plugins.installed() if plugin.check for finding in plugin.check()]
    return findings


def _clock() -> list[Finding]:
    latest = Session.objects.aggregate(at=Max("received_at"))["at"]
    if not latest or latest < timezone.now() + queue.CLOCK_TOLERANCE:
        return []
    text = phrase(
        "Clock: it was put back. A turn arrived at %(time)s.", time=f"{timezone.localtime(latest):%Y-%m-%d %H:%M}"
    )
    return [Finding(False, text, phrase("Check the server's time. Work that waits for a quiet session may be late."))]


def _worker() -> Finding:
    queue.enqueue(roll_call)
    give_up = time.monotonic() + ROLL_CALL_SECONDS
    while Job.objects.filter(kind=roll_call.name).exists():
        if time.monotonic() > give_up:
            if queue.summary(Job.objects.all())["running"]:
                return Finding(True, phrase("Worker: busy."))
            fix = phrase("Restart `memoryhub serve`; with --web-only, run `memoryhub worker` and `memoryhub beat`.")
            return Finding(False, phrase("Worker: takes no jobs."), fix)
        time.sleep(0.05)
    return Finding(True, phrase("Worker: takes jobs."))


def _jobs(caller: Caller) -> Finding:
    failed = queue.listed(queue.visible_jobs(caller), "failed")
    if not (first := failed.first()):
        return Finding(True, phrase("Jobs: none has failed."))
    text = phrase("Jobs: %(count)s failed. The first: %(cause)s", count=failed.count(), cause=first.reason)
    return Finding(False, text, phrase("Mend the cause, then retry on the Jobs page."))


def _roles(caller: Caller) -> list[Finding]:
    only_read = access.visible(caller).exclude(pk__in=access.visible(caller, Role.REVIEWER))
    fix = phrase("Ask that workspace's admin for the role “Reviewer”.")
    text = gettext_noop("In %(workspace)s you are a viewer, so your conversations there are not recorded.")
    return [Finding(False, phrase(text, workspace=each), fix) for each in only_read]


def _routes() -> list[Finding]:
    """From what is stored: no model is called."""
    default = find_route()
    problems = {Route(call.provider, call.model): call.error for call in usage.failing_routes()}
    if default:
        try:
            providers.endpoint_of(Provider.objects.get(name=default.provider))
        except Provider.DoesNotExist:
            problems[default] = phrase("Its provider is not set up.")
        except Refusal as refusal:
            problems[default] = message_of(refusal)
    fix = phrase("Open the “Models and usage” page, where a provider can be set up and tested.")
    if problems:
        return [
            Finding(False, phrase("Model route %(route)s: %(cause)s", route=route, cause=cause), fix)
            for route, cause in problems.items()
        ]
    if default:
        return [Finding(True, phrase("Model route: %(route)s.", route=default))]
    return [Finding(True, phrase("Model route: no default is chosen."), fix)]
