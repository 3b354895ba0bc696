import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from memoryhub.memory.formats import entries
from memoryhub.memory.models import RecallCase
from memoryhub.receipts.models import Receipt
from memoryhub.workspaces.models import Role
from tests.support.api import ok
from tests.support.browser import serious_findings

HERE = "?workspace=shop-api"
TABS = ["/memory/", "/memory/recall/", "/memory/files/", "/memory/automation/"]
ACTIONS = ["entries/add", "entries/act", "files/save", "files/trash", "files/restore", "files/cold", "recall/cases"]
ACTIONS += ["entries/pin", "automation/switches", "automation/sweep", "automation/shrink", "automation/cleanup"]


def text(response):
    assert response.status_code == 200, response.content.decode()[-2000:]
    return response.content.decode()


def post(site, path, **form):
    return site.post(f"/memory/{path}{HERE}", form)


def key(shop, number):
    return entries.parse(shop.read()).entries[number].key


def revision(shop):
    return ok(shop.get("memories"))["revision"]


@pytest.mark.parametrize("tab", TABS)
def test_each_tab_asks_for_a_workspace_or_shows_the_only_one(site, api, tab):
    assert "Nothing to remember yet" in text(site.get(tab))
    api.context(cwd="/far/one")
    assert "What agents remember about one" in text(site.get(tab))
    api.context(cwd="/far/two")
    assert "Choose a workspace" in text(site.get(tab))
    assert f'href="{tab}" aria-current="true"' in text(site.get(tab))


def test_the_overview_reports_what_needs_attention(shop, site):
    shop.copy("memory-wb")
    shop.write("MEMORY.md", shop.read() + "## Broken\n<!-- wb-memory:x -->\n" + "text " * 200)
    shop.set(memoryCharThreshold=1000)
    page = text(site.get("/memory/"))
    for sign in ("tile bad", "line 24 is damaged", "Past their expiry date", "none is chosen"):
        assert sign in page


def test_users_text_stays_text(shop, site):
    shop.write("MEMORY.md", "## <script>zebra</script>\n<img src=x onerror=alert(1)> zebra\n")
    receipt = f"/receipts/{shop.context('<script>zebra')['receipt']}/"
    for url in (
        *TABS,
        receipt,
        f"/memory/entries/{key(shop, 0)}/",
        "/memory/files/show?name=MEMORY.md",
        "/search/?q=zebra",
    ):
        assert not re.search("<script>zebra|<img src=x", text(site.get(url)))


def test_why_not_always_has_an_answer(shop, site):
    shop.copy("memory-wb")
    receipt = shop.context("database backup")["receipt"]
    shop.write("MEMORY.md", shop.read() + "\n## Database backup drill\nMonthly.\n")
    answers = [
        text(post(site, "recall/why", prompt="database backup", receipt=receipt, key=key(shop, n))) for n in range(5)
    ]
    codes = [re.search("<code>([a-z-]+)", answer)[1] for answer in answers]
    assert codes == ["superseded", "retracted", "no-match", "selected", "changed-since"]


def test_a_saved_case_is_replayed_and_guards_a_change_of_settings(shop, site):
    shop.copy("memory-en")
    post(site, "recall/cases", prompt="blank shipping labels", must=key(shop, 2))
    post(site, "recall/cases", prompt="backend language", must_not=key(shop, 1))
    page = text(site.get("/memory/recall/"))
    assert (page.count(">Passes<"), page.count(">Fails<")) == (1, 1)

    harmful = {"entryMaxChars": "30", "was:entryMaxChars": "800", "was:dynamicBudget": "true"}
    for where in ("all", "shop-api"):
        assert "would no longer recall" in text(site.post(f"/settings/memory/?workspace={where}", harmful))
    assert ok(shop.get("config"))["entryMaxChars"] == 800
    site.post(f"/memory/recall/cases/{RecallCase.objects.first().pk}/delete")
    assert site.post(f"/settings/memory/{HERE}", harmful).status_code == 302


def test_a_reset_that_a_case_holds_up_does_not_swallow_the_next_save(shop, site):
    shop.write("MEMORY.md", "".join(f"## Printer {n}\nThe printer {n} jams.\n" for n in range(7)))
    shop.set(relevantTopK=7)
    for number in range(7):
        post(site, "recall/cases", prompt="printer jams", must=key(shop, number))
    url = "/settings/memory/?workspace=all"
    held = text(site.post(url, {"reset": "relevantTopK"}))
    assert "Reset anyway" in held and 'type="hidden" name="reset"' not in held
    site.post(url, {"relevantTopK": "9", "was:relevantTopK": "7"})
    assert ok(shop.get("config"))["relevantTopK"] == 9
    site.post(url, {"reset": "relevantTopK", "anyway": "1"})
    assert ok(shop.get("config"))["relevantTopK"] == 5


def test_a_saved_case_follows_a_correction_and_is_not_tried_with_memory_off(shop, site):
    shop.write("MEMORY.md", "## Linter\nThe linter is ruff.\n")
    post(site, "recall/cases", prompt="which linter", must=key(shop, 0))
    for title in ("Linter choice", "Our linter"):
        form = {"revision": revision(shop), "reason": "Changed", "title": title, "body": f"{title} is Biome."}
        post(site, "entries/act", action="correct", key=entries.parse(shop.read()).current[0].key, **form)
    assert re.search(r">Passes<.*Our linter", text(site.get("/memory/recall/")), re.DOTALL)
    shop.set(enabled=False)
    page = text(site.get("/memory/recall/"))
    assert ">Not tried<" in page and "Memory is switched off here." in page and ">Fails<" not in page


def test_diagnostics_name_a_cold_entry_and_the_setting_behind_a_budget(shop, site):
    shop.write("MEMORY.md", "## Renderer\nThe renderer listens on port 8177 on loopback.\n")
    shop.write("MEMORY-archive.md", "# Cold\n<!-- wb-sunk: 2026-01-05 -->\n## Kiln\nThe kiln uses 7412.\n")
    page = text(site.post(f"/receipts/preview{HERE}", {"prompt": "kiln"}))
    assert "in the cold archive" in page and "No entry shares a word" not in page
    cold = re.search(r'<option value="(\w+)">\s+Kiln', page)[1]
    assert "<code>cold" in text(post(site, "recall/why", prompt="kiln", key=cold))
    shop.set(entryMaxChars=5, dynamicBudget=False)
    assert "Raise entryMaxChars" in text(site.post(f"/receipts/preview{HERE}", {"prompt": "renderer"}))


def test_entries_are_added_corrected_and_given_ids(shop, site):
    shop.copy("memory-zh")
    post(site, "entries/add", title="Linter", body="The linter is ruff.")
    form = {"key": key(shop, 4), "revision": revision(shop), "reason": "Changed", "title": "Linter", "body": "Biome."}
    corrected = post(site, "entries/act", action="correct", **form)
    assert "Superseded" in text(site.get(corrected.url))
    assert post(site, "entries/act", action="retract", **form).status_code == 409
    assert "三、发布" in text(site.get("/memory/entries/ids"))
    post(site, "entries/act", action="migrate", revision=revision(shop))
    assert "Every entry has an id" in text(site.get("/memory/entries/ids"))


def correction_form(site, entry_key):
    page = text(site.get(f"/memory/entries/{entry_key}/"))
    return dict(re.findall(r'type="hidden" name="(key|revision)" value="([^"]*)"', page)) | {"reason": "Changed"}


def test_an_open_correction_outlives_changes_to_other_entries_but_not_to_its_own(shop, site):
    shop.write("MEMORY.md", "## Linter\nThe linter is ruff.\n")
    old_key = key(shop, 0)
    form = correction_form(site, old_key) | {"action": "correct", "title": "Linter", "body": "It is Biome."}
    shop.tool("memory_save", title="Button wording", text="Buttons say Pay, never Submit.")
    post(site, "entries/act", action="migrate", revision=revision(shop))
    assert post(site, "entries/act", **form | {"action": ""}).status_code == 400
    assert post(site, "entries/act", **form).status_code == 302
    assert [entry.body for entry in entries.parse(shop.read()).current][-1] == "It is Biome."
    assert "Buttons say Pay" in shop.read()
    assert f"/memory/entries/{key(shop, 2)}/" in text(site.get(f"/memory/entries/{old_key}/"))

    form = correction_form(site, key(shop, 2)) | {"action": "retract"}
    shop.write("MEMORY.md", shop.read().replace("Biome", "oxlint"))
    assert post(site, "entries/act", **form).status_code == 409


def test_a_link_to_an_entry_that_went_cold_leads_to_the_cold_archive(shop, site):
    shop.write("MEMORY.md", kiln := "## Kiln\nThe kiln uses 7412.\n")
    link = f"/memory/entries/{key(shop, 0)}/"
    shop.write("MEMORY.md", "# Memory\n")
    assert site.get(link).status_code == 404
    shop.write("MEMORY-archive.md", f"# Cold\n<!-- wb-sunk: 2026-01-05 -->\n{kiln}")
    assert "now in the cold archive" in text(site.get(link, follow=True))


def test_a_pinned_entry_starts_every_conversation_and_a_stale_pin_is_pointed_out(shop, site):
    shop.write("MEMORY.md", "## Linter\nUse ruff,\nnever flake8.\n## Long\n" + "word " * 200)
    link = post(site, "entries/pin", key=key(shop, 0)).url
    post(site, "entries/pin", key=key(shop, 0))
    assert shop.context()["system"].count("Linter: Use ruff, never flake8.") == 1
    assert "In the pins" in text(site.get(link))
    assert post(site, "entries/pin", key=key(shop, 1)).status_code == 400
    post(site, "entries/act", action="retract", **correction_form(site, key(shop, 0)))
    assert "still in the pins" in text(site.get(link))


def test_a_file_is_edited_trashed_and_restored(shop, site):
    post(site, "files/save", name="PINNED.md", revision="", text="- One rule\r\n")
    assert post(site, "files/save", name="PINNED.md", revision="", text="stale").status_code == 409
    post(site, "files/trash", name="PINNED.md")
    [trashed] = [name.replace("\\", "/") for name in shop.files() if name.startswith(".trash")]
    assert "One rule" in text(site.get("/memory/files/show", {"name": trashed}))
    post(site, "files/restore", name=trashed)
    assert (shop.read("PINNED.md"), list((shop.folder / ".trash").iterdir())) == ("- One rule\n", [])
    assert site.get("/memory/files/show", {"name": "archive/../../../README.md"}).status_code == 400


def test_an_edit_may_change_text_but_not_lose_an_id(shop, site):
    shop.copy("memory-wb")
    assert post(site, "files/save", name="MEMORY.md", revision=revision(shop), text="## New\nx").status_code == 409
    post(site, "files/save", name="MEMORY.md", revision=revision(shop), text=shop.read().replace("35", "36"))
    assert "36 days" in shop.read()


def test_cleanup_does_only_what_its_preview_showed(shop, site):
    def token():
        return re.search(r'name="token" value="(\w+)"', text(site.get("/memory/automation/?cleanup=1")))[1]

    shop.write("2026-01-05.md", "old")
    stale = token()
    shop.write("2026-01-06.md", "old too")
    assert post(site, "automation/cleanup", token=stale).status_code == 409
    post(site, "automation/cleanup", token=token())
    assert (shop.folder / "archive" / "2026-01-06.md").exists()


def test_switches_and_buttons_start_what_they_say(shop, scripted, site):
    post(site, "automation/switches", enabled="on", gcEnabled="on")
    shop.say("Rename the checkout button")
    assert not shop.folder.exists()
    shop.write("2026-03-02.md", "notes\n")
    shop.write("MEMORY.md", "# M\n## A\n" + "Wordy. " * 40)
    scripted.say("NOTHING", "# M\n## A\nWordy.")
    for button, form in ("sweep", {}), ("shrink", {"with_model": "1"}):
        post(site, f"automation/{button}", **form)
        shop.run_jobs()
    assert [proposal["action"] for proposal in shop.proposals()] == ["compact"]


def test_the_profile_page_saves_only_what_it_has_seen(shop, site):
    site.post("/memory/profile/", {"text": "Prefers tea.", "revision": ""})
    assert site.post("/memory/profile/", {"text": "Stale.", "revision": ""}).status_code == 409
    assert "Prefers tea." in text(site.get("/memory/profile/"))


def test_other_pages_show_what_memory_made_of_a_session(shop, site):
    shop.say("Rename the checkout button")
    shop.tool("memory_save", session="s1", title="Button wording", text="Buttons say Pay, never Submit.")
    page = text(site.get(f"/sessions/{shop.workspace.sessions.get().pk}/"))
    assert "Noted in the log of 2026-03-20" in page
    for each in (page, text(site.get("/")), text(site.get("/search/?q=buttons"))):
        assert "Button wording" in each


def test_viewers_read_but_change_nothing_and_outsiders_see_nothing(shop, member):
    shop.copy("memory-wb")
    receipt = f"/memory/receipts/{shop.context('my private prompt')['receipt']}/"
    viewer, outsider = member("viewer", shop.workspace, Role.VIEWER).site, member("outsider").site
    for tab in TABS:
        assert "my private prompt" not in text(viewer.get(tab + HERE))
        assert outsider.get(tab + HERE).status_code == 404
    assert viewer.get(receipt).status_code == 404
    assert {post(viewer, path).status_code for path in ACTIONS} == {403}
    assert {post(outsider, path).status_code for path in (*ACTIONS, "recall/preview", "recall/why")} == {404}


def test_a_preview_leaves_no_receipt(shop, site):
    shop.copy("memory-en")
    assert "8177" in text(site.post(f"/memory/recall/preview{HERE}", {"prompt": "invoice renderer port"}, follow=True))
    assert not Receipt.objects.exists()


def test_in_a_browser_a_prompt_is_previewed_explained_and_saved_as_a_case(server, page, project):
    shutil.copytree(Path(__file__).parent / "data" / "memory-en", project / ".workbuddy" / "memory")
    server.ingest(cwd=project)
    page.goto("/memory/recall/")
    page.get_by_label("What would this prompt recall?").fill("why are shipping labels blank")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#recall-text")).to_contain_text("203dpi")
    assert page.locator(".budget .layer-entries").bounding_box()["width"] > 0

    page.get_by_label("Why not this entry?").select_option(label="3. Releases")
    page.get_by_role("button", name="Explain").click()
    expect(page.locator("#why")).to_contain_text("It shares no word with the prompt.")
    page.get_by_role("button", name="Try top 3").click()
    expect(page.locator("#evaluation")).to_contain_text("Rightly silent")
    assert serious_findings(page) == []

    page.get_by_role("button", name="Must recall").first.click()
    expect(page.locator("#cases")).to_contain_text(re.compile(r"Passes.*Must recall\s+2\. Lessons", re.DOTALL))


def test_in_a_browser_typing_outlives_an_agents_save_and_enter_decides_nothing(server, page, project):
    file = project / ".workbuddy" / "memory" / "MEMORY.md"
    file.parent.mkdir(parents=True)
    file.write_text("## Linter\nThe linter is ruff.\n")
    server.ingest(cwd=project)
    page.goto("/memory/files/")
    page.get_by_role("link", name="Linter").click()
    page.get_by_label("Body").fill("The linter is Biome.")
    page.get_by_label("Reason").fill("We moved")
    page.get_by_label("Reason").press("Enter")
    page.reload()
    expect(page.get_by_label("Body")).to_have_value("The linter is Biome.")
    assert "Biome" not in file.read_text("utf-8")
    server.tool("memory_save", cwd=project, title="Button wording", text="Buttons say Pay, never Submit.")
    with page.expect_navigation():
        page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_label("Reason")).to_have_value("")
    assert "The linter is Biome." in file.read_text("utf-8")

    with page.expect_navigation():
        page.get_by_role("button", name="Pin", exact=True).click()
    page.get_by_role("link", name="Edit the pins").click()
    page.get_by_role("button", name="Edit", exact=True).click()
    editor = page.get_by_label("PINNED.md")
    editor.fill(editor.input_value() + "- Mine\n")
    with file.with_name("PINNED.md").open("a") as pins:
        pins.write("- Theirs\n")
    page.reload()
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    assert file.with_name("PINNED.md").read_text("utf-8").endswith("Biome.\n- Theirs\n- Mine\n")


def test_the_text_above_the_first_heading_has_a_title_that_english_readers_know(shop, site):
    shop.copy("memory-en")
    given = shop.context("maintenance window")
    shown = [given["recall"], shop.tool("memory_search", q="maintenance")["text"]]
    shown += [text(site.get(url, follow=True)) for url in ("/memory/files/", f"/memory/receipts/{given['receipt']}/")]
    assert [("Opening notes" in each, "前言" in each) for each in shown] == [(True, False)] * 4


def test_a_superseded_entry_leads_to_its_correction_and_speaks_chinese(site, shop):
    shop.copy("memory-wb")
    page = text(site.get(f"/memory/entries/{key(shop, 0)}/", headers={"Accept-Language": "zh-CN"}))
    assert 'value="restore"' not in page and "先撤回当前版本" in page
    assert "<dd>高</dd>" in page and "<b>已更正</b>" in page
    assert 'value="restore"' in text(site.get(f"/memory/entries/{key(shop, 1)}/"))
