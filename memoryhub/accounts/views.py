from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from memoryhub.accounts import logins, tokens
from memoryhub.accounts.callers import caller_of
from memoryhub.accounts.forms import LoginForm, PasswordForm, RevokeForm
from memoryhub.accounts.models import LoginLink, Token
from memoryhub.errors import NotFound, Refusal
from memoryhub.pages import done
from memoryhub.phrases import phrase


@login_not_required
def login(request: HttpRequest) -> HttpResponse:
    data, client, error = LoginForm.read(request), request.META.get("REMOTE_ADDR", ""), None
    if data["language"]:  # here, because the login page needs the switch too
        return set_language(request)
    code = request.GET.get("code")
    if code and request.user.is_authenticated and not (request.method == "POST" and data["switch"]):
        invited = logins.link_user(code)
        if invited and invited != request.user:
            return render(request, "accounts/switch.html", {"invited": invited})
    try:
        if request.method == "POST" and not data["switch"]:
            auth.login(request, logins.by_password(data["username"], data["password"], client))
        elif request.method != "HEAD" and code is not None:
            auth.login(request, logins.by_link(code, client))
    except Refusal as refusal:
        error = refusal
    if request.user.is_authenticated:
        target = request.GET.get("next", "")
        return redirect(target if target.startswith("/") and url_has_allowed_host_and_scheme(target, None) else "/")
    context = {"error": error, "username": data["username"]}
    return render(request, "accounts/login.html", context, status=error.status if error else 200)


@require_POST
def logout(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect(settings.LOGIN_URL)


def index(request: HttpRequest, secret: str = "") -> HttpResponse:
    own = caller_of(request).user.tokens.filter(revoked_at=None).prefetch_related("workspaces").order_by("-pk")
    return render(request, "accounts/account.html", {"tokens": own, "secret": secret})


@require_POST
def revoke_token(request: HttpRequest, id: int) -> HttpResponse:
    caller = caller_of(request)
    theirs = Token.objects.all() if caller.is_site_admin else caller.user.tokens.all()
    if (token := theirs.filter(pk=id).first()) is None:
        raise NotFound(phrase("There is no such token of yours."))
    page = "workspaces:team" if RevokeForm.read(request)["from_team"] else "accounts:account"
    tokens.revoke(token)
    return done(request, reverse(page), _("The token no longer works."))


@require_POST
def set_password(request: HttpRequest) -> HttpResponse:
    user = caller_of(request).user
    user.set_password(PasswordForm.read(request)["password"])
    user.save(update_fields=["password"])
    LoginLink.objects.filter(user=user).delete()
    auth.update_session_auth_hash(request, user)
    return done(request, reverse("accounts:account"), _("Your password is set, and other browsers are signed out."))
