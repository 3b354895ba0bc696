"""The inbox and the editors in Chromium: typing is never lost, and a key acts on what is shown."""

from playwright.sync_api import expect

from memoryhub.skills.document import check_text
from tests.support.api import ok, turn
from tests.support.browser import serious_findings

SIGN, REBASE, PUSH = "Always sign your commits.", "Always rebase before a merge.", "Never push to main."
TESTS = "We always run the tests with make check."
FOLDERS = "vendor dist proto docs assets locale schema fonts icons themes plugins samples legacy"


def tell(server, project, *messages, session="s1"):
    server.configure("distill", {"minUserMessages": 1})
    server.ingest(*messages, cwd=project, session=session)
    server.settle()


def texts(server, state):
    return [lesson["text"] for lesson in server.items("lessons", state=state)]


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)
        expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)


def loads(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_lessons_are_reviewed_by_keyboard(server, page, project):
    tell(server, project, SIGN, REBASE, PUSH, TESTS)
    file = project / ".agents/skills/commit-conventions/SKILL.md"
    current, bar = page.locator(".lesson[aria-current]"), page.locator(".lesson-outcome")
    page.goto("/inbox/")
    expect(page.locator("#details ins").last).to_have_text(f"- {SIGN}")
    expect(page.get_by_role("button", name="Use my agent as the model")).to_be_visible()
    assert serious_findings(page) == []

    keys(page, "e")
    page.keyboard.type(" Use GPG.")
    keys(page, "Escape", "x", "j", "k", "j", "x", "j", "r")
    assert texts(server, "rejected") == [PUSH]
    expect(page.locator("[name=tick]:checked")).to_have_count(2)
    page.reload()
    expect(current.locator("textarea")).to_have_value(f"{SIGN} Use GPG.")
    keys(page, "Shift+A")
    assert file.read_text().endswith(f"- {SIGN} Use GPG.\n- {REBASE}\n")
    expect(bar).to_contain_text(f"{project.name}: {SIGN}")

    keys(page, "u")
    assert not file.exists() and texts(server, "pending") == [SIGN, REBASE, TESTS]
    expect(current.locator("textarea")).to_have_value(SIGN)
    keys(page, "m")
    page.keyboard.type("security")
    keys(page, "Control+Enter", "p")
    kept = [(each["text"], each["skill"], each["all_projects"]) for each in server.items("lessons", state="approved")]
    assert kept == [(SIGN, "security", False), (REBASE, "commit-conventions", True)]

    keys(page, "m")
    page.keyboard.type("../up")
    keys(page, "Enter")
    expect(bar.locator(".bad")).to_be_visible()
    expect(current.get_by_label("Skill")).to_have_value("../up")


def test_undo_stays_in_its_workspace_and_the_selection_in_view(server, page, project):
    tell(server, project, *(f"Never edit files in {word}/ by hand." for word in FOLDERS.split()))
    tell(server, "/none/other", SIGN, session="s2")
    for address, approve in ("/inbox/", keys), ("/proposals/", loads):
        page.goto(f"{address}?workspace={project.name}")
        if address == "/inbox/":
            keys(page, *"j" * 12)
            expect(page.locator(".lesson[aria-current]")).to_be_in_viewport(ratio=1)
            assert page.evaluate("scrollY") > 0
        approve(page, "a")
        expect(page.locator("form.notice")).to_contain_text(f"{project.name}:")
        approved = texts(server, "approved")
        page.goto(f"{address}?workspace=other")
        keys(page, "u")
        expect(page.get_by_role("button", name="Undo")).to_have_count(0)
        assert texts(server, "approved") == approved != []


def test_an_edit_of_a_proposal_outlives_its_growth(server, page, project):
    tell(server, project, SIGN, TESTS)
    [proposal] = [each for each in server.items("proposals") if SIGN in each["content"]]
    page.goto(f"/proposals/?item={proposal['id']}")
    keys(page, "e")
    page.keyboard.type("- Keep subjects short.")
    tell(server, project, REBASE, session="s2")
    keys(page, "Control+Enter")
    expect(page.get_by_text("has grown since you opened it")).to_be_visible()
    page.problems.clear()  # the 409

    page.reload()
    keys(page, "x")
    loads(page, "Shift+A")
    assert sorted(texts(server, "approved")) == [REBASE, SIGN, "Keep subjects short."]
    loads(page, "u")
    assert "Keep subjects" not in ok(server.get(f"proposals/{proposal['id']}"))["content"]
    assert "Keep subjects" not in page.get_by_label("Proposed text").input_value()


def test_the_skill_editor_keeps_what_was_typed(server, page, project):
    slug = ok(server.post("lessons", {"cwd": project, "text": SIGN}))["workspace"]
    file = project / ".agents/skills/commit-conventions/SKILL.md"
    page.goto(f"/skills/{slug}/project/commit-conventions/")
    loads(page, "e")
    expect(page.get_by_label("SKILL.md")).to_be_focused()
    page.keyboard.type("- Keep subjects")
    keys(page, "Escape", "e")
    page.keyboard.type(" short.")
    ok(server.post("lessons", {"cwd": project, "text": REBASE}))
    page.reload()
    expect(page.locator("#preview")).to_contain_text("Keep subjects short.")
    loads(page, "Control+Enter")
    assert check_text(file.read_text()).body.endswith(f"- {SIGN}\n- {REBASE}\n- Keep subjects short.")

    file.write_text(file.read_text().replace("short", "brief"))
    loads(page, "e")
    expect(page.get_by_label("SKILL.md")).to_have_value(file.read_text())


def test_a_step_that_is_shown_in_full_outlives_a_refresh(server, page):
    server.ingest(turn(1, tools=[{"name": "bash", "arguments": {}, "result": "line\n" * 200 + "the very end"}]))
    page.goto("/stepwise/1/")
    page.get_by_role("button", name="Show all").click()
    expect(page.get_by_text("the very end")).to_be_visible()
    page.evaluate("htmx.ajax('GET', location.href, {target: '#condensing', select: '#condensing', swap: 'outerHTML'})")
    expect(page.get_by_text("the very end")).to_be_visible()
