"""How an error reaches whoever asked: as JSON, a notice or a page."""

import logging

from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from memoryhub import limits
from memoryhub.errors import Refusal, TooLarge, Unavailable
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line, storable

log = logging.getLogger(__name__)


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/") or request.path == "/metrics"


def as_refusal(error: Exception) -> Refusal | None:
    if isinstance(error, RequestDataTooBig):
        return too_large()
    if isinstance(error, OperationalError | InterfaceError):
        log.warning("The database refused a request: %s", error)
        cause = one_line(str(error), 100)
        return Unavailable(phrase("The database cannot be used just now (%(cause)s). Try again.", cause=cause))
    return error if isinstance(error, Refusal) else None


def too_large() -> Refusal:
    megabytes = limits.REQUEST_BYTES // limits.MEGABYTE
    return TooLarge(phrase("The request is larger than %(limit)s MB. Send it in pieces.", limit=megabytes))


def answer(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    response = respond(request, str(refusal), refusal.status)
    for name, value in refusal.headers.items():
        response[name] = value
    return response


def respond(request: HttpRequest, message: str, status: int) -> HttpResponse:
    message = storable(message)
    if is_api(request) or "HX-Request" in request.headers:
        return JsonResponse({"error": message}, status=status, json_dumps_params={"ensure_ascii": False})
    return HttpResponse(render_to_string("web/error.html", {"message": message, "status": status}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, phrase("The request could not be read."), 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_api(request):
        return respond(request, phrase("There is no such route. /api/v1/docs lists them."), 404)
    return respond(request, phrase("There is no such page."), 404)


def expired_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return respond(request, phrase("This form has expired. Copy what you typed, then reload the page."), 403)


def server_error(request: HttpRequest) -> HttpResponse:
    return respond(request, phrase("Something went wrong in memoryhub. The server's log has the details."), 500)
