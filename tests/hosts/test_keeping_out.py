"""Folders that are kept out: nothing is sent from them, by a hook or by the dsh plugin."""

import json
import os
import shutil
import subprocess

import pytest
from django.core.management import CommandError

from memoryhub.files import kept_out
from memoryhub.hosts.known import HOSTS
from tests.hosts.test_hooks import Agent
from tests.support.dsh import Dsh, needs_dsh
from tests.support.server import eventually

PATTERNS = [
    ("/srv/clients", "/srv/clients", True),
    ("/srv/clients/", "/srv/clients/acme/web", True),
    ("/srv/clients", "/srv/clients-old", False),
    ("/srv/clients/*", "/srv/clients/acme", True),
    ("/srv/clients/**", "/srv/clients/acme/web", True),
    ("scratch-*", "/home/ann/scratch-2/src", True),
    ("scratch", "/home/ann/from-scratch", False),
    ("*/acme/*/billing", "/srv/acme/eu/billing", True),
    ("**/billing", "/srv/acme/billing", True),
    ('"d:/Work/[x]"', "D:\\work\\[x]\\shop", True),
    ("D:\\work", "E:\\work", False),
    ("客户", "/srv/客户/甲", True),
]
RUN_CASES = """
import { readFileSync, writeFileSync } from 'node:fs'
import { fits } from './dsh/memoryhub/kept_out.mjs'
const file = new URL('cases.json', import.meta.url)
export const apply = () => writeFileSync(file, JSON.stringify(JSON.parse(readFileSync(file)).map((c) => fits(...c))))
"""


@pytest.mark.parametrize(("pattern", "folder", "fits"), PATTERNS)
def test_a_pattern_covers_a_folder_and_all_below(pattern, folder, fits):
    assert kept_out.fits(pattern, folder) is fits


def test_the_command_edits_the_list_as_it_was_saved(run, user_home, project, monkeypatch):
    (file := user_home / ".memoryhub-folders").write_bytes("\ufeff# mine\r\n\r\nOnly ~/work\r\n".encode())
    monkeypatch.chdir(project)
    assert not kept_out.covers(str(user_home / "work/shop")) and "Nothing is recorded" in run("ignore")
    assert "are recorded" in run("ignore", "--only", ".")
    assert "Nothing is recorded" in run("ignore", project.name[:2] + "*")
    run("ignore", "--remove", ".", project.name[:2] + "*")
    assert file.read_bytes() == "\ufeff# mine\r\n\r\nOnly ~/work\r\n".encode()
    with pytest.raises(CommandError, match="not on the list"):
        run("ignore", "--remove", "elsewhere")


def test_a_list_that_cannot_be_read_keeps_all_out_and_says_so(run, hub, user_home, project):
    (user_home / ".memoryhub-folders").write_text("/srv/clients", "utf-16")
    assert kept_out.covers(str(project))
    with pytest.raises(CommandError, match="Problems found: 1"):
        run("doctor", "--url", hub.url, "--token", hub.token)


@pytest.mark.parametrize("how", ["marker", "pattern", "only"])
def test_a_hook_sends_nothing_not_even_later(how, hub, run, user_home, project, sample_lines):
    run("connect", "claude-code", "--url", hub.url, "--token", hub.token)
    agent = Agent("claude-code", user_home, project)
    rule = project.parent / ".memoryhub-ignore" if how == "marker" else user_home / ".memoryhub-folders"
    rule.write_text({"marker": "", "pattern": f"{project.parent}/*", "only": "only /srv/elsewhere"}[how])
    agent.write(*sample_lines("claude-code"))
    assert agent.hook("SessionStart") == agent.hook("UserPromptSubmit", prompt="my salary") == agent.hook("Stop") == ""
    rule.unlink()
    agent.hook("Stop")
    assert not hub.items("workspaces", cwd=project)
    agent.open("another")
    assert agent.hook("SessionStart")
    eventually(lambda: hub.items("workspaces", cwd=project))  # a context call makes it after answering
    assert not hub.items("sessions", cwd=project)


def test_a_hook_sends_nothing_of_a_visit_to_such_a_folder(hub, run, user_home, project):
    run("connect", "claude-code", "--url", hub.url, "--token", hub.token)
    (hidden := project / "hidden").mkdir()
    (hidden / ".memoryhub-ignore").touch()
    agent = Agent("claude-code", user_home, project)
    for role, cwd in (("user", project), ("assistant", hidden), ("assistant", project)):
        agent.write(json.dumps({"type": role, "cwd": str(cwd), "message": {"content": "my salary"}}) + "\n")
    agent.hook("Stop")
    assert not hub.items("sessions", cwd=project)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
@pytest.mark.parametrize("pattern", ["~/clients/*", "~/clients", "~/clients/shop-*"])
def test_a_pattern_holds_through_a_link(pattern, user_home, project):
    (user_home / "clients").symlink_to(project.parent)
    (user_home / ".memoryhub-folders").write_text(pattern)
    assert kept_out.covers(str(project)) and not kept_out.covers(str(project.parent.parent))
    module = json.dumps(HOSTS["dsh"].own_files["kept_out.mjs"].as_uri())
    script = f"import {{ isKeptOut }} from {module}; console.log(isKeptOut({json.dumps({'cwd': str(project)})}))"
    assert not shutil.which("node") or b"true" in subprocess.check_output(["node", "--input-type=module", "-e", script])


@needs_dsh
def test_the_dsh_plugin_sends_nothing_not_even_later(hub, tmp_path):
    with Dsh(tmp_path / "agent") as dsh:
        dsh.connect(hub.url, hub.token)
        (dsh.root / "cases.json").write_text(json.dumps([case[:2] for case in PATTERNS]))
        rules = [dsh.cwd / ".memoryhub-ignore", dsh.root / "user/.memoryhub-folders"]
        with dsh.running(RUN_CASES) as agent:
            for number, rule in enumerate(rules):
                rule.write_text("only /srv/elsewhere")
                dsh.model.say("Done.")
                agent.run("my salary", session_id=f"hidden-{number}")
                assert "Long-term memory" not in dsh.model.requests[-1].text
                assert not hub.items("workspaces", cwd=dsh.cwd)
                rule.unlink()
            for session in ("hidden-0", "open"):
                dsh.model.say("Done.")
                agent.run("the weather", session_id=session)
        assert [each["id"] for each in hub.items("sessions", cwd=dsh.cwd)] == ["open"]
        assert json.loads((dsh.root / "cases.json").read_text()) == [case[2] for case in PATTERNS]
