"""A page says what is so, and offers only what its user can do."""

from playwright.sync_api import expect

from memoryhub.workspaces.models import Role
from tests.support.api import CWD
from tests.support.model import Reply


def test_having_no_model_is_no_fault(api, site, run_jobs):
    api.ingest("Why does the build fail?", "And the tests?", "Thanks.")
    run_jobs(periodic=True)
    assert site.get("/").context["stuck_count"] == 0


def test_a_proxy_s_page_is_shown_as_text_and_a_viewer_gets_no_buttons(api, site, member, workspace, model, run_jobs):
    api.use_model(model)
    model.say(Reply(status=502, body="<html><style>h1{}</style><h1>502 Bad Gateway</h1></html>"))
    api.ingest("Always use pnpm.", "And the tests?", "Thanks.")
    run_jobs()
    overview = site.get("/")
    assert overview.context["stuck_count"] == 1 and "HTTP 502: 502 Bad Gateway" in overview.text
    assert "/jobs/retry" in site.get("/jobs/").text
    assert "/jobs/retry" not in member("vera", workspace, Role.VIEWER).site.get("/jobs/").text


def test_stepwise_names_the_workspace_that_has_it_on(api, site):
    api.ingest("hello")
    assert "nothing is replaced or spent" in site.get("/stepwise/").text
    api.configure("stepwise", {"enabled": True}, cwd=CWD)
    assert "On in shop only" in site.get("/stepwise/").text


def test_reflect_now_renews_its_card_and_a_role_waits_for_save(server, page):
    server.ingest("Always use pnpm to install packages.")
    page.goto(f"{server.url}/sessions/")
    page.locator("#sessions tbody a").click()
    page.get_by_role("button", name="Reflect now").click()
    expect(page.locator("#reflection")).to_contain_text("Proposed")
    expect(page.locator("#reflection")).to_have_count(1)

    page.goto(f"{server.url}/team/workspaces/shop/")
    role = page.get_by_label("Role").first
    role.press("ArrowUp")
    page.reload()
    expect(role).to_have_value(str(Role.ADMIN.value))
