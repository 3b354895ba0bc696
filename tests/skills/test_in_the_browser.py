"""Chromium against the real `serve`."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.skills.helpers import MARKER, draft, skill_text
from tests.support.api import ok
from tests.support.browser import serious_findings

LOGS = Path(__file__).parents[1] / "hosts" / "data" / "dsh"
RULES = [
    "run tests with python3 -m unittest, never pytest",
    "money is always integer cents",
    "Never edit files in migrations/ by hand",
    "Conventional Commits with a scope",
]


def approve_everything(server, page):
    """Returns the text of the SKILL.md files that this wrote."""
    server.settle()
    pending = server.items("proposals", state="pending", plugin="distill")
    for proposal in pending:
        page.goto(f"/inbox/?item={proposal['id']}")
        with page.expect_navigation():
            page.get_by_role("button", name="Approve", exact=True).click()
    texts = [(server.home / "workspaces" / each["workspace"] / each["target"]).read_text("utf-8") for each in pending]
    assert all(MARKER in text for text in texts)
    return "\n".join(texts)


@pytest.mark.parametrize("scripted", [False, True], ids=["no-model", "scripted-model"])
def test_imported_logs_become_skills(server, page, model, scripted):
    if scripted:
        ok(server.put("providers/scripted", {"protocol": "openai", "base_url": model.url, "api_key": "not-a-key"}))
        server.configure("distill", {"provider": "scripted", "model": "scripted-1"})
        learned = draft("team-rules", "\n".join(f"- {rule}" for rule in RULES))
        model.default = lambda request: learned if all(rule in request.prompt for rule in RULES) else {"action": "skip"}
    imported = server.run("import", "--yes", LOGS)
    assert imported.returncode == 0, imported.stderr

    written = approve_everything(server, page)
    for rule in RULES if scripted else [*RULES, "金额一律用整数", "以后都用中文回答我"]:
        assert rule in written
    assert "The cart test fails" not in written
    assert bool(model.requests) is scripted


def test_editing_and_restoring_a_version(server, page, project):
    file = project / ".agents/skills/releasing/SKILL.md"
    file.parent.mkdir(parents=True)
    file.write_text(skill_text("releasing"))
    server.ingest("Always sign your commits.", cwd=project)

    page.goto("/skills/")
    page.get_by_role("searchbox", name="Search skills", exact=True).fill("nothing like it")
    expect(page.get_by_text("No skill matches")).to_be_visible()
    page.get_by_role("link", name="Clear the filters").click()
    page.wait_for_url("**/skills/")
    findings = serious_findings(page)
    page.get_by_role("link", name="releasing").click()
    page.wait_for_url("**/releasing/")
    findings += serious_findings(page)

    page.get_by_role("link", name="Edit").click()
    page.wait_for_url("**/edit")
    hostile = "- Announce it. <img src=x onerror=alert(1)> [x](javascript:alert(1))"
    page.get_by_role("textbox", name="SKILL.md").fill(skill_text("releasing", hostile))
    expect(page.locator("#preview")).to_contain_text("Announce it.")
    expect(page.locator("#preview img, #preview a")).to_have_count(0)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert hostile in file.read_text()

    page.get_by_role("link", name="Versions").click()
    expect(page.locator("#version-2 ins")).to_contain_text("Announce it.")
    findings += serious_findings(page)
    page.locator("#version-1").get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Restored.")).to_be_visible()
    assert file.read_text() == skill_text("releasing")

    page.goto("/sessions/")
    page.get_by_role("link", name="Always sign").click()
    page.get_by_role("button", name="Reflect now").click()
    expect(page.get_by_role("link", name="commit-conventions")).to_be_visible()
    assert findings == []
