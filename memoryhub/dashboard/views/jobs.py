from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy, ngettext
from django.views.decorators.http import require_POST

from memoryhub import plugins
from memoryhub.dashboard.forms import RetryForm
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import KINDS
from memoryhub.jobs.models import Job, state_filters
from memoryhub.web.pages import chosen_workspaces, done, paged
from memoryhub.web.routes import caller_of

STATES = {
    "failed": (gettext_lazy("Failed"), "bad"),
    "waiting": (gettext_lazy("Waiting"), "warn"),
    "due": (gettext_lazy("Due"), "info"),
    "running": (gettext_lazy("Running"), "good"),
}


def index(request: HttpRequest) -> HttpResponse:
    jobs = queue.visible_jobs(caller_of(request), chosen_workspaces(request))
    state, counts = request.GET.get("state"), queue.summary(jobs)
    page = paged(request, queue.listed(jobs, state if state in STATES else None))
    retriable = queue.retriable_jobs(caller_of(request))
    context = {
        "retriable": set(retriable.filter(pk__in=[job.pk for job in page]).values_list("pk", flat=True)),
        "can_retry_failed": (retriable & jobs).filter(state_filters()["failed"]).exists(),
        "state": state,
        "tabs": [(name, title, counts[name]) for name, (title, _tone) in STATES.items()],
        "page": page,
        "rows": [(job, title_of(job), *STATES[job.state]) for job in page],
    }
    return render(request, "dashboard/jobs.html", context)


@require_POST
def retry(request: HttpRequest) -> HttpResponse:
    jobs = queue.retriable_jobs(caller_of(request))
    if ids := RetryForm.read(request)["job"]:
        jobs = jobs.filter(pk__in=ids)
    else:
        jobs &= queue.visible_jobs(caller_of(request), chosen_workspaces(request)).filter(state_filters()["failed"])
    count = queue.retry(jobs)
    message = ngettext("%(count)s job will run now.", "%(count)s jobs will run now.", count) % {"count": count}
    return done(request, reverse("dashboard:jobs"), message)


def title_of(job: Job) -> str:
    title = str(KINDS[job.kind].title) if job.kind in KINDS else job.kind
    return f"{title} · {plugins.named(job.payload['plugin']).title}" if "plugin" in job.payload else title
