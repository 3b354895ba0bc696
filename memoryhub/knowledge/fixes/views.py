from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from memoryhub.accounts.callers import caller_of
from memoryhub.config import store
from memoryhub.forms import Flag, Form
from memoryhub.knowledge.fixes import recurring
from memoryhub.knowledge.fixes.models import Dismissal, Failure
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.web.pages import chosen_workspace, chosen_workspaces, done, paged
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role

_PAGE_ERRORS = 20


class DismissForm(Form):
    undo = Flag()


@require_GET
def index(request: HttpRequest) -> HttpResponse:
    failures = Failure.objects.filter(workspace__in=chosen_workspaces(request))
    if only := request.GET.get("error", ""):
        failures = failures.filter(signature=only)
    page = paged(request, recurring.groups(failures), _PAGE_ERRORS)
    context = {
        "page": page,
        "errors": [recurring.described(group) for group in page],
        "only": only,
        "is_on": store.load(KnowledgeSettings, chosen_workspace(request)).recall.fixes,
        "editable": set(access.visible(caller_of(request), Role.REVIEWER).values_list("pk", flat=True)),
    }
    return render(request, "knowledge/fixes.html", context)


@require_POST
def dismiss(request: HttpRequest, id: int) -> HttpResponse:
    failure = access.get(caller_of(request), Failure.objects.all(), Role.REVIEWER, pk=id)
    error = {"workspace": failure.workspace, "signature": failure.signature}
    if DismissForm.read(request)["undo"]:
        Dismissal.objects.filter(**error).delete()
        return done(request, reverse("knowledge:fixes"), _("Restored."))
    Dismissal.objects.get_or_create(workspace=failure.workspace, signature=failure.signature)
    return done(request, reverse("knowledge:fixes"), _("Dismissed. Agents get no fix for this error."))
