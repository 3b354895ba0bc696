"""Skills as people and git leave them."""

from memoryhub import plugins
from tests.skills.helpers import skill_text
from tests.support.api import ok
from tests.support.conflicts import CONFLICT


def test_bringing_a_proposal_up_to_date_only_adds_its_rule(team):
    name = team.learn("From now on always use pnpm instead of npm.")["name"]
    team.say("From now on never use yarn to install packages.", session="s2")
    [proposal] = team.pending()
    edited = team.text(name).replace("\ndescription:", "\n# Ask Kim first.\nversion: 1.10\ndescription:")
    edited = edited.replace("\n- ", "\n<!-- by hand -->\n\n### Tools\n\n- ").replace("\n", "\r\n")
    team.write(name, text=edited)

    assert team.site.post(f"/skills/proposals/{proposal['id']}/renew").status_code < 400
    ok(team.decide("approve", proposal))
    after = team.file(name).read_bytes().decode()
    assert after.replace("\r\n\r\n- From now on never use yarn to install packages.", "", 1) == edited != after
    ok(team.decide("undo", proposal))
    assert team.file(name).read_bytes().decode() == edited


def test_a_conflicted_skill_is_named_and_left_alone(team):
    team.write("releasing", CONFLICT)
    before = team.text("releasing")
    [finding] = plugins.named("distill").check()
    assert not finding.ok and "SKILL.md has an unresolved merge conflict" in finding.text
    assert "unresolved merge conflict" in team.html(team.url("releasing"))
    assert team.act("releasing", "copy", to="~").status_code >= 400
    assert team.act("releasing", "archive").status_code >= 400
    assert team.text("releasing") == before

    team.write("releasing")
    assert [finding.ok for finding in plugins.named("distill").check()] == [True]
    (team.skills / "releasing" / "steps.md").write_text(CONFLICT)
    assert "steps.md has an unresolved" in plugins.named("distill").check()[0].text


def test_a_skill_folder_that_is_a_link_within_the_repository_is_followed(team):
    real = team.project / "docs" / "releasing" / "SKILL.md"
    real.parent.mkdir(parents=True)
    real.write_text(skill_text("releasing"))
    team.skills.mkdir(parents=True)
    (team.skills / "releasing").symlink_to("../../docs/releasing")
    [skill] = team.api.items("skills", cwd=team.project)
    assert (skill["error"], skill["content"]) == (None, real.read_text())

    text = skill_text("releasing", "- Sign the tag.")
    assert team.act("releasing", "edit", content=text, revision=skill["revision"]).status_code < 400
    assert real.read_text() == text and (team.skills / "releasing").is_symlink()
    assert team.act("releasing", "archive").status_code < 400
    assert real.read_text() == text and "Sign the tag" in team.html(team.url("releasing", place="project-archive"))
