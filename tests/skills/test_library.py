import base64
import io
import json
import os
import re
import shutil
import time
import zipfile
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from skills_ref import validate

from memoryhub.files.storage import revision_of
from memoryhub.workspaces.models import Role, Workspace
from tests.skills.helpers import MARKER, shell, skill_text
from tests.support.api import ok

SAMPLES = Path(__file__).parent / "data" / "hand-written"
STEPS = "- Bump the version in pyproject.toml.\n- Write the changelog entry.\n- Tag the release from main."


def listed(team, **filters):
    return re.findall(r'class="strong verbatim"[^>]*>([^<]+)', team.html("/skills/", **filters))


def add_script(team, name, file="scripts/run.sh"):
    path = team.skills / name / file
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"echo \xff\n")
    path.chmod(0o755)
    return path


def revision(team, name):
    return re.search(r'name="revision" value="(\w+)"', team.html(team.url(name, "edit")))[1]


def test_hand_written_skills_are_shown_and_left_alone(team):
    shutil.copytree(SAMPLES, team.skills)
    (team.skills / "README.md").write_text("Not a skill.")
    (team.skills / "flat.md").write_text(skill_text("flat", owned=False))
    before = {path: path.read_bytes() for path in team.skills.rglob("*.md")}
    names = listed(team)
    assert names == ["cut-release", "flat", "refund-check", "rotate-logs", "skill-template", "stock-import"]
    for name in names:
        assert "Hand-written" in team.html(team.url(name))
        assert [team.act(name, action).status_code for action in ("edit", "archive")] == [403, 403]
    assert listed(team, q="退款") == ["refund-check"]
    assert listed(team, owner="distilled") == []
    assert {path: path.read_bytes() for path in before} == before


def test_loads_are_counted_once_for_each_host(team):
    team.write("releasing")
    team.write("idle")
    team.say("a", tools=[{"name": "skill", "arguments": {"name": "releasing"}}])
    team.say("b", tools=[{"name": "Skill", "arguments": {"skill": "releasing"}}])
    team.say("c", tools=[shell(r"type .agents\skills\releasing\SKILL.md")] * 2)
    team.say("d", tools=[{"name": "write", "arguments": {"path": ".agents/skills/idle/SKILL.md"}}])
    assert (listed(team, use="loaded"), listed(team, use="never")) == (["releasing"], ["idle"])
    assert team.html(team.url("releasing")).count("#turn-") == 3


def test_edit_keeps_versions_and_refuses_a_stale_form(team):
    team.write("releasing", "- One.")
    stale = revision(team, "releasing")
    assert team.act("releasing", "edit", revision=stale, content=skill_text("releasing", "- Two.")).status_code == 302
    assert team.act("releasing", "edit", revision=stale, content=skill_text("releasing", "- Three.")).status_code == 409
    for bad in ("No front matter.", skill_text("renamed")):
        assert team.act("releasing", "edit", revision=revision(team, "releasing"), content=bad).status_code == 422

    team.write("releasing", "- By hand.")
    oldest = re.findall(r'name="version" value="(\d+)"', team.html(team.url("releasing", "versions")))[-1]
    team.act("releasing", "restore", version=oldest)
    assert team.text("releasing") == skill_text("releasing", "- One.")
    assert "<ins>- By hand.</ins>" in team.html(team.url("releasing", "versions"))


def test_archive_and_bring_back_lose_nothing(team):
    team.learn("Always sign your commits.")
    script = add_script(team, "commit-conventions")
    team.act("commit-conventions", "archive")
    assert (listed(team), listed(team, state="archived")) == ([], ["commit-conventions"])
    team.say("Always sign your commits.", session="later")
    assert team.pending() == []

    team.write("commit-conventions")
    assert team.act("commit-conventions", "bring-back", "project-archive").status_code == 409
    team.act("commit-conventions", "archive")
    team.act("commit-conventions", "bring-back", "project-archive")
    assert "sign your commits" in team.text("commit-conventions")
    assert script.exists()
    assert "Tag the release" in team.html(team.url("commit-conventions~2", place="project-archive"))


def test_a_merge_goes_through_the_inbox_and_can_be_undone(team):
    team.write("releasing", STEPS)
    team.write("shipping", f"# Shipping\n\n{STEPS}\n- Announce it.")
    add_script(team, "shipping")
    [concern] = team.api.items("skills/health")
    assert (concern["trouble"], concern["name"], concern["other"]) == ("overlapping", "shipping", "releasing")
    for _ in range(2):
        team.act("releasing", "merge", other="shipping")
    [proposal] = team.pending()
    assert team.file("shipping").exists()
    assert "also archives shipping" in team.html("/proposals/")

    ok(team.decide("approve"))
    assert team.text("releasing").endswith(f"{STEPS}\n\n## shipping\n\n- Announce it.\n")
    assert (team.skills / "releasing/scripts/run.sh").exists()
    assert listed(team) == ["releasing"]
    ok(team.decide("undo", proposal))
    assert listed(team) == ["releasing", "shipping"]
    assert team.text("releasing") == skill_text("releasing", STEPS)


def test_copy_and_promote_carry_supporting_files_and_never_overwrite(team, workspace):
    team.write("releasing")
    add_script(team, "releasing")
    assert [team.act("releasing", "copy", to=workspace.slug).status_code for _ in range(2)] == [302, 409]
    [copy] = team.api.items("skills", workspace=workspace.slug)
    assert copy["content"] == team.text("releasing")
    assert copy["files"] == [
        {"path": "scripts/run.sh", "base64": base64.b64encode(b"echo \xff\n").decode(), "executable": True}
    ]
    assert "Copied" in team.html(team.act("releasing", "promote").url)
    assert (Path.home() / ".agents/skills/releasing/scripts/run.sh").exists()


def test_handing_over_lets_updates_in(team):
    team.write("commit-conventions", owned=False)
    team.act("commit-conventions", "ownership", owned="yes")
    team.say("Always sign your commits.")
    assert team.pending()[0]["action"] == "update"
    team.act("commit-conventions", "ownership", owned="no")
    assert team.decide("approve").status_code == 409
    assert team.text("commit-conventions") == skill_text("commit-conventions", owned=False)


def test_health_names_each_cause(team):
    team.write("broken", text=f"---\nname: broken\ndescription: a: b\n{MARKER}---\nx")
    team.write("spaced", text="---\nname: Two Words\n---\ny")
    team.write("old", "- Water the plants.")
    team.write("fresh", "- Feed the cat.")
    os.utime(team.file("old"), (time.time() - 31 * 86400,) * 2)
    found = [(item["name"], item["trouble"], item["cause"]) for item in team.api.items("skills/health")]
    assert [row[:2] for row in found] == [
        ("broken", "not_loadable"),
        *[("spaced", "not_loadable")] * 2,
        ("old", "unused"),
    ]
    assert "not valid YAML" in found[0][2]
    assert "kebab-case" in team.html("/skills/health")
    assert team.act("broken", "ownership", owned="no").status_code == 422
    team.say("a", tools=[{"name": "skill", "arguments": {"name": "old"}}])
    assert listed(team, use="stale") == []


def test_a_portable_export_passes_the_validator(team, tmp_path):
    team.write("releasing")
    add_script(team, "releasing")
    (team.skills / "releasing" / "link").symlink_to(team.project / ".git")
    response = team.api.get("skills/export", cwd=team.project, portable=True)
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as bundle:
        assert bundle.namelist() == ["releasing/SKILL.md", "releasing/scripts/run.sh"]
        bundle.extractall(tmp_path / "out")
    assert validate(tmp_path / "out" / "releasing") == []
    assert zipfile.is_zipfile(io.BytesIO(team.site.get("/skills/export").getvalue()))


def test_only_a_skills_own_files_can_be_read(team):
    team.write("releasing")
    add_script(team, "releasing")
    (team.project / ".env").write_text("private")
    (team.skills / "releasing" / "link").symlink_to(team.project / ".env")
    (team.skills / "linked").mkdir()
    team.file("linked").symlink_to(team.project / ".env")
    assert "echo" in team.html(team.url("releasing", "file"), name="scripts/run.sh")
    for name in ("link", "../../../.env"):
        assert team.site.get(team.url("releasing", "file"), {"name": name}).status_code == 404
    assert "private" not in team.html(team.url("linked"))


def test_roles(team, member):
    team.write("releasing")
    team.act("releasing", "promote")
    workspace = Workspace.objects.get(slug=team.slug)
    outsider, viewer = member("outsider").site, member("viewer", workspace, Role.VIEWER).site
    assert outsider.get(team.url("releasing")).status_code == 404
    assert "releasing" not in outsider.get("/skills/").content.decode()
    assert viewer.get(team.url("releasing")).status_code == 200
    assert viewer.get(team.url("releasing", place="user")).status_code == 404
    for action in ("edit", "restore", "archive", "ownership", "promote", "merge"):
        assert viewer.post(team.url("releasing", action)).status_code == 403


@pytest.mark.parametrize("url", ["/skills/", "/skills/health"])
@pytest.mark.slow
def test_more_skills_add_no_queries(team, url):
    counts = []
    for size in (1, 10, 1000):
        for number in range(size):
            team.write(f"skill-{number}", f"- word{number}x")
        with CaptureQueriesContext(connection) as queries:
            team.html(url)
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_claude_code_gets_copies_that_follow_the_skill(team):
    copies = team.project / ".claude" / "skills"
    team.learn("Always sign your commits.")
    add_script(team, "commit-conventions")
    team.write("by-hand", owned=False)
    assert not copies.exists()
    team.say("Hello.", session="claude", host="claude-code")
    assert [path.name for path in copies.iterdir()] == ["commit-conventions"]
    assert (copies / "commit-conventions/scripts/run.sh").exists()
    team.learn("Never push to main.")
    assert (copies / "commit-conventions/SKILL.md").read_text() == team.text("commit-conventions")
    team.act("commit-conventions", "archive")
    assert list(copies.iterdir()) == []


def test_what_is_not_ours_in_claudes_folder_stays(team):
    copies = team.project / ".claude" / "skills"
    (copies / "theirs").mkdir(parents=True)
    (copies / "theirs/SKILL.md").write_text("theirs")
    team.write("theirs")
    team.write("commit-conventions", "- Rebase first.")
    team.api.configure("distill", {"claudeSkills": "always"})
    team.run_jobs()
    assert "Rebase" in (copies / "commit-conventions/SKILL.md").read_text()
    (copies / "commit-conventions/SKILL.md").write_text("edited")
    team.learn("Always sign your commits.")
    assert len([item for item in team.api.items("skills/health") if "Claude Code" in item["cause"]]) == 2
    team.act("commit-conventions", "archive")
    assert [path.read_text() for path in sorted(copies.glob("*/SKILL.md"))] == ["edited", "theirs"]


def test_a_copy_that_came_with_a_clone_stays(team):
    copy = team.project / ".claude/skills/cloned"
    copy.mkdir(parents=True)
    (copy / "SKILL.md").write_bytes(b"x")
    (copy / ".memoryhub-copy.json").write_text(
        json.dumps({"source": "another", "files": {"SKILL.md": revision_of(b"x")}})
    )
    team.say("Hello.", session="claude", host="claude-code")
    assert (copy / "SKILL.md").exists()
