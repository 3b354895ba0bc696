import json

import pytest

from memoryhub.files.storage import revision_of
from memoryhub.skills.library import mirror, sharing
from memoryhub.skills.library.shelves import shelf_of
from memoryhub.store import copies
from memoryhub.workspaces.models import Workspace
from tests.skills.helpers import skill_text
from tests.support.api import ok, turn

NAME = "commit-conventions"


def pull(team, root):
    shelf = shelf_of(Workspace.objects.get(slug=team.slug))
    originals = {skill.name: sharing.as_original(skill) for skill in shelf.skills()}
    copies.sync(root, originals, obsolete=lambda copy: copy.pulled, pulled=True)
    return shelf


@pytest.mark.parametrize("by_first_release", [False, True])
def test_a_pulled_copy_follows_its_skill_in_a_linked_checkout(team, by_first_release):
    root = team.project / ".claude/skills"
    team.learn("Always sign your commits.")
    team.write("releasing")
    if by_first_release:
        for name in (NAME, "releasing"):
            (root / name).mkdir(parents=True)
            (root / name / "SKILL.md").write_bytes(team.file(name).read_bytes())
        record = {name: {"SKILL.md": revision_of(team.file(name).read_bytes())} for name in (NAME, "releasing")}
        (root / ".memoryhub-pulled.json").write_text(json.dumps(record))
    else:
        pull(team, root)
    team.act("releasing", "archive")
    team.learn("Never push to main.")
    assert list(root.iterdir()) == [root / NAME]
    assert "Never push" in (root / NAME / "SKILL.md").read_text()


def test_copies_in_other_checkouts_are_found_but_wait_for_a_pull(team, tmp_path):
    team.learn("Always sign your commits.")
    shelf = pull(team, root := tmp_path / "clone/.agents/skills")
    team.learn("Never push to main.")
    assert [copy.folder for copy in mirror.copies_of(shelf)] == [root / NAME]
    assert "Never push" not in (root / NAME / "SKILL.md").read_text()


def test_only_the_owner_decides_on_copies_in_claudes_own_folder(team, member, tmp_path, monkeypatch):
    (claude := tmp_path / "claude").mkdir()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(claude))
    (original := tmp_path / "home/.agents/skills/mine/SKILL.md").parent.mkdir(parents=True)
    original.write_text(skill_text("mine"))
    (tmp_path / "home/.claude").mkdir()
    team.api.configure("distill", {"agentsHome": str(tmp_path / "home")})
    mallory = member("mallory")
    slug = mallory.ingest(turn(1, "Hello."), cwd="/elsewhere/theirs", host="claude-code")["workspace"]

    def copied_after(client, choice, query=""):
        ok(client.patch(f"settings/distill{query}", {"claudeSkills": choice}))
        team.run_jobs()
        return (claude / "skills/mine/SKILL.md").exists()

    assert not copied_after(mallory, "always", f"?workspace={slug}")
    assert copied_after(team.api, "always")
    assert copied_after(mallory, "never", f"?workspace={slug}")
    assert not copied_after(team.api, "never")
    assert not list((tmp_path / "home/.claude").iterdir())


def test_a_conflicted_skill_keeps_its_last_good_copy(team):
    team.write("releasing", "- Tag first.")
    team.say("Hello.", session="claude", host="claude-code")
    for name in ("releasing", "new"):
        team.write(name, "<<<<<<< HEAD\n- Tag last.\n=======\n- Never tag.\n>>>>>>> theirs")
    team.say("Again.", session="claude", host="claude-code")
    (copy,) = team.project.glob(".claude/skills/*/SKILL.md")
    assert "Tag first" in copy.read_text()
    assert team.api.items("skills") == []


def test_forgetting_reaches_pulled_copies(team, tmp_path):
    team.write("blue-heron-rules", "- Ask Blue Heron first.")
    roots = (team.project / ".claude/skills", tmp_path / "clone/.agents/skills")
    for root in roots:
        pull(team, root)
    unreachable = ok(team.api.post("forget", {"text": "Blue Heron"}))["unreachable"]
    assert "SKILL.md" not in str(unreachable)
    for root in roots:
        (copy,) = root.glob("*/SKILL.md")
        assert "heron" not in f"{copy.parent.name} {copy.read_text()}".lower()
