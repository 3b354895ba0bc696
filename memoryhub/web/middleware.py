"""The guard that every request passes."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRedirect

from memoryhub.accounts import tokens
from memoryhub.errors import Forbidden, Refusal, Unauthorized
from memoryhub.phrases import phrase
from memoryhub.web import failures

CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class GuardMiddleware:
    """Checks Host and Origin, requires a login or a token, and turns a Refusal into its answer."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            if request.path != "/healthz":
                check_address(request)
            response = self.get_response(request)
        except Refusal as refusal:
            response = failures.answer(request, refusal)
        if response.status_code == 405 and failures.is_api(request):
            allowed = response["Allow"]
            response = failures.respond(request, phrase("This route takes only %(methods)s.", methods=allowed), 405)
            response["Allow"] = allowed
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    def process_view(self, request: HttpRequest, view: Any, *details: Any) -> HttpResponse | None:
        if not getattr(view, "login_required", True):
            return None
        if failures.is_api(request) and "HTTP_AUTHORIZATION" in request.META:
            try:
                request.auth = tokens.authenticate_header(request.META["HTTP_AUTHORIZATION"])  # type: ignore[attr-defined]
            except Refusal as refusal:  # process_exception sees only what a view raises
                return failures.answer(request, refusal)
            if request.auth:  # type: ignore[attr-defined]
                return None
        elif request.user.is_authenticated:
            return None
        return _turn_away(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        refusal = failures.as_refusal(error)
        return failures.answer(request, refusal) if refusal else None


def check_address(request: HttpRequest) -> None:
    try:
        host = request.get_host()
    except DisallowedHost:
        raise Refusal(phrase("This host name is not allowed. Add it to MEMORYHUB_HOSTS on the server.")) from None
    origin = request.META.get("HTTP_ORIGIN")
    # API routes are exempt from Django's CSRF check, so this is what keeps other sites from using a login cookie.
    if origin and origin != settings.PUBLIC_URL and origin != f"{request.scheme}://{host}":
        raise Forbidden(phrase("Requests from other sites are refused. Behind a proxy, set MEMORYHUB_URL."))
    if "%00" in request.META.get("QUERY_STRING", "") or "\x00" in request.path:
        raise Refusal(phrase("The address contains a NUL character. Remove it."))


def _turn_away(request: HttpRequest) -> HttpResponse:
    if failures.is_api(request) and request.path != "/api/v1/docs":
        text = phrase("Send “Authorization: Bearer TOKEN”. The owner's token is in the data folder's “token” file.")
        return failures.answer(request, Unauthorized(text))
    if "HX-Request" in request.headers:
        page = urlsplit(request.headers.get("HX-Current-URL", "/")).path
        return HttpResponseClientRedirect(redirect_to_login(page).url)
    return redirect_to_login(request.get_full_path())
