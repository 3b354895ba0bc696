import json
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from memoryhub.files.paths import owner_token_file
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.setup import shells
from memoryhub.hosts.setup.connection import is_loopback
from memoryhub.hosts.status import last_arrivals
from memoryhub.pages import site_address
from memoryhub.web.pages import chosen_workspace
from memoryhub.web.routes import caller_of

EXAMPLE = {
    "session": {"id": "first-try", "cwd": "/work/example"},
    "turns": [{"turn": 1, "user": "Always run the tests with make test.", "assistant": "Understood."}],
}


def setup_command(request: HttpRequest) -> str:
    if _has_token_file(request):
        return f"{shells.program()} setup"
    return f"memoryhub setup --url {site_address(request)} --token TOKEN"


def _has_token_file(request: HttpRequest) -> bool:
    return is_loopback(site_address(request)) and caller_of(request).is_site_admin


@require_safe
def connect(request: HttpRequest) -> HttpResponse:
    caller, workspace = caller_of(request), chosen_workspace(request)
    url = site_address(request)
    has_token_file = _has_token_file(request)
    options = f"--url {url}" if has_token_file else f"--url {url} --token TOKEN"
    program = shells.program() if has_token_file else "memoryhub"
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
        "setup": setup_command(request),
        "other_arrived": max(arrivals.values(), default=None),
        "token_file": owner_token_file() if has_token_file else "",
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
