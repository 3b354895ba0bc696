"""The site and /mcp as one ASGI application."""

import os
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
_django = get_wsgi_application()

from memoryhub import afterwards  # noqa: E402
from memoryhub.hosts.mcp.http import application as _mcp  # noqa: E402
from memoryhub.jobs import leases, waking  # noqa: E402
from memoryhub.operations.metrics.timing import timed  # noqa: E402
from memoryhub.web.body_limit import with_whole_body  # noqa: E402
from memoryhub.web.waiting import watched  # noqa: E402

# Django's own ASGI handler would open a thread and a database connection for every request.
_site: Any = WSGIMiddleware(_django, workers=24)  # type: ignore[arg-type]
# Writers that wait for a lock can take all of those threads, so context calls have their own.
_context = watched(WSGIMiddleware(_django, workers=8))  # type: ignore[arg-type]
_BY_PATH = {"/mcp": _mcp, "/api/v1/context": _context}


@timed
@with_whole_body
async def _route(scope: Any, receive: Any, send: Any) -> None:
    await _BY_PATH.get(scope["path"].rstrip("/"), _site)(scope, receive, send)


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "lifespan":
        import memoryhub.celery  # noqa: F401  the broker's address

        waking.start()
        afterwards.start()
        leases.start_renewing()  # a request can run a job too
        await _mcp(scope, receive, send)
    elif scope["type"] == "http":
        await _route(scope, receive, send)
