"""Every route and tool, as people who have no business there. tests/hosts/test_mcp.py does the same for MCP."""

import json
import re
from itertools import product
from urllib.parse import urlencode

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver

from memoryhub.accounts import tokens
from memoryhub.context.tools import all_tools
from memoryhub.journal.models import Session
from memoryhub.knowledge.models import Document
from memoryhub.workspaces import resolve, team
from memoryhub.workspaces.models import Role
from tests.support.api import CWD, ok, turn

pytestmark = pytest.mark.slow

SECRET = "zanzibar"  # in all that the workspace holds, and in no request
PUBLIC = {"login", "healthz"}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
LEFT_BY_READING = ("jobs.Job", "receipts.Receipt", "receipts.Delivery", "knowledge.Announcement")


def routes(patterns=None, prefix=""):
    found = set()
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        found |= routes(each.url_patterns, route) if hasattr(each, "url_patterns") else {route}
    return found


@pytest.fixture
def known(api, workspace, run_jobs, model):
    """Fills the workspace, and gives every name and id by which its contents could be asked for."""
    rules = ("Always sign commits as", "We always run the tests on", "Never edit by hand the files of")
    answer = f"The lockfile was stale because {SECRET} was upgraded without running `pnpm install` again."
    tools = [{"name": "bash", "arguments": {"command": "ls"}, "result": SECRET}]
    api.ingest(*(turn(n, f"{rule} {SECRET}.", answer, tools=tools) for n, rule in enumerate(rules)), session="theirs")
    api.tool("memory_save", title="Stale lockfile", text=answer)
    ok(api.put("memory/profile", {"content": f"# Me\n\n## Work\nI live in {SECRET}.", "revision": ""}))
    ok(api.put("providers/theirs", {"protocol": "openai", "base_url": model.url, "api_key": SECRET}))
    run_jobs()
    approved, pending, _ = api.items("proposals")
    ok(api.post(f"proposals/{approved['id']}/approve"))
    receipt, session, document = (
        api.context("stale lockfile")["receipt"],
        Session.objects.get(),
        Document.objects.first(),
    )
    hit = ok(api.get("knowledge/search", cwd=CWD, q="lockfile"))["hits"][0]
    return {
        "id": [approved["id"], pending["id"], session.pk, document.pk, receipt, hit["id"], api.user.pk],
        "session_id": [session.pk],
        "receipt_id": [receipt],
        "seq": [0],
        "slug": [workspace.slug],
        "place": ["project"],
        "entry": [approved["name"]],
        "key": ["0"],
        "erasure": [1],
        "host": ["claude-code"],
        "plugin": ["distill", "knowledge", "models"],
        "name": ["theirs", *all_tools()],
        "fields": {
            **{"session": "theirs", "sessionId": "theirs", "q": "stale lockfile", "prompt": "stale lockfile"},
            **{"text": "lockfile", "path": "MEMORY.md", "name": "MEMORY.md", "title": "Mine", "content": "mine"},
            **{"item": pending["id"], "verdict": "approve", "role": 3, "change": "disable", "version": 1},
        },
        "args": {"q": "stale lockfile", "id": hit["id"], "seq": 0, "title": "Mine", "finding": "mine", "text": "mine"},
    }


def urls(known):
    for route in sorted(routes() - PUBLIC - {"logout"}):
        names = re.findall(r"<(?:\w+:)?(\w+)>", route)
        for values in product(*(dict.fromkeys(known[name]) for name in names)):
            yield route, "/" + re.sub(r"<.*?>", "{}", route).format(*values)


def attempts(client, known, where, methods=METHODS):
    fields = known["fields"] | where
    for (route, url), method in product(urls(known), methods):
        body, kind = urlencode(fields), "application/x-www-form-urlencoded"
        if url.startswith("/api/"):
            extra = {"args": known["args"] | where} if "tools/" in url else {}
            own = {"enabled": False} if "settings/" in url or "config" in url else fields | {"version": ""} | extra
            ingest = {"session": {"id": "theirs", **where}, "turns": [turn(9)]}
            body, kind = json.dumps(ingest if url.endswith("/ingest") else own), "application/json"
        elif method not in ("GET", "POST"):
            continue
        yield route, url, client.generic(method, f"{url}?{urlencode(fields)}", body * (method != "GET"), kind)


def holds_secret(response):
    return SECRET.encode() in (b"".join(response.streaming_content) if response.streaming else response.content)


def state_of(workspace):
    """What only the workspace's reviewers, or a site admin, may change."""
    rows = {
        model._meta.label: list(model.objects.filter(workspace=workspace).order_by("pk").values())
        for model in apps.get_models()
        if "workspace" in {field.name for field in model._meta.fields} and model._meta.label not in LEFT_BY_READING
    }
    site = [apps.get_model("config.Overrides").objects.filter(workspace=None), apps.get_model("llm.Provider").objects]
    files = {path: path.read_bytes() for path in workspace.root.rglob("*.md")}
    users = list(User.objects.values("is_active", "is_superuser"))
    return rows | files | {"site": [list(each.values()) for each in site], "users": users}


def test_a_stranger_gets_nowhere(known):
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        for _route, url, response in attempts(Client(headers=headers), known, {"cwd": CWD}, ("GET", "POST")):
            to_login = response.status_code == 302 and response.url.startswith("/login")
            assert to_login or response.status_code in (401, 404), url
            assert not holds_secret(response), url


def test_the_walk_reaches_the_contents_for_the_owner(site, known, workspace):
    walk = attempts(site, known, {"workspace": workspace.slug}, ["GET"])
    assert len({route for route, _url, response in walk if holds_secret(response)}) >= 25


@pytest.mark.parametrize("naming", ["their slug", "their folder", "own slug"])
def test_a_member_of_another_workspace_sees_and_changes_nothing(known, workspace, member, run_jobs, naming):
    outsider = member("outsider")
    own = outsider.ingest("hello", cwd="/none/own")["workspace"]
    where = {"their slug": {"workspace": workspace.slug}, "their folder": {"cwd": CWD}, "own slug": {"workspace": own}}
    before = state_of(workspace)
    for _route, url, response in attempts(outsider.site, known, where[naming]):
        assert response.status_code < 500 and not holds_secret(response), url
    run_jobs()
    assert state_of(workspace) == before


def test_the_owners_token_for_another_workspace_is_no_better(known, workspace, caller):
    own = resolve.enter(caller, "/none/own")
    secret = team.issue_token(caller.user, "limited", [own.slug])
    assert tokens.authenticate(secret).is_scoped
    before = state_of(workspace)
    for where in ({"workspace": workspace.slug}, {"cwd": CWD}):
        for route, url, response in attempts(Client(headers={"Authorization": f"Bearer {secret}"}), known, where):
            assert "profile" in route or not holds_secret(response), url  # the profile is the token's user's own
    assert state_of(workspace) == before


def test_a_viewer_changes_nothing(known, workspace, member, run_jobs):
    viewer = member("viewer", workspace, Role.VIEWER)
    before = state_of(workspace)
    for _route, url, response in attempts(viewer.site, known, {"workspace": workspace.slug}):
        assert response.status_code < 500, url
        assert response.streaming or b"I live in" not in response.content, url
    run_jobs()
    assert state_of(workspace) == before
