"""What is typed outlives a reload, and never undoes what was saved meanwhile."""

from playwright.sync_api import expect

from tests.support.api import CWD, ok, turn

FILE = "/memory/files/show?workspace=shop&name=MEMORY.md"


def save_entry(server):
    server.tool("memory_save", CWD, title="Deploy", text="For Deploy, run:\n\n```sh\ncd web\nmake deploy\n```")
    return next(server.home.rglob("MEMORY.md"))


def test_an_edit_and_a_change_elsewhere_in_the_file_are_both_kept_whole(server, page):
    file = save_entry(server)
    page.goto(FILE)
    editor = page.locator("textarea[data-draft]")
    page.locator("[data-toggle=editor]").click()
    editor.fill(editor.input_value().replace("make deploy", "make ship"))
    file.write_text(file.read_text("utf-8") + "\n## Reset\n\n```sh\ncd web\nrm -rf pgdata\n```\n", "utf-8")
    page.reload()
    expect(editor).to_have_value(file.read_text("utf-8").replace("make deploy", "make ship"))

    file.write_text(saved := file.read_text("utf-8").replace("make deploy", "make release"), "utf-8")
    page.reload()
    assert "<<<<<<< Your edit\nmake ship\n=======\nmake release\n>>>>>>>" in editor.input_value()
    assert not editor.evaluate("field => field.form.checkValidity()")
    editor.fill(saved.replace("make release", "make both"))
    with page.expect_navigation():
        editor.press("Control+Enter")
    assert file.read_text("utf-8") == saved.replace("make release", "make both")


def test_a_correction_outlives_a_change_of_its_entry(server, page):
    file = save_entry(server)

    def body():
        page.goto("/memory/files/?workspace=shop")
        page.get_by_role("link", name="Deploy").first.click()
        return page.locator("[name=body]")

    (field := body()).fill(field.input_value().replace("make deploy", "make ship"))
    file.write_text(file.read_text("utf-8").replace("For Deploy", "To deploy"), "utf-8")
    expect(body()).to_have_value("To deploy, run:\n\n```sh\ncd web\nmake ship\n```")


def test_a_rewording_outlives_a_decision_on_another_row(server, page):
    for session in "ab":
        server.ingest(turn(1, "Always sign your commits."), turn(2, "Never push to main."), session=session)
    server.settle()
    page.goto("/")
    first, second = (page.locator(".finding", has_text=words) for words in ("Always sign", "Never push"))
    first.get_by_role("button", name="Reword").click()
    first.get_by_label("Lesson").fill("Sign every commit with SSH.")
    with page.expect_navigation():
        second.get_by_role("button", name="Not a rule").click()
    expect(first.get_by_label("Lesson")).to_be_visible()
    expect(first.get_by_label("Lesson")).to_have_value("Sign every commit with SSH.")


def test_a_form_saves_only_what_was_changed_on_it(server, page):
    server.ingest("Hello")
    page.goto("/models/")
    server.configure("models", {"dailyTokenCap": 5})
    with page.expect_navigation():
        page.locator("form", has=page.locator("#route-cap")).get_by_role("button", name="Save").click()
    assert ok(server.get("settings/models"))["dailyTokenCap"] == 5

    page.goto("/memory/automation/?workspace=shop")
    server.configure("memory", {"autoDigest": False}, cwd=CWD)
    cleanup = page.locator("[name=gcEnabled]")
    cleanup.set_checked(wanted := not cleanup.is_checked())
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    saved = ok(server.get("settings/memory", cwd=CWD))
    assert (saved["autoDigest"], saved["gcEnabled"]) == (False, wanted)


def test_leaving_the_settings_asks_first_only_while_an_edit_is_unsaved(server, page):
    def leave_and_stay():
        with page.expect_event("dialog"):
            page.get_by_role("navigation", name="Plugins").get_by_role("link").last.click(no_wait_after=True)

    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.goto("/settings/distill/")
    field, save = page.locator("#set-minUserMessages"), page.get_by_role("button", name="Save", exact=True)
    field.fill("many")
    leave_and_stay()
    save.click()
    expect(field).to_be_focused()  # it was refused
    leave_and_stay()
    expect(field).to_have_value("many")
    field.fill("7")
    with page.expect_navigation():
        save.click()
    page.reload()
    assert (asked, ok(server.get("settings/distill"))["minUserMessages"]) == (["beforeunload"] * 2, 7)
