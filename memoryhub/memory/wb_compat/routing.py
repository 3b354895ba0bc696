"""What these routes share: one way to read arguments, name a workspace and refuse."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.urls import URLPattern, path
from django.views.decorators.csrf import csrf_exempt

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.errors import Invalid, NotFound, Refusal, TooLarge
from memoryhub.memory import naming
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.web import bodies
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access, resolve
from memoryhub.workspaces.models import Role, Workspace

MAX_BODY_BYTES = 256 * 1024


@dataclass(frozen=True)
class Call:
    caller: Caller
    body: dict[str, Any]
    arguments: dict[str, Any]  # the query string, then the body

    def text(self, name: str, *, required: bool = False) -> str:
        value = self.arguments.get(name)
        if not isinstance(value, str) and (required or value is not None):
            raise Refusal(phrase("Give %(name)s as text.", name=name))
        return value or ""

    def number(self, name: str, default: int) -> int:
        value = str(self.arguments.get(name, default))
        if not (value.isascii() and value.isdigit() and len(value) < 10):
            raise Refusal(phrase("Give %(name)s as a whole number.", name=name))
        return int(value)

    def flag(self, name: str) -> bool:
        return self.arguments.get(name) in (True, "1", "true")

    def named_workspace(self, role: Role = Role.VIEWER) -> Workspace | None:
        """The one that the request names, else activeProject. A name that is not known never falls back."""
        if self.text("cwd") and not self.text("workspace"):
            return resolve.enter(self.caller, self.text("cwd"), role)
        name = self.text("workspace") or store.load(MemorySettings).active_project
        if not name:
            return None
        try:
            workspace = naming.find(self.caller, name)
        except NotFound as unknown:
            raise Refusal(message_of(unknown)) from None
        access.require(self.caller, workspace, role)
        return workspace

    def workspace(self, role: Role = Role.VIEWER) -> Workspace:
        if (workspace := self.named_workspace(role)) is None:
            raise Refusal(phrase("Name a workspace, or set activeProject."))
        return workspace

    def explicit_workspace(self, role: Role = Role.VIEWER) -> Workspace:
        """For routes that never fall back on activeProject."""
        if not self.text("cwd") and not self.text("workspace"):
            raise Refusal(phrase("Give %(name)s as text.", name="workspace"))
        return self.workspace(role)


def route(name: str, **handlers: Callable[[Call], dict[str, Any]]) -> URLPattern:
    @csrf_exempt  # the guard has checked the Origin
    def view(request: HttpRequest) -> HttpResponse:
        if (handler := handlers.get(request.method or "")) is None:
            return HttpResponseNotAllowed(handlers)
        if len(request.body) > MAX_BODY_BYTES:
            raise Refusal(phrase("The body is larger than %(limit)s KB.", limit=MAX_BODY_BYTES // 1024))
        try:
            body = bodies.parse_object(request.body) if request.body else {}
            answer = handler(Call(caller_of(request), body, request.GET.dict() | body))
        except (Invalid, TooLarge) as refusal:
            raise Refusal(message_of(refusal)) from None
        return JsonResponse(answer, json_dumps_params={"ensure_ascii": False})

    return path(f"api/wb-memory/{name}", view)
