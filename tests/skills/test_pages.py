"""Links, origins and advice on the pages of skills and their proposals."""

import pytest
from playwright.sync_api import expect

from tests.skills.helpers import MARKER


def second_proposal(team):
    name = team.learn("Always sign your commits.")["name"]
    team.say("Never amend a pushed commit.")
    [proposal] = team.pending()
    assert (proposal["name"], proposal["action"]) == (name, "update")
    return proposal


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("description: ", "description: [", "Mend the file"), (MARKER, "", "Hand it over first")],
)
def test_a_conflict_that_no_button_mends_names_its_cause_and_a_step_that_works(team, old, new, cause):
    proposal = second_proposal(team)
    sound = team.text(proposal["name"])
    team.write(proposal["name"], text=sound.replace(old, new))
    refused = team.decide("approve", proposal)
    assert (refused.status_code, cause in refused.json()["error"]) == (409, True)
    assert "up to date" not in refused.text + team.html("/proposals/", item=proposal["id"])
    team.write(proposal["name"], text=sound)
    assert team.decide("approve", proposal).status_code == 200


def test_a_link_follows_a_skill_into_the_archive_and_back(team):
    team.write("releasing")
    team.act("releasing", "archive")
    assert "Bring back" in team.html(team.url("releasing"))
    team.html(team.url("releasing", "versions"))
    assert "Bring it back first" in team.site.get(team.url("releasing", "edit")).text
    team.act("releasing", "bring-back", place="project-archive")
    assert "Bring back" not in team.html(team.url("releasing", place="project-archive"))
    assert team.site.get(team.url("unknown")).status_code == 404


def test_where_it_came_from_lists_every_turn_and_nothing_of_a_namesake(team):
    for number in range(22):
        team.say("Always sign your commits.", session=f"s{number}")
    first = team.decide("approve").json()
    name = first["name"]
    pages = [team.html(team.url(name), page=number) for number in (1, 2)]
    assert [page.count("#turn-") for page in pages] == [20, 2]

    team.write(name, text=team.text(name) + "\nBy hand.\n")
    team.act(name, "archive")
    second = team.learn("Never amend a pushed commit.", session="later")
    new, old = team.html(team.url(name)), team.html(team.url(name, place="project-archive"))
    assert second["name"] == name and "sign your commits" not in new
    assert f'item={second["id"]}"' in new and f'item={first["id"]}"' in old


def test_an_agents_answer_is_shown_without_its_markup(team):
    team.say("Always sign your commits.", assistant="## Done\n**Signed** with `git commit -S`.")
    [lesson], [proposal] = team.lessons(), team.pending()
    for page in team.html(f"/lessons/{lesson['id']}/"), team.html("/proposals/", item=proposal["id"]):
        assert "Signed with <code>git commit -S</code>" in page and "## Done" not in page


def test_in_a_browser_a_conflict_brings_up_the_button_that_it_names(server, page, project):
    server.configure("distill", {"minUserMessages": 1})
    server.post("lessons", {"cwd": str(project), "text": "Always sign your commits."})
    server.ingest("Never amend a pushed commit.", cwd=project)
    server.settle()
    page.goto("/proposals/")
    [file] = project.glob(".agents/skills/*/SKILL.md")
    file.write_text(file.read_text("utf-8") + "\nBy hand.\n", "utf-8")
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.locator("#toasts")).to_contain_text("Bring it up to date")
    for button in ("Bring it up to date", "Approve"):
        with page.expect_navigation():
            page.get_by_role("button", name=button, exact=True).click()
    assert all(part in file.read_text("utf-8") for part in ("By hand.", "Never amend"))
    page.problems.clear()  # the 409

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/skills/")
    expect(page.locator("tbody").get_by_text("shop-api").filter(visible=True)).to_have_count(1)
