import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.journal.models import Session
from tests.stepwise.runs import Run
from tests.support.api import CWD, turn
from tests.support.browser import serious_findings
from tests.support.model import Reply


def test_it_counts_only_the_bytes_really_withheld(api, run):
    api.configure("stepwise", {"enabled": True, "mode": "mask", "batchChars": 0})
    run.step("汉" * 2000, path="a"), run.step(), run.step()
    first, _second = run.offers()
    assert run.get("report")["withheld_bytes"] == 0
    run.replace(first["seqs"], first["text"])

    report = run.get("report")
    assert report["withheld_bytes"] == len("Private thought.") + len('{"path": "a"}') + 6000
    assert report["stand_in_bytes"] == len(first["text"])
    assert "Steps: 3. Recorded: 0. Replaced: 1" in report["text"]


@pytest.mark.slow
def test_the_preview_with_the_plugin_off_matches_what_masking_then_does(api, run):
    for _ in range(30):
        run.step()
    preview = run.get("report")["estimates"]
    api.configure("stepwise", {"enabled": True, "mode": "mask"})
    live, sent = Run(api, "live"), []
    live.begin()
    for _ in range(30):
        live.prepare()
        sent.append(live.get("projection", mode="records")["chars"] / 4)
        live.step()

    assert preview["records"] is None
    assert abs(preview["mask"]["sent"] / sum(sent) - 1) < 0.03
    assert preview["mask"]["sent"] < 0.3 * preview["raw"]["sent"]
    assert preview["all_records"]["spent"] > 0


@pytest.mark.slow
def test_records_are_set_against_what_they_cost(run, model, recording, run_jobs):
    model.default = Reply("Read it.", usage=(2000, 100))
    for _ in range(10):
        run.step(), run.prepare(), run_jobs()
    report = run.get("report")
    assert report["tokens_spent"] == report["estimates"]["records"]["spent"] == 21_000
    assert report["estimates"]["records"]["break_even_step"] == 7


def test_a_record_that_came_with_an_imported_log_is_shown_beside_its_step(run, site):
    message, _call, result = run.step("Short.")
    run.replace([message, result], "It was short.")
    run.end()
    shown = site.get(f"/stepwise/{Session.objects.get().pk}/").text
    assert "It was short." in shown
    assert "it has no record" not in shown


def test_a_plain_turn_that_came_late_is_projected_in_its_place(api):
    for number in (2, 1):
        api.ingest(turn(number, f"Question {number}"))
    assert [item["turn"] for item in api.items("stepwise/projection", cwd=CWD, session="s1")] == [1, 1, 2, 2]


def test_the_list_makes_no_more_queries_for_more_sessions(api, site):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert site.get("/stepwise/").status_code == 200
        return len(made)

    assert "No sessions yet" in site.get("/stepwise/").text
    api.ingest("One", session="first")
    few = queries()
    for number in range(8):
        api.ingest("More", session=f"s{number}")
    assert queries() == few
    assert "Nothing to condense" in site.get(f"/stepwise/{Session.objects.first().pk}/").text


def test_the_page_shows_the_saving_and_writes_records_on_request(page, server, model):
    model.default = "The file held <b>nothing</b>."
    run = Run(server)
    run.begin()
    for _ in range(7):
        run.step()
    run.end()
    server.settle()
    server.use_model(model)

    page.goto("/stepwise/")
    page.get_by_role("link", name="Read every file.").click()
    assert page.locator("polyline").count() == 3
    page.get_by_role("button", name="Show all").first.click()
    page.wait_for_function("() => document.querySelectorAll('#step-1 pre')[1].textContent.length === 5000")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Write the missing records").click()
    page.locator("#step-7").get_by_text("The file held <b>nothing</b>.").wait_for()

    assert page.get_by_role("cell", name="With the records written").count() == 1
    assert serious_findings(page) == []
    assert "[stepwise-distill] loaded stepSummary=true turnSummary=true debug=false" in server.output()
