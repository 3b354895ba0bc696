import os
import shutil
import subprocess

import pytest

from memoryhub.errors import Forbidden, Unavailable
from memoryhub.workspaces import locations, resolve
from memoryhub.workspaces.models import Role, Workspace
from tests.support.api import CWD, turn


def slug_of(api, cwd, **about):
    return api.ingest("hello", cwd=cwd, **about)["workspace"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_subfolders_and_worktrees_share_their_repository(api, tmp_path):
    main, tree = tmp_path / "shop", tmp_path / "elsewhere" / "feature"
    (main / "src").mkdir(parents=True)
    git = ["git", "-C", main, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", tree]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    assert {slug_of(api, cwd) for cwd in (tree, main / "src", main)} == {"shop"}
    assert Workspace.objects.get().root == main.resolve()


def test_a_repository_inside_a_workspace_is_its_own(api, project):
    (project / "vendor" / ".git").mkdir(parents=True)
    assert [slug_of(api, project), slug_of(api, project / "vendor")] == ["shop-api", "vendor"]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("/none/shop", "/none/shop/src/", True),
        ("/none/shop", "/none/shop/../shop", True),
        ("/none/shop", "/none/shop-2", False),
        ("/none/a/shop", "/none/b/shop", False),
        ("/none/shop", "/none/Shop", False),
        ("D:\\work\\Shop", "d:/WORK/shop/api", True),
        ("D:\\work\\shop", "\\\\?\\D:\\work\\shop\\", True),
        ("D:\\work\\shop", "E:\\work\\shop", False),
        ("\\\\nas\\code\\商城", "\\\\NAS\\code\\商城\\src", True),
        ("C:\\Users\\li", "C:\\Users\\li\\shop", False),
        ("/home/nobody-here", "/home/nobody-here/shop", False),
    ],
)
def test_folders_are_told_apart(api, first, second, same):
    assert (slug_of(api, first) == slug_of(api, second)) is same


def test_a_remote_joins_clones_and_keeps_no_credentials(api):
    one = slug_of(api, "/none/a", git_remote="https://li:hunter2@git.example.com/Team/Shop.git")
    assert slug_of(api, "D:\\b", git_remote="git@git.example.com:team/shop") == one
    assert slug_of(api, "D:\\b\\src") == one
    assert "hunter2" not in str(list(Workspace.objects.get().locations.values()))
    assert locations.plain_remote("ssh://git@git.example.com:2222/team/shop/") == "git.example.com/team/shop"
    assert locations.plain_remote("../origin") == locations.plain_remote("C:/repos/shop") == ""


@pytest.mark.parametrize(
    "cwd", ["/none/../../..x", "/none/CON", "/none/all", "/none/" + "长" * 300, "C:\\", "/none/?*"]
)
def test_any_folder_name_stays_in_the_data_folder(caller, home, cwd):
    workspace = resolve.enter(caller, cwd)
    assert workspace.path().parent == home.resolve() / "workspaces"
    assert workspace.slug not in ("all", "con")
    workspace.path().mkdir(parents=True)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_cannot_lead_outside_and_a_lost_folder_is_not_made_again(caller, project, tmp_path):
    workspace = resolve.enter(caller, str(project))
    (project / ".agents").symlink_to(tmp_path)
    with pytest.raises(Forbidden):
        workspace.path(".agents", "skills")
    project.rename(tmp_path / "moved")
    with pytest.raises(Unavailable):
        workspace.path("MEMORY.md")


def test_claiming_a_folder_or_remote_gives_no_access(api, member):
    remote = "git@git.example.com:team/shop"
    theirs = slug_of(api, CWD, git_remote=remote)
    outsider = member("outsider")
    assert outsider.items("sessions", cwd=CWD) == []
    assert slug_of(outsider, CWD, session="mine", git_remote=remote) != theirs
    assert [each["id"] for each in outsider.items("sessions")] == ["mine"]
    assert outsider.get("sessions", workspace=theirs).status_code == 404


def test_the_owner_does_not_join_whoever_claimed_the_folder_first(api, member):
    outsider = member("outsider")
    claimed = slug_of(outsider, CWD, session="bait")
    assert slug_of(api, CWD) != claimed
    assert [each["id"] for each in outsider.items("sessions")] == ["bait"]


def test_members_link_only_under_a_workspace_root(api, member, project, monkeypatch):
    assert not Workspace.objects.get(slug=slug_of(member("first"), project)).is_linked
    monkeypatch.setenv("MEMORYHUB_WORKSPACE_ROOTS", str(project.parent))
    assert Workspace.objects.get(slug=slug_of(member("second"), project)).is_linked
    refused = member("third").post("ingest", {"session": {"id": "s", "cwd": str(project)}, "turns": [turn(1)]})
    assert refused.status_code == 403


def test_a_viewer_cannot_ingest(workspace, member):
    body = {"session": {"id": "s", "cwd": CWD}, "turns": [turn(1)]}
    assert member("viewer", workspace, Role.VIEWER).post("ingest", body).status_code == 403
    assert member("reviewer", workspace, Role.REVIEWER).post("ingest", body).json()["workspace"] == workspace.slug
