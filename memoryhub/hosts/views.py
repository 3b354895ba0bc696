import json
import os
import shlex
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.record import PACKAGE_PARENT
from memoryhub.hosts.setup.connection import is_loopback
from memoryhub.hosts.status import last_arrivals
from memoryhub.pages import site_address
from memoryhub.web.pages import chosen_workspace
from memoryhub.web.routes import caller_of

EXAMPLE = {
    "session": {"id": "first-try", "cwd": "/work/example"},
    "turns": [{"turn": 1, "user": "Always run the tests with make test.", "assistant": "Understood."}],
}


@require_safe
def connect(request: HttpRequest) -> HttpResponse:
    caller, workspace = caller_of(request), chosen_workspace(request)
    url = site_address(request)
    has_token_file = is_loopback(url) and caller.is_site_admin
    options = f"--url {url}" if has_token_file else f"--url {url} --token TOKEN"
    program = _local_program() if has_token_file else "memoryhub"
    arrivals = last_arrivals(caller)
    hosts = [
        {
            "name": name,
            "title": host.title,
            "command": f"{program} connect {name} {options}",
            "next_step": _(host.next_step),
            "arrived": arrivals.pop(name, None),
        }
        for name, host in HOSTS.items()
    ]
    mcp_url = f"{url}/mcp" + (f"?{urlencode({'workspace': workspace.slug})}" if workspace else "")
    mcp = {"type": "http", "url": mcp_url, "headers": {"Authorization": "Bearer TOKEN"}}
    headers = '-H "Authorization: Bearer TOKEN" -H "Content-Type: application/json"'
    context = {
        "hosts": hosts,
        "other_arrived": max(arrivals.values(), default=None),
        "token_file": settings.DATA_DIR / "token" if has_token_file else "",
        "curl": f"curl {url}/api/v1/ingest \\\n  {headers} \\\n  -d '{json.dumps(EXAMPLE)}'",
        "powershell": (
            f"Invoke-RestMethod {url}/api/v1/ingest -Method Post `\n"
            "  -Headers @{Authorization = 'Bearer TOKEN'} -ContentType 'application/json; charset=utf-8' `\n"
            f"  -Body '{json.dumps(EXAMPLE)}'"
        ),
        "mcp_http": json.dumps({"mcpServers": {"memoryhub": mcp}}, indent=2),
        "mcp_stdio": f"{program} mcp {options}",
    }
    return render(request, "hosts/connect.html", context)


def _local_program() -> str:
    """Someone who serves from a checkout has no `memoryhub` on the PATH."""
    script = PACKAGE_PARENT / "scripts" / "memoryhub"
    return shlex.quote(str(script)) if os.name != "nt" and script.is_file() else "memoryhub"
