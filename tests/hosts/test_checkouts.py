"""Checkouts that the server cannot see or write to, through the installed hook and dsh's plugin."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from memoryhub.hosts.client import checkout
from memoryhub.hosts.known import HOSTS
from tests.hosts.test_hooks import Agent
from tests.support.api import ok
from tests.support.server import eventually
from tests.workspaces.helpers import clone, commit, git, skills_in, teach

ADD_MEMBER = """
from memoryhub.accounts import tokens
from memoryhub.workspaces.models import Membership, Workspace
user = User.objects.create_user(%r)
for workspace in Workspace.objects.filter(slug=%r):
    Membership.objects.create(user=user, workspace=workspace, role=2)
print(tokens.issue(user, "tests")[1])
"""
RULE = "Always use pnpm, never npm."
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def repository(folder, remote=""):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-b", "main")
    commit(folder)
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder.resolve()


def token_of_a_member(hub, name, slug=""):
    code = "from django.contrib.auth.models import User" + ADD_MEMBER % (name, slug)
    return hub.run("shell", "-v0", "-c", code).stdout.strip()


def in_node(code):
    module = (HOSTS["dsh"].own_files["checkout.mjs"]).as_uri()
    script = f"import {{ describe, pull }} from {json.dumps(module)}\n{code}"
    return subprocess.run(["node", "--input-type=module", "-e", script], capture_output=True, check=True).stdout


@pytest.fixture
def theirs(hub, tmp_path):
    """A teammate's clone of a project that has a lesson, with their token."""
    remote = f"git@git.example.com:team/{tmp_path.name}"
    lesson = teach(hub, first := repository(tmp_path / "first", remote), RULE)
    token = token_of_a_member(hub, tmp_path.name, hub.items("workspaces", cwd=first)[0]["slug"])
    return clone(first, tmp_path / "theirs", remote), token, first, lesson


def test_a_teammates_hook_pulls_the_skills_and_git_can_still_pull(hub, run, user_home, theirs):
    folder, token, first, lesson = theirs
    run("connect", "claude-code", "--url", hub.url, "--token", token)
    agent = Agent("claude-code", user_home, folder)
    assert RULE in agent.hook("SessionStart", source="startup")
    eventually(lambda: RULE in skills_in(folder) and RULE in skills_in(folder, ".claude/skills"), 60)

    teach(hub, first, "Never edit the vendor folder.")
    ok(hub.post(f"lessons/{lesson['id']}/retire"))
    agent.hook("UserPromptSubmit", prompt="Carry on.")
    eventually(lambda: "vendor folder" in skills_in(folder, ".claude/skills"), 60)
    assert RULE not in skills_in(folder) and git(folder, "status", "--porcelain") == ""
    commit(first)
    git(folder, "pull", "--ff-only", first, "main")


@needs_node
def test_so_does_the_dsh_plugin(hub, run, theirs):
    folder, token, *_ = theirs
    run("connect", "dsh", "--url", hub.url, "--token", token)
    own, cwd = json.dumps(str(HOSTS["dsh"].folder)), json.dumps(str(folder))
    in_node(f"await describe({cwd}); pull({own}, {cwd}, 'changed')")
    eventually(lambda: RULE in skills_in(folder), 60)


def test_a_members_repository_without_a_remote_is_known_by_its_first_commit(hub, run, user_home, tmp_path):
    run("connect", "claude-code", "--url", hub.url, "--token", token_of_a_member(hub, tmp_path.name))

    def slug_of(folder, session):
        agent = Agent("claude-code", user_home, folder)
        agent.open(f"{tmp_path.name}-{session}")
        agent.hook("UserPromptSubmit", prompt="Hello.")
        return next(each["workspace"] for each in hub.items("sessions", limit=500) if each["id"] == agent.session)

    first = slug_of(shop := repository(tmp_path / "shop"), 1)
    assert slug_of(shop.rename(tmp_path / "storefront"), 2) == first
    assert slug_of(repository(tmp_path / "shop"), 3) != first


@needs_node
def test_both_clients_describe_a_checkout_alike(tmp_path, user_home):
    repository(user_home, "git@git.example.com:li/dotfiles")
    (plain := user_home / "code" / "notes").mkdir(parents=True)
    shop = repository(user_home / "code" / "shop", "https://li:hunter2@git.example.com/team/shop")
    git(shop, "submodule", "add", library := repository(tmp_path / "library"), "vendor/library")
    git(shop, "remote", "rename", "origin", "upstream")
    git(tmp_path, "clone", "--bare", library, "bare.git")
    git(tmp_path / "bare.git", "remote", "remove", "origin")
    git(tmp_path / "bare.git", "worktree", "add", tree := tmp_path / "tree")
    expected = {plain: "", shop / "vendor/library": shop, tree: tmp_path / "bare.git", library: library}
    for cwd, root in expected.items():
        ours = checkout.describe(str(cwd))
        ours |= {"git_commit": checkout.first_commit(ours)}
        dsh = json.loads(in_node(f"console.log(JSON.stringify(await describe({json.dumps(str(cwd))})))"))
        assert Path(ours.get("git_root", "")) == Path(dsh["git_root"]) == Path(root)
        assert all(ours.get(key, "") == dsh.get(key, "") for key in ("git_remote", "git_commit"))
        assert "hunter2" not in str(ours) and bool(ours["git_commit"]) == (cwd in (tree, library))
