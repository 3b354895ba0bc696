import pytest
from django.core.management import CommandError

from tests.skills.helpers import skill_text
from tests.support.api import ok
from tests.support.server import eventually

FOLDER = ".agents/skills"


def test_a_hosted_workspaces_skills_reach_a_clone_of_its_remote(hub, run, project):
    remote = f"https://example.com/team/{project.parent.name}.git"
    rules = ["From now on always write commit messages in English.", "Never push directly to main.", "Thanks."]
    slug = hub.ingest(*rules, cwd="D:\\elsewhere\\" + project.parent.name, git_remote=remote)["workspace"]
    proposal = eventually(lambda: hub.items("proposals", workspace=slug, state="pending"))[0]
    ok(hub.post(f"proposals/{proposal['id']}/approve"))
    command = ("pull", project, "--url", hub.url, "--token", hub.token)
    with pytest.raises(CommandError, match="no workspace for"):
        run(*command)
    (project / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
    (project / ".claude").mkdir()
    assert "added" in run(*command, "--dry-run")
    assert not (project / ".agents").exists()
    run(*command)
    for folder in (FOLDER, ".claude/skills"):
        assert proposal["name"] in (project / folder / proposal["name"] / "SKILL.md").read_text("utf-8")


def test_pull_leaves_originals_alone_and_keeps_the_last_good_copy(hub, run, project, tmp_path):
    slug = hub.ingest("Hello.", cwd=str(project))["workspace"]
    original = project / FOLDER / "releasing/SKILL.md"
    original.parent.mkdir(parents=True)
    original.write_text(skill_text("releasing", "- Tag first."))
    (clone := tmp_path / "clone").mkdir()

    def pull(folder):
        return run("pull", folder, "--workspace", slug, "--url", hub.url, "--token", hub.token)

    assert "up to date" in pull(project)
    assert list((project / FOLDER).rglob("*")) == [original.parent, original]
    assert "added" in pull(clone)
    copy = clone / FOLDER / "releasing/SKILL.md"
    conflict = "<<<<<<< HEAD\n- Tag last.\n=======\n- Never tag.\n>>>>>>> theirs\n"
    original.with_name("notes.md").write_text(conflict)
    assert "releasing was not pulled" in pull(clone)
    original.with_name("notes.md").unlink()
    original.write_text(skill_text("releasing", conflict))
    assert "merge conflict" in pull(clone)
    project.rename(moved := project.with_name("moved"))
    assert "has gone" in pull(clone)
    moved.rename(project)
    assert "Tag first" in copy.read_text() and not copy.with_name("notes.md").exists()
    original.unlink()
    assert "removed" in pull(clone)
    assert not copy.parent.exists()


@pytest.mark.parametrize("keys", ["whenToUse: Before a tag.", "metadata:\n  whenToUse: Before a tag."])
def test_claude_codes_copies_have_its_spelling_of_when_to_use(keys, hub, run, project, tmp_path):
    text = f"---\nname: releasing\ndescription: Releases.\ndistilled-by: dsh-distill\n{keys}\n---\n\n- Tag first.\n"
    (project / FOLDER / "releasing").mkdir(parents=True)
    (project / FOLDER / "releasing/SKILL.md").write_text(text)
    slug = hub.ingest("Hello.", cwd=str(project), host="claude-code")["workspace"]
    hub.settle()
    (tmp_path / "clone/.claude").mkdir(parents=True)
    run("pull", tmp_path / "clone", "--workspace", slug, "--url", hub.url, "--token", hub.token)
    for top in (project, tmp_path / "clone"):
        assert "\nwhen_to_use: Before a tag.\n" in (top / ".claude/skills/releasing/SKILL.md").read_text()
        assert (top / FOLDER / "releasing/SKILL.md").read_text() == text
