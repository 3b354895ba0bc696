"""The whole way round, with the real server, the real dsh and Chromium. Only the agent's model is scripted."""

from playwright.sync_api import expect

from tests.support.browser import serious_findings
from tests.support.dsh import Dsh, calls, needs_dsh
from tests.support.server import eventually

CORRECTION = "Never run `rm -rf build`, always use `make clean`."


@needs_dsh
def test_a_correction_becomes_a_guard_that_stops_a_call_and_shows_in_the_chart(server, page, tmp_path):
    server.configure("distill", {"minUserMessages": 1})
    remove = calls("bash", command="cd . && rm -fr build", description="Clean up")
    with Dsh(tmp_path / "agent") as dsh:
        dsh.connect(server.url, server.token)
        with dsh.running() as agent:
            dsh.model.say(remove, "Cleaned.", "Understood.")
            agent.run("Clean up.", session_id="first")
            agent.run(CORRECTION, session_id="first")
            eventually(lambda: server.items("lessons", state="pending"))

            page.goto("/inbox/")
            expect(page.locator("#guard")).to_contain_text("Would have stopped 1 of 1 past calls.")
            page.get_by_role("button", name="Approve", exact=True).click()
            [lesson] = eventually(lambda: server.items("lessons", state="approved"))
            page.goto(f"/lessons/{lesson['id']}/")
            expect(page.locator("#guard")).to_contain_text("cd . && rm -fr build")
            page.get_by_role("button", name="Block these calls").click()
            expect(page.locator("#guard h2")).to_contain_text("Blocking")

            (dsh.cwd / "build").mkdir()
            dsh.model.say(remove, "That was stopped.", "Sorry.")
            agent.run("Clean up again.", session_id="second")
            assert (dsh.cwd / "build").is_dir() and CORRECTION in dsh.model.last.prompt
            assert "This call was not run" in dsh.model.last.prompt
            agent.run(f"I told you. {CORRECTION}", session_id="second")
            eventually(lambda: [each for each in server.items("lessons") if each["stopped"] and each["told_again"]])

            page.goto("/")
            expect(page.locator("#weeks rect title")).to_contain_text("Despite its lesson: 1")
            expect(page.locator("#figures dl > div", has_text="Calls stopped").locator("dd")).to_have_text("1")
            assert serious_findings(page) == []
            page.locator("#troubles").get_by_role("link", name="Guard it").click()
            expect(page.locator("#guard")).to_contain_text("Call stopped")
            assert serious_findings(page) == []
            page.get_by_role("button", name="Pause").click()
            expect(page.locator("#guard h2")).to_contain_text("Paused")

            dsh.model.say(remove, "Cleaned.")
            agent.run("Just remove it.", session_id="third")
            assert not (dsh.cwd / "build").exists()
            page.get_by_role("button", name="Resume").click()
            expect(page.locator("#guard h2")).to_contain_text("Blocking")
