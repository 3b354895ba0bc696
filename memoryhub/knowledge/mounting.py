"""The read-only routes once more, at the address that `http.path` names."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from memoryhub.config import store
from memoryhub.knowledge.schema import KnowledgeSettings

_ROUTES = "/api/v1/knowledge"


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """It stands outside the guard, which then sees an API route. Only an address that has no route is looked at."""

    def mounted(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code == 404 and request.resolver_match is None and request.method == "GET":
            path, asked = store.load(KnowledgeSettings).http.path.rstrip("/"), request.path.rstrip("/")
            if path and f"{asked}/".startswith(f"{path}/"):
                request.path = request.path_info = _ROUTES + (asked.removeprefix(path) or "/documents")
                return get_response(request)
        return response

    return mounted
