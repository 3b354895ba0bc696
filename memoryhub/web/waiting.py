"""Whether a client is still waiting for its answer."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest

from memoryhub.web.body_limit import Application


def watched(application: Application) -> Application:
    """For a request whose body comes whole: all that can follow is that the client hangs up."""

    async def watching(scope: Any, receive: Any, send: Any) -> None:
        body = await receive()

        async def replay() -> Any:
            return body

        hang_up = asyncio.ensure_future(receive())
        try:
            await application(scope | {"arrived": time.monotonic(), "hung_up": hang_up.done}, replay, send)
        finally:
            hang_up.cancel()

    return watching


def watch(request: HttpRequest, deadline_ms: int | None) -> Callable[[], bool]:
    scope = request.META.get("asgi.scope", {})
    arrived, hung_up = scope.get("arrived", time.monotonic()), scope.get("hung_up", lambda: False)

    def is_awaited() -> bool:
        is_late = deadline_ms is not None and (time.monotonic() - arrived) * 1000 >= deadline_ms
        return not is_late and not hung_up()

    return is_awaited
