from playwright.sync_api import expect

from tests.support.browser import serious_findings


def test_preview_then_forget_then_allow_again(server, page):
    server.ingest('Who is <b>Blue "Heron"</b>?')
    server.settle()
    page.goto("/forget/")
    page.get_by_role("textbox", name="Text").fill("Who is")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#report mark").first).to_have_text("Who is")
    page.get_by_role("textbox", name="Text").fill('<b>Blue "Heron"</b>')
    page.get_by_role("button", name="Forget for good").click()
    expect(page.locator("#report")).to_contain_text("nothing was forgotten")
    expect(page.locator("#report form")).to_contain_text('<b>Blue "Heron"</b>')
    expect(page.get_by_role("heading", name="This would change")).to_be_visible()
    assert serious_findings(page) == []
    assert "Heron" in server.items("turns", session="s1")[0]["user"]

    page.get_by_role("button", name="Forget for good").click()
    expect(page.locator("#records")).to_contain_text("Kept out")
    expect(page.locator("#report")).to_contain_text('“<b>Blue "Heron"</b>” is forgotten.')
    assert "Heron" not in page.locator("#records").inner_text() + page.url
    assert server.items("turns", session="s1")[0]["user"] == "Who is [REDACTED]?"

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Allow again").click()
    expect(page.locator("#records")).not_to_contain_text("Kept out")
