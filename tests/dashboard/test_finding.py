"""Things can be found, and each browser tab keeps to its own workspace."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.api import CWD, turn

BILLING = "/no-such-folder/billing"


def listed(site, **filters):
    return [session.key for session in site.get("/sessions/", filters).context["page"]]


@pytest.mark.parametrize("query", ["floats NEVER", "浮点", "pytest money", "100%_sure", "src\\app", "ärger"])
def test_sessions_are_found_by_what_a_later_turn_holds(api, site, query):
    ran = [{"name": "bash", "arguments": {"command": "pytest tests/money.py C:\\src\\app ÄRGER"}}]
    api.ingest("Hello", turn(2, "Money is never kept in floats, 不用浮点数", "I am 100%_sure.", tools=ran))
    api.ingest("Hello", "Never mind", "It floats, 100% sure", session="other")
    assert listed(site, q=query) == ["s1"]
    assert "?turn=2#turn-2" in site.get("/search/", {"q": query}).text


def test_sessions_are_filtered_by_the_days_of_their_turns(api, site):
    api.ingest(turn(1, time="2026-03-01T12:00:00Z"), turn(2, time="2026-03-09T12:00:00Z"), session="march")
    api.ingest(turn(1, time="2026-04-02T12:00:00Z"), session="april")
    assert listed(site, to="2026-03-01") == ["march"] and listed(site, **{"from": "2026-03-10"}) == ["april"]
    assert listed(site, **{"from": "2026-03-02", "to": "2026-03-08"}) == []
    assert listed(site, **{"from": "0002-01-01", "to": "soon"}) == ["april", "march"]


def test_each_tab_keeps_its_workspace_and_a_switch_keeps_the_search(server, page):
    server.ingest("parcel labels")
    server.ingest("parcel invoices", cwd=BILLING, session="s2")
    server.ingest("refunds", cwd=BILLING, session="s3")
    server.tool("memory_save", CWD, text="Labels print at 203dpi.")
    page.goto(f"{server.url}/?workspace=shop")
    page.get_by_role("navigation").get_by_role("link", name="Sessions").click()
    expect(page).to_have_url(re.compile(r"/sessions/\?workspace=shop"))
    page.request.get(f"{server.url}/sessions/?workspace=billing")  # as a second tab would

    page.get_by_label("Search inside sessions").fill("parcel")
    expect(page).to_have_url(re.compile("q=parcel.*workspace=shop"))
    expect(page.locator("#sessions tbody a")).to_have_text(["parcel labels"])
    page.get_by_label("Workspace").select_option("billing")
    expect(page.locator("#sessions tbody a")).to_have_text(["parcel invoices"])

    page.goto(f"{server.url}/memory/files/show?workspace=shop&name=MEMORY.md")
    page.get_by_label("Workspace").select_option("billing")
    expect(page).to_have_url(re.compile(r"/memory/files/\?workspace=billing"))
