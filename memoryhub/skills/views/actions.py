from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memoryhub.review.models import Proposal
from memoryhub.skills import forms
from memoryhub.skills.document import SKILL_CHARS
from memoryhub.skills.lessons import proposals
from memoryhub.skills.library import changes
from memoryhub.skills.library.browsing import locate
from memoryhub.skills.library.shelves import Scope, Shelf, Skill, shelf_of
from memoryhub.skills.merging import propose_merge
from memoryhub.skills.schema import DistillSettings
from memoryhub.skills.views.skill import common
from memoryhub.web.pages import done
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role


def edit(request: HttpRequest, **address: Any) -> HttpResponse:
    skill = _to_change(request, address)
    if request.method != "POST":
        changes.require_editable(skill)
        return render(request, "skills/edit.html", common(request, skill))
    data = forms.EditForm.read(request)
    changes.edit(skill, data["content"], data["revision"], caller_of(request).user)
    return done(request, skill.url, _("Saved."))


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    return render(request, "skills/preview.html", {"content": forms.EditForm.read(request)["content"][:SKILL_CHARS]})


@require_POST
def restore(request: HttpRequest, **address: Any) -> HttpResponse:
    skill = _to_change(request, address)
    history = changes.versions_of(skill.shelf, skill.name)
    version = access.get(caller_of(request), history, pk=forms.RestoreForm.read(request)["version"])
    changes.restore(skill, version, caller_of(request).user)
    return done(request, skill.url, _("Restored. The text that it replaced is kept as a version."))


@require_POST
def archive(request: HttpRequest, **address: Any) -> HttpResponse:
    skill = _to_change(request, address)
    entry = changes.archive(skill)
    return done(request, skill.shelf.other_side.url_of(entry), _("Archived. Agents no longer see it."))


@require_POST
def bring_back(request: HttpRequest, **address: Any) -> HttpResponse:
    skill = _to_change(request, address)
    changes.bring_back(skill)
    return done(request, skill.shelf.other_side.url_of(skill.name), _("It is back in the library."))


@require_POST
def set_owned(request: HttpRequest, **address: Any) -> HttpResponse:
    skill, owned = _to_change(request, address), forms.OwnershipForm.read(request)["owned"] == "yes"
    changes.set_owned(skill, owned, caller_of(request).user)
    message = _("Distillation may now propose changes to it.") if owned else _("Distillation will leave it alone.")
    return done(request, skill.url, message)


@require_POST
def copy(request: HttpRequest, **address: Any) -> HttpResponse:
    destination = access.by_slug(caller_of(request), forms.CopyForm.read(request)["to"], Role.REVIEWER)
    return _copied(request, locate(caller_of(request), **address), shelf_of(destination))


@require_POST
def promote(request: HttpRequest, **address: Any) -> HttpResponse:
    access.require_site_admin(caller_of(request))
    skill = locate(caller_of(request), **address)
    return _copied(request, skill, shelf_of(skill.shelf.workspace, Scope.USER))


@require_POST
def merge(request: HttpRequest, **address: Any) -> HttpResponse:
    keeper, other = _to_change(request, address), forms.MergeForm.read(request)["other"]
    proposal = propose_merge(keeper, _to_change(request, address | {"entry": other}))
    return done(request, _in_inbox(proposal), _("The merge is proposed. Nothing changes until you approve it."))


@require_POST
def renew(request: HttpRequest, id: int) -> HttpResponse:
    ours = Proposal.objects.filter(plugin=DistillSettings.name)
    if (proposal := proposals.renew(access.get(caller_of(request), ours, Role.REVIEWER, pk=id))) is None:
        return done(request, reverse("review:proposals"), _("The skill holds all of this by now."))
    return done(request, _in_inbox(proposal), _("It now builds on the skill as it is. Read it again."))


def _in_inbox(proposal: Proposal) -> str:
    return f"{reverse('review:proposals')}?workspace={proposal.workspace.slug}&item={proposal.pk}"


def _to_change(request: HttpRequest, address: dict[str, Any]) -> Skill:
    return locate(caller_of(request), **address, role=Role.REVIEWER, follow=request.method == "GET")


def _copied(request: HttpRequest, skill: Skill, shelf: Shelf) -> HttpResponse:
    changes.copy(skill, shelf, caller_of(request).user)
    return done(request, shelf.url_of(skill.name), _("Copied. This is the copy."))
