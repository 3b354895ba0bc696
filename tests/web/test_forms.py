"""What a page's form does with bad input."""

import pytest
from django.contrib.auth.models import User

from memoryhub.accounts.models import Token
from memoryhub.workspaces.models import Role

HTMX = {"HX-Request": "true"}


@pytest.mark.parametrize(
    ("url", "fields", "message"),
    [
        ("/account/tokens", {"name": "  "}, "Name: This field is required."),
        ("/account/tokens", {"name": "x" * 101}, "Name: Ensure this value has at most 100 characters"),
        ("/account/password", {"password": "short", "again": "short"}, "New password: This password is too short."),
        ("/account/password", {"password": "heron in reeds", "again": "other"}, "Once more: The two passwords differ."),
        ("/jobs/retry", {"job": ["1", "one"]}, "Job: Enter a whole number."),
        ("/jobs/retry", {"job": "9" * 30}, "Job: Ensure this value is less than"),
    ],
)
def test_a_refusal_names_the_field(site, url, fields, message):
    response = site.post(url, fields, headers=HTMX)
    assert response.status_code == 422 and response.json()["error"].startswith(message)


def test_a_refusal_is_in_the_readers_language(site):
    response = site.post("/account/tokens", headers=HTMX | {"Accept-Language": "zh-CN"})
    assert response.json()["error"] == "名称: 这个字段是必填项。"


def test_an_unknown_role_is_not_quoted_and_takes_nobody_out(site, workspace, member):
    member("teammate", workspace, Role.VIEWER)
    url, theirs = f"/team/workspaces/{workspace.slug}/members", User.objects.get(username="teammate")
    response = site.post(url, {"name": "teammate", "role": "chief"}, headers=HTMX)
    assert response.json()["error"] == "Role: Give one of 1, 2, 3."
    assert workspace.memberships.filter(user=theirs).exists()
    site.post(url, {"name": "teammate", "role": ""})
    assert not workspace.memberships.filter(user=theirs).exists()


def test_text_is_stored_without_nul_and_with_lf(site):
    site.post("/account/tokens", {"name": " my\x00\r\nlaptop "})
    assert Token.objects.latest("pk").name == "my\ufffd\nlaptop"
