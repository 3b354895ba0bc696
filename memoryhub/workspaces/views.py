from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memoryhub.accounts import logins, people
from memoryhub.accounts import views as account
from memoryhub.accounts.callers import caller_of
from memoryhub.accounts.models import Token
from memoryhub.errors import Conflict
from memoryhub.pages import done, paged, site_address
from memoryhub.phrases import phrase
from memoryhub.workspaces import access, team
from memoryhub.workspaces.forms import STANDINGS, MemberForm, StandingForm, TokenForm, UserForm
from memoryhub.workspaces.models import Role, Workspace


def index(request: HttpRequest, invited: User | None = None) -> HttpResponse:
    caller = caller_of(request)
    workspaces = Workspace.objects.filter(pk__in=access.visible(caller)).annotate(members=Count("memberships"))
    context: dict[str, Any] = {"page": paged(request, workspaces.order_by("slug"))}
    if caller.is_site_admin:
        tokens = Token.objects.filter(revoked_at=None).select_related("user").prefetch_related("workspaces")
        context |= {"users": User.objects.order_by("pk"), "tokens": tokens.order_by("user", "-pk")}
    if invited:
        context |= {"invited": invited, "link": logins.new_link(invited, site_address(request))}
    return render(request, "workspaces/team.html", context)


@require_POST
def add_user(request: HttpRequest) -> HttpResponse:
    access.require_site_admin(caller_of(request))
    return index(request, people.add(**UserForm.read(request)))


@require_POST
def change_user(request: HttpRequest, id: int) -> HttpResponse:
    user, data = team.find_user(caller_of(request), id), StandingForm.read(request)
    if data["change"] == "link":
        return index(request, user)
    if data["change"] == "rename":
        people.rename(user, data["name"])
    elif user == request.user:  # which also keeps the site from losing its last admin
        raise Conflict(phrase("You cannot change your own standing. Ask another site admin."))
    elif data["change"] == "remove":
        people.remove(user)
    else:
        people.set_standing(user, **STANDINGS[data["change"]])
    return done(request, reverse("workspaces:team"), _("Saved."))


def workspace(request: HttpRequest, slug: str) -> HttpResponse:
    found = access.by_slug(caller_of(request), slug)
    context = {
        "workspace": found,
        "memberships": found.memberships.select_related("user").order_by("-role", "user__username"),
        "roles": Role.choices,
        "is_admin": access.allows(caller_of(request), found, Role.ADMIN),
    }
    return render(request, "workspaces/workspace.html", context)


@require_POST
def set_member(request: HttpRequest, slug: str) -> HttpResponse:
    team.set_member(caller_of(request), access.by_slug(caller_of(request), slug), **MemberForm.read(request))
    return done(request, reverse("workspaces:workspace", args=[slug]), _("Saved."))


@require_POST
def new_token(request: HttpRequest) -> HttpResponse:
    """The account page's form. It is here because a token can be limited to workspaces."""
    data = TokenForm.read(request)
    return account.index(request, team.issue_token(caller_of(request).user, data["name"], data["to"]))
