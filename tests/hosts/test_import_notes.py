"""Other programs' memory files become proposals."""

import re

import pytest
from django.core.management import CommandError

from tests.support.api import ok
from tests.support.histories import claude_log, save

pytestmark = pytest.mark.django_db
RULE = "Never mock the database in integration tests."
FILES = {
    "MEMORY.md": "# Memory\n\n- [Tests](feedback_tests.md) — no mocks\n\n## Ports\n\nThe API listens on 8411.\n",
    "feedback_tests.md": f"---\nname: tests\ndescription: Tests: no mocks\ntype: feedback\n---\n\n"
    f"{RULE}\n\n**Why:** a bug.\n",
    "user_role.md": "\ufeff---\r\nname: role\r\nmetadata:\r\n  type: user\r\n---\r\n"
    "用户是后端工程师，不熟悉 React。\r\n",
    "freeze.md": "# Release freeze\n\nMerges stop on 5 March.\n\n## Access\n\n"
    "<!-- a -->\npassword=hunter2-Xy77\n```sh\nmake",
}


@pytest.fixture
def memory(user_home, project):
    folder = user_home / "claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory"
    for name, text in FILES.items():
        save(folder / name, text)
    return folder


def pending(api, project):
    return api.items("proposals", cwd=project, state="pending")


def test_auto_memory_waits_in_the_inbox_and_nothing_is_written_until_approved(memory, run, api, project):
    ok(api.patch("settings/distill", {"autoApply": True}))
    assert "unless known: 4." in run("import", "--dry-run", memory)
    assert "wait in the inbox: 4." in run("import", memory.parent.parent)
    assert [lesson["text"] for lesson in api.items("lessons", cwd=project, state="pending")] == [RULE]
    assert not list(project.rglob("*.md"))
    waiting = pending(api, project)
    assert "- 用户是后端工程师，不熟悉 React。" in [proposal["content"] for proposal in waiting]
    for proposal in waiting:
        ok(api.post(f"proposals/{proposal['id']}/approve", {}))
    text = (project / ".workbuddy/memory/MEMORY.md").read_text("utf-8")
    assert sorted(re.findall("^## (.*)", text, re.MULTILINE)) == ["Ports", "Release freeze"]
    assert "8411" in text
    assert "hunter2" not in text
    assert "feedback_tests" not in text


@pytest.mark.parametrize("decision", [None, "approve", "reject"])
def test_a_second_import_proposes_nothing_again(decision, memory, run, api, project):
    run("import", memory)
    for proposal in pending(api, project) if decision else ():
        ok(api.post(f"proposals/{proposal['id']}/{decision}", {}))
    before = pending(api, project)
    assert "nothing new: 4." in run("import", memory)
    assert pending(api, project) == before


def test_the_project_of_a_folder_that_has_gone_is_read_from_its_transcripts(run, api, user_home):
    folder = user_home / "claude/projects/D--my-shop"
    save(folder / "memory/MEMORY.md", FILES["MEMORY.md"])
    with pytest.raises(CommandError, match="could not be imported: 1"):
        run("import", folder)
    save(folder / "a.jsonl", claude_log("a", "D:\\my shop", {1: "Hi."}))
    run("import", folder / "memory")
    assert [proposal["name"] for proposal in pending(api, "D:\\my shop")] == ["Ports"]


def test_a_projects_user_md_is_proposed_line_by_line(run, api, project):
    text = "---\nsummary: x\n---\n# USER\n\n_Fill this in._\n\n- **Name:**\n- **Pronouns:** _(optional)_\n"
    text += "- **City:** （未指定）\n\nNever:\n1. emoji\n\n"
    save(project / ".workbuddy/USER.md", text + "- **语言**：中文\n\n## Habits\n\nPrefers short\nanswers.\n\n---\n")
    save(project / ".workbuddy/memory/MEMORY.md", "## Ours\n\nAlready in use.\n")
    run("import", project)
    assert {proposal["content"] for proposal in pending(api, project)} == {
        "- **语言**：中文",
        "- Prefers short answers.",
        "- Never: emoji",
    }
