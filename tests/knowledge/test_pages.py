from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from memoryhub.journal.models import Session
from memoryhub.knowledge.models import Document
from tests.support.api import turn
from tests.support.browser import serious_findings

HOSTILE = "Why <script>alert(1)</script> stale [x](javascript:alert(1))?"


def test_documents_show_as_text_and_cannot_be_edited(base, site, member):
    base.add((HOSTILE, HOSTILE + " Because <img src=x onerror=alert(1)>"))
    url = Document.objects.get().get_absolute_url()
    for address in ("/knowledge/", "/knowledge/?q=stale", url):
        html = site.get(address).content.decode()
        assert "&lt;script&gt;" in html
        assert not any(bad in html for bad in ("<script>alert", "<img src=x", 'href="javascript'))
    assert f"/sessions/{Session.objects.get().pk}/?turn=1" in html
    assert site.post(url).status_code == base.api.put("knowledge/documents/s1-t1", {}).status_code == 405
    stranger = member("olga").site
    assert stranger.get(url).status_code == 404
    assert "alert" not in stranger.get("/knowledge/?q=stale").content.decode()


def test_the_session_page_shows_each_turns_salience(base, site):
    base.add("Why is it red?", ("thanks", "Welcome!"))
    html = site.get(f"/sessions/{Session.objects.get().pk}/").content.decode()
    assert "Open the document s1-t1" in html
    assert "Not kept: too little to learn from" in html
    assert "A cause, decision or rule" in html


def test_more_documents_cost_no_more_queries(base, site):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert site.get("/knowledge/").status_code == site.get("/knowledge/?q=lockfile").status_code == 200
        return len(made)

    base.add("Why is it red?")
    few = queries()
    base.add(*["Why is it slow?"] * 40, session="s2")
    assert queries() == few


def test_the_try_it_box_masks_and_explains_a_bad_pattern(base, site):
    def attempt(pattern):
        sample = "ACME-123456 " + "ghp_" + "a1B2" * 9
        return site.post("/knowledge/try-redaction", {"sample": sample, "pattern": pattern}).content.decode()

    assert "Try redaction" in site.get("/settings/knowledge/").content.decode()
    assert "ACME-123456 [REDACTED]" in attempt("")
    assert "[REDACTED] [REDACTED]" in attempt(r"ACME-\d+")
    assert 'class="error"' in attempt("(")


def test_searching_as_you_type(server, page):
    server.ingest(turn(1), turn(2, "Which port does staging use?", "It listens on 8443."))
    server.settle()
    page.goto("/knowledge/")
    box = page.get_by_label("Search the documents")
    box.press_sequentially("lockf")
    expect(page.locator(".hit")).to_have_count(1)
    expect(page.locator("mark")).to_have_text("lockfile")
    expect(box).to_be_focused()
    page.get_by_role("button", name="Why this rank").click()
    expect(page.get_by_text("Matching words")).to_be_visible()
    assert serious_findings(page) == []
    page.get_by_role("link", name="Why does the build fail?").click()
    expect(page.get_by_role("link", name="Open its turn")).to_be_visible()
    assert serious_findings(page) == []


def test_hits_are_counted_and_paged(base, site):
    base.add(*["Why is the invoice export slow?"] * 30)
    first, second = (site.get(f"/knowledge/?q=lockfile&page={n}").content.decode() for n in (1, 2))
    assert ("1–25 of 30" in first, "q=lockfile&amp;page=2" in first, "26–30 of 30" in second) == (True, True, True)
    assert second.count("<mark>lockfile</mark>") == 5


def test_across_workspaces_a_word_is_worth_the_same_in_each(base, site, keep_all):
    base.add(("Money", "Store cents, never floats."), cwd="/srv/small")
    others = [(f"Layout {n}", "The sidebar floats.") for n in range(7)] + [("Colours", "They are blue.")] * 60
    base.add(*others, session="s2")
    for query in ("never floats", "cents floats"):
        assert site.get(f"/knowledge/?q={query}").context["hits"][0].document.slug == "s1-t1", query
