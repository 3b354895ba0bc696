"""Whether lessons stick, and the overview that shows it."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memoryhub.skills.sticking import echoes
from memoryhub.workspaces.models import Role
from tests.skills.helpers import shell
from tests.skills.test_guards import fire, guard, lesson
from tests.support.api import CWD, ok, turn

PLAN = [
    "Add the export button, then delete the plan document.",
    "Looks good. Delete the plan document when finished",
    "ok, please delete the plan document",
]


@pytest.fixture
def say(api, run_jobs):
    """Each in a session of its own; those with `days` were said that long ago."""
    sessions = iter(range(1000))

    def say(*messages, days=None, cwd=CWD, **more):
        for at, message in enumerate(messages):
            time = timezone.now() - timedelta(days=days - 7 * at if days else 0)
            api.ingest(turn(1, message, time=time, **more), session=f"s{next(sessions)}", cwd=cwd)
        run_jobs()

    return say


def section(client, id, url="/"):
    response = client.get(url)
    assert response.status_code == 200
    found = re.search(rf'<section id="{id}".*?</section>', response.content.decode(), re.DOTALL)
    return found[0] if found else ""


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def press(client, markup, **more):
    """Sends the first form as it stands."""
    url, inside = re.search(r'<form[^>]*hx-post="([^"]*)"(.*?)</form>', markup, re.DOTALL).groups()
    fields = {"text": html.unescape(re.search(r"<textarea[^>]*>(.*?)</textarea>", inside, re.DOTALL)[1])}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', inside):
        fields.setdefault(name, []).append(value)
    return client.post(url, fields | more, headers={"HX-Request": "true"})


def test_what_an_old_import_repeats_is_one_click_from_a_lesson_and_is_then_watched(api, site, say):
    say(*PLAN, days=500)
    assert "2 times" in words(section(site, "weeks"))
    listed = section(site, "repeats")
    assert "3× Delete the plan document" in words(listed)
    assert press(site, listed, verdict="keep", text="Remove finished plans from docs/.").status_code == 200
    [kept] = api.items("lessons", state="approved")
    assert (kept["told_before"], kept["told_again"], len(kept["sources"])) == (3, 0, 3)
    assert words(section(site, "repeats")).count("×") == 1 and "It is a lesson" in section(site, "repeats")

    say("Rename the button. And delete the plan document!")
    assert ok(api.get(f"lessons/{kept['id']}"))["told_again"] == 1
    assert "Despite its lesson: 1" in section(site, "weeks")


def test_what_is_turned_down_or_forgotten_leaves_the_overview(api, site, say):
    say(*PLAN, "别忘了在 storybook 中注册", "写一个按钮组件，同时别忘了在 storybook 中注册", days=60)
    press(site, section(site, "repeats"), verdict="reject")
    assert "plan document" not in section(site, "repeats") and "storybook" in section(site, "repeats")
    ok(api.post("forget", {"session": "s4"}))
    assert "storybook" not in section(site, "repeats")


def test_a_waiting_lesson_is_listed_once_and_approved_as_itself(api, site, say, workspace, member):
    api.configure("distill", {"minUserMessages": 1})
    say("Always use pnpm, never npm.", "Add zod. Always use pnpm, never npm.", days=30)
    [waiting] = api.items("lessons")
    listed = section(site, "repeats")
    assert words(listed).count("×") == 1
    viewer = member("viewer", workspace, Role.VIEWER)
    assert "<button" not in section(viewer.site, "repeats")
    assert press(viewer.site, listed, verdict="keep").status_code == 403
    press(site, listed, verdict="keep")
    assert [(each["id"], each["state"]) for each in api.items("lessons")] == [(waiting["id"], "approved")]


def test_what_is_told_in_several_projects_can_be_kept_for_all(api, site, say):
    say("修复登录页，用中文回答", days=20)
    say("加一个导出按钮。请用中文回答。", days=9, cwd="/none/other")
    press(site, section(site, "repeats"), verdict="everywhere")
    [kept] = api.items("lessons", state="approved")
    assert (kept["text"], kept["all_projects"], kept["told_before"]) == ("请用中文回答。", True, 2)


def test_an_error_that_came_back_is_one_click_from_a_lesson(api, site, say):
    failed = shell("cd /srv/shop && make docs 2>&1", False, "ModuleNotFoundError: No module named 'sphinx'")
    say("Build the docs.", "Docs, please.", days=400, tools=[failed, shell("uv sync 2>&1"), shell("make docs")])
    listed = section(site, "errors")
    assert "2× ModuleNotFoundError" in words(listed)
    press(site, listed)
    [kept] = api.items("lessons", state="approved")
    assert "No module named 'sphinx'" in kept["text"] and "run `uv sync`" in kept["text"]
    assert "It is a lesson" in section(site, "errors")


def test_an_error_with_no_fix_needs_its_sentence_finished(api, site, say):
    say("Go.", "Again.", days=30, tools=[shell("make", False, "Error: <b>DB_URL</b> is missing")])
    listed = section(site, "errors")
    assert "<b>DB_URL" not in listed
    assert press(site, listed).status_code == 422 and api.items("lessons") == []


@pytest.mark.parametrize("remedy", ["always", "reword", "guard", "leave"])
def test_a_lesson_told_again_is_back_in_the_inbox_until_a_remedy(api, site, say, remedy):
    api.configure("distill", {"minUserMessages": 1 if remedy == "leave" else 50})
    id = lesson(api, "Use pnpm, not npm.")
    say("Use pnpm, not npm.", days=3)
    assert not section(site, "troubles", "/inbox/")
    say("I told you: use pnpm, not npm.")
    back = section(site, "troubles", "/inbox/")
    assert "Told again 1×" in words(back) and section(site, "troubles")
    assert len(api.items("lessons")) == 1
    if remedy == "guard":
        guard(api, id)
    else:
        press(site, back, remedy=remedy, text="Install packages with pnpm, not npm.")
    assert not section(site, "troubles", "/inbox/")
    after = ok(api.get(f"lessons/{id}"))
    assert (after["always_send"], after["text"].startswith("Install")) == (remedy == "always", remedy == "reword")
    say(after["text"])
    assert "Told again 2×" in words(section(site, "troubles", "/inbox/"))


@pytest.mark.parametrize(
    "message",
    [
        "Always run the tests before committing.",
        "Never run the linter before committing.",
        "Why do we run the linter before committing?",
        "Run the linter.",
        "Run the linter before committing this time.",
        "```\nAlways run the linter before committing.\n```",
    ],
)
def test_something_else_is_not_telling_it_again(api, say, message):
    id = lesson(api, "Always run the linter before committing.")
    say(message)
    assert ok(api.get(f"lessons/{id}"))["told_again"] == 0


def test_matching_calls_are_counted_while_the_guard_is_off_and_figures_add_up(api, site, say):
    id = lesson(api)
    say("Add it.", days=3, tools=[shell("npm install")])
    say("Add one.", tools=[shell("npm i a")])
    guard(api, id, "off", command="npm install")
    say("Add two.", tools=[shell("npm install b"), shell("pnpm install")])
    given = [api.context("Add a package with pnpm.", session=session) for session in "aab"]
    ok(fire(api, id))
    counted = ok(api.get(f"lessons/{id}"))
    assert (counted["matched_since"], counted["delivered"], counted["stopped"]) == (2, 2, 1)
    characters = 2 * len(given[0]["system"]) + sum(len(each["recall"]) for each in given)
    assert f"Calls stopped 1 Fixes handed over 0 Characters sent to agents {characters:,}" in words(
        section(site, "figures")
    )
    guard(api, id, "off", command="pnpm install")
    assert ok(api.get(f"lessons/{id}"))["matched_since"] == 1


def test_a_lesson_is_stale_while_what_it_names_is_gone(api, site, project):
    files = {"scripts/seed.sh": "", "Makefile": "lint test: deps\n", "package.json": '\ufeff{"scripts": {"e2e": "x"}}'}
    (project / "scripts").mkdir()
    for name, text in files.items():
        (project / name).write_text(text, "utf-8")
    for text in (
        "Seed the database with `.\\scripts\\seed.sh`.",
        "Run `make test` and `npm run e2e` before a release.",
        "Deploy with scripts/ship.py, which reads the tag.",
        "Never create scripts/tmp.sh or AGENTS.md, and/or use Node.js.",
        "Get the packages by `pnpm install`; see https://example.com/docs/a.html and /etc/hosts.",
    ):
        lesson(api, text, project)

    def stale():
        return sorted(name for each in api.items("lessons") for name in each["stale"])

    assert stale() == ["scripts/ship.py"]
    (project / "scripts/seed.sh").unlink()
    (project / "Makefile").write_text("lint: test\n")
    (project / "package.json").write_text("{}")
    assert stale() == [".\\scripts\\seed.sh", "make test", "npm run e2e", "scripts/ship.py"]
    (project / "package.json").write_text("{ half saved")
    assert "npm run e2e" not in stale()
    press(site, section(site, "troubles", "/inbox/"), remedy="leave")
    assert stale() == ["make test", "scripts/ship.py"]


@pytest.mark.parametrize(
    "messages",
    [
        ["Commit and push.", "commit and push the changes", "ok, commit and push"],
        ["请立即修复", "请立即修复这个错误", "请继续", "请继续"],
        ["Use tabs for indentation.", "Use spaces for indentation."],
        ["Keep the legacy importer.", "Don't keep the legacy importer."],
        ["Add a test for the cart.", "Add a test for the invoice.", "Add a test for the login."],
        ["Review the branch as a senior engineer would. Do not mention style nits. List each finding by file and line."]
        * 3,
    ],
)
def test_chores_templates_and_different_things_are_no_echo(messages):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    assert echoes.find(echoes.Message(n, n, start + timedelta(days=n), text) for n, text in enumerate(messages)) == []
