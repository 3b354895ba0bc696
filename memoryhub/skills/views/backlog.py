"""The inbox's offer to have a model read the sessions that only the cues have read."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memoryhub.skills.learning import jobs
from memoryhub.web.pages import chosen_workspaces, done
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace


def estimate(request: HttpRequest) -> dict[str, int] | None:
    missed = _missed(request)
    return jobs.estimate_backlog(missed) if missed else None


@require_POST
def read(request: HttpRequest) -> HttpResponse:
    jobs.read_backlog(_missed(request))
    return done(request, reverse("review:inbox"), _("They are queued for the model."))


def _missed(request: HttpRequest) -> list[Workspace]:
    allowed = access.visible(caller_of(request), Role.REVIEWER)
    return jobs.missed_by_model(list(allowed.filter(pk__in=chosen_workspaces(request))))
