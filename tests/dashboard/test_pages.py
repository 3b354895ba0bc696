import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memoryhub.ingest.jobs import follow
from memoryhub.jobs import queue
from memoryhub.llm.models import Call, Day
from memoryhub.review.models import Proposal
from tests.support.api import CWD, ok, turn

LISTS = [
    "/",
    "/sessions/",
    "/inbox/",
    "/jobs/",
    "/team/",
    "/search/?q=lockfile",
    "/knowledge/",
    "/stepwise/",
    "/models/",
]
ANSWER = "The lockfile was stale, because `package.json` changed without `pnpm install` being run again."


def query_counts(site, urls):
    found = {}
    for url in urls * 2:  # the first round warms caches
        with CaptureQueriesContext(connection) as queries:
            assert site.get(url).status_code == 200
        found[url] = len(queries)
    return found


@pytest.mark.slow
def test_lists_make_as_many_queries_for_a_thousand_rows_as_for_ten(api, site, workspace, run_jobs, settings):
    day = Day.objects.create(date=timezone.localdate())

    def grow(start, stop):
        for first in range(start, stop, 500):
            numbers = range(first, min(first + 500, stop))
            turns = [turn(1, assistant=ANSWER, tools=[{"name": "bash"}])]
            ok(
                api.post(
                    "ingest/batch",
                    {"sessions": [{"session": {"id": f"s{n}", "cwd": CWD}, "turns": turns} for n in numbers]},
                )
            )
        run_jobs()
        numbers = range(start, stop)
        Proposal.objects.bulk_create(
            Proposal(workspace=workspace, plugin="memory", action="correct", name=n) for n in numbers
        )
        Call.objects.bulk_create(
            Call(
                workspace=workspace,
                plugin="distill",
                provider="p",
                model="m",
                deadline=timezone.now(),
                day=day,
                input_tokens=1,
                output_tokens=1,
            )
            for _ in numbers
        )
        queue.enqueue_all(queue.new_job(follow, n, workspace=workspace, delay=3600) for n in numbers)

    grow(0, 10)
    few = query_counts(site, LISTS)
    grow(10, 1000)
    assert query_counts(site, LISTS) == few


@pytest.mark.slow
def test_lists_make_no_more_queries_for_more_workspaces(api, site, run_jobs):
    def grow(numbers):
        for number in numbers:
            rules = [("Always sign your commits.", ANSWER), "Never edit vendor/ by hand.", "Thanks."]
            slug = api.ingest(*rules, cwd=f"{CWD}-{number}")["workspace"]
            api.configure("distill", {"maxTokens": 99}, workspace=slug)
            run_jobs()
            ok(api.post(f"proposals/{api.items('proposals', workspace=slug)[0]['id']}/approve"))
        # Search ranks each workspace by itself.
        return query_counts(site, [url for url in LISTS if "/search/" not in url] + ["/skills/", "/skills/health"])

    assert grow(range(2)) == grow(range(2, 8))


def test_one_search_covers_skills_memory_and_knowledge(api, site, run_jobs):
    api.configure("distill", {"minUserMessages": 1})
    api.ingest(("Always commit the lockfile together with package.json.", ANSWER))
    api.tool("memory_save", title="Frozen lockfile in CI", text="CI installs with a frozen lockfile.")
    run_jobs()
    [proposal] = api.items("proposals")
    ok(api.post(f"proposals/{proposal['id']}/approve"))
    for page in (site.get("/search/?q=lockfile").text, site.get("/").text):
        assert all(part in page for part in (proposal["name"], "Frozen lockfile in CI", "Always commit the lockfile"))
    assert "<mark>stale</mark>, because <code>package.json</code>" in site.get("/search/?q=stale").text
    assert "Nothing found" in site.get("/search/?q=giraffe").text


@pytest.mark.parametrize(
    ("cap", "banner"), [(1_000_000, "The last call to scripted/scripted-1"), (1, "cap is reached")]
)
def test_a_failing_route_and_a_reached_cap_get_a_banner(api, site, model, run_jobs, cap, banner):
    api.use_model(model)
    api.configure("models", {"dailyTokenCap": cap})
    assert banner not in site.get("/").text
    model.say(" ")
    api.ingest("one", "two", "three")
    run_jobs()
    page = site.get("/").text
    assert banner in page and ("<b>1</b>Stuck jobs" in page) is (cap > 1)  # a job that waits for tomorrow is not stuck


def test_the_banner_goes_when_a_mistyped_model_is_corrected(api, site, model, run_jobs):
    api.use_model(model)
    model.say(" ")
    api.ingest("one", "two", "three")
    run_jobs()
    assert "The last call to" in site.get("/").text
    api.configure("models", {"model": "scripted-2"})
    assert "The last call to" not in site.get("/").text


def test_a_link_to_a_turn_opens_its_page(api, site):
    api.ingest(*(f"question number {number}." for number in range(1, 71)))
    link = site.get("/sessions/").context["page"][0].pk
    page = site.get(f"/sessions/{link}/?turn=65").text
    assert "question number 65." in page and "question number 5." not in page
