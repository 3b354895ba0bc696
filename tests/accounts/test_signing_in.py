import re
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from memoryhub import limits
from memoryhub.accounts import logins
from memoryhub.accounts.models import Token
from memoryhub.workspaces import resolve
from memoryhub.workspaces.models import Role
from tests.support.api import CWD, Api, turn

PASSWORD = "plum-" + "orchard-" * 2


def shown(response):
    return re.search(r"<pre>(.*?)</pre>", response.text)[1]


def test_a_link_works_once_and_expires(caller):
    link = logins.new_link(caller.user, "")
    first = Client()
    assert first.get(link).url == "/"
    assert first.get("/sessions/").status_code == 200
    assert Client().get(link).status_code == 401
    stale = logins.new_link(caller.user, "")
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        assert Client().get(stale).status_code == 401


def test_passwords_are_checked_and_guesses_limited(site):
    assert site.post("/account/password", {"password": "short", "again": "short"}).status_code == 422
    site.post("/account/password", {"password": PASSWORD, "again": PASSWORD})
    right = {"username": "owner", "password": PASSWORD}
    assert Client().post("/login?next=/jobs/", right).url == "/jobs/"
    assert Client().post("/login?next=//example.com/", right).url == "/"
    for number in range(limits.LOGIN_FAILURES):
        guess = Client(REMOTE_ADDR=f"127.0.1.{number}").post("/login", right | {"password": "no"})
        assert guess.status_code == 401
    assert Client().post("/login", right).status_code == 429
    with time_machine.travel(timezone.now() + timedelta(seconds=limits.LOGIN_WINDOW_SECONDS + 1)):
        assert Client().post("/login", right).status_code == 302


def test_a_token_is_hashed_scoped_and_revocable(site, caller, workspace):
    other = resolve.enter(caller, "/none/other")
    secret = shown(site.post("/account/tokens", {"name": "laptop", "to": [workspace.slug]}))
    assert secret not in str(list(Token.objects.values())) + site.get("/account/").text
    api = Api(secret)
    assert api.ingest("hello")["workspace"] == workspace.slug
    assert [each["slug"] for each in api.items("workspaces")] == [workspace.slug]
    assert api.get("sessions", workspace=other.slug).status_code == 404
    assert api.post("ingest", {"session": {"id": "s", "cwd": other.cwd}, "turns": [turn(1)]}).status_code == 403
    assert api.patch("settings/distill", {"enabled": False}).status_code == 403
    site.post(f"/account/tokens/{Token.objects.get(name='laptop').pk}/revoke")
    assert api.get("sessions").status_code == 401


def test_an_admin_invites_adds_and_disables_a_teammate(site, api):
    slug = api.ingest("hello")["workspace"]
    browser = Client()
    browser.get(shown(site.post("/team/users", {"name": "teammate"})))
    theirs = Api(shown(browser.post("/account/tokens", {"name": "laptop"})))
    assert theirs.items("sessions") == []
    site.post(f"/team/workspaces/{slug}/members", {"name": "teammate", "role": Role.REVIEWER.value})
    assert theirs.ingest("hi", cwd=f"{CWD}/src", session="s2")["workspace"] == slug
    promote = {"name": "teammate", "role": Role.ADMIN.value}
    assert browser.post(f"/team/workspaces/{slug}/members", promote).status_code == 403
    site.post(f"/team/users/{User.objects.get(username='teammate').pk}", {"change": "disable"})
    assert theirs.get("sessions").status_code == 401
    assert browser.get("/sessions/").status_code == 302


def test_the_last_admin_cannot_step_down(site, caller):
    assert site.post(f"/team/users/{caller.user.pk}", {"change": "demote"}).status_code == 409


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://testserver"}, 200),
        ({"Origin": "http://testserver:8001"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "rebound.example.com"}, 400),
        ({"Authorization": "Bearer wrong"}, 401),
    ],
)
def test_host_and_origin_are_checked(site, headers, status):
    response = site.post("/api/v1/context", {"cwd": CWD}, content_type="application/json", headers=headers)
    assert response.status_code == status
    assert ("error" in response.json()) is (status != 200)
