"""One project in many folders, and folders that move."""

import shutil
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.workspaces import resolve
from tests.support.api import ok
from tests.workspaces.helpers import clone, commit, files_in, git, recalled, skills_in, slug_of, teach

REMOTE = "git@git.example.com:team/shop.git"
RULE = "Always use pnpm, never npm."
MEMORY = ".workbuddy/memory/MEMORY.md"
WOMBAT = {"title": "Wombat cache", "text": "The wombat cache is cleared before each release."}


def described(api, slug="shop"):
    return ok(api.get(f"workspaces/{slug}"))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


@pytest.mark.parametrize("remote", [REMOTE, ""])
@pytest.mark.parametrize("move", [Path.rename, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_a_move_is_followed(api, repository, run_jobs, remote, move):
    old = repository("shop", remote)
    api.tool("memory_save", old, **WOMBAT)
    teach(api, old, RULE)
    api.ingest("Why does the numbat build fail?", cwd=old)
    move(old, new := old.with_name("storefront"))
    run_jobs()
    assert api.items("jobs", state="failed") and described(api)["gone"]

    assert "cleared before" in recalled(api, "wombat cache", new)
    assert api.tool("memory_save", new, title="Ports", text="The gateway listens on 8443.")["result"] == "saved"
    run_jobs()
    assert [(each["slug"], each["folder"]) for each in api.items("workspaces")] == [("shop", str(new))]
    assert "8443" in (new / MEMORY).read_text("utf-8") and not old.exists()
    assert api.items("jobs", state="failed") == []
    assert [each["state"] for each in api.items("lessons")] == ["approved"]


def test_foreseeing_a_move_writes_nothing(api, caller, repository):
    slug_of(api, old := repository("shop"))
    new = old.rename(old.with_name("storefront"))
    with CaptureQueriesContext(connection) as queries:
        assert resolve.foresee(caller, str(new)).root == new
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_a_new_clone_of_a_deleted_folder_gets_the_approved_lessons_back(api, repository, run_jobs, tmp_path):
    old = repository("shop", REMOTE)
    teach(api, old, RULE)
    commit(old)
    teach(api, old, "Never edit the vendor folder.")
    teach(api, old, "Always squash before merging.")
    teach(api, old, "Always tag releases.", "releasing")
    new = clone(old, tmp_path / "again", REMOTE)
    shutil.rmtree(old)
    slug_of(api, new)
    run_jobs()
    assert [each["state"] for each in api.items("lessons")] == ["approved"] * 4
    assert all(skills_in(new).count(word) == 1 for word in ("use pnpm", "edit the vendor", "squash before"))


def test_memory_that_went_with_a_deleted_clone_is_offered_again(api, repository, run_jobs, tmp_path):
    old = repository("shop", REMOTE)
    api.tool("memory_save", old, title="Queue", text="The queue holds 77 jobs.")
    commit(old)
    slug_of(api, new := clone(old, tmp_path / "again", REMOTE))
    api.tool("memory_save", new, title="Host", text="Staging is called heron.")
    ok(api.post(f"proposals/{api.tool('memory_retract', new, entry='Host')['id']}/approve"))
    api.tool("memory_save", new, title="Kiln", text="The kiln uses port 7412.")
    api.tool("memory_save", new, kind="pin", text="Deploy on Tuesdays only.")
    shutil.rmtree(old)
    slug_of(api, new)
    run_jobs()
    pin, entry = api.items("proposals", state="pending")
    assert pin["content"].endswith("\nDeploy on Tuesdays only.\n")
    ok(api.post(f"proposals/{entry['id']}/approve"))
    assert "7412" in recalled(api, "kiln port", new)


def test_copies_of_one_template_stay_apart(api, repository, tmp_path):
    first = repository("one")
    second = shutil.copytree(first, tmp_path / "two")
    assert slug_of(api, first) != slug_of(api, second)
    assert [each["why"] for each in described(api, "one")["twins"]] == ["They have the same first commit."]


def test_local_clones_join_whichever_comes_first(api, repository, tmp_path):
    origin = repository("origin")
    folders = [clone(origin, tmp_path / "a"), origin, clone(origin, tmp_path / "b")]
    assert len({slug_of(api, folder) for folder in folders}) == 1


def test_a_new_remote_or_an_amended_first_commit_keeps_the_workspace(api, repository, tmp_path):
    shop = repository("shop")
    slug_of(api, shop)
    git(shop, "commit", "--amend", "--allow-empty", "-m", "Other words")
    git(shop, "reflog", "expire", "--expire=now", "--all")
    assert slug_of(api, shop) == "shop"
    for change in (["add", "origin", "git@git.example.com:templates/web"], ["set-url", "origin", REMOTE]):
        git(shop, "remote", *change)
        assert slug_of(api, shop) == "shop"
    assert slug_of(api, "/none/next", git_remote="git@git.example.com:templates/web") == "next"


def test_hosted_becomes_linked_and_brings_what_it_had(api, repository, run_jobs, home):
    slug = api.ingest("Why does the numbat build fail?", cwd="/none/feature", git_remote=REMOTE)["workspace"]
    api.tool("memory_save", "/none/feature", **WOMBAT)
    api.tool("memory_save", "/none/feature", kind="pin", text="Deploy on Tuesdays only.")
    teach(api, "/none/feature", RULE)
    run_jobs()
    shop = repository("shop", REMOTE)
    write(shop / MEMORY, own := "# Notes\r\n\r\n## Quokka port\r\nThe quokka service listens on 7001.\r\n")

    assert slug_of(api, shop) == slug
    run_jobs()
    assert (described(api, slug)["folder"], described(api, slug)["name"]) == (str(shop), "shop")
    assert (shop / MEMORY).read_bytes().startswith(own.encode()) and RULE in skills_in(shop)
    seen = recalled(api, "wombat cache and quokka port", shop)
    assert "cleared before" in seen and "7001" in seen and "Tuesdays" in seen
    assert "".join(path.read_text("utf-8") for path in shop.glob(".workbuddy/memory/2*.md")).count("numbat") == 1
    assert not (home / "workspaces" / slug).exists()
    assert [each["state"] for each in api.items("lessons")] == ["approved"]


def test_a_members_workspace_is_never_linked_into_the_owners_folder(api, member, repository, run_jobs):
    mallory = member("mallory")
    slug = slug_of(mallory, "/none/shop", git_remote=REMOTE)
    teach(mallory, "/none/shop", RULE)
    mallory.site.post(f"/team/workspaces/{slug}/members", {"name": api.user.username, "role": 3})
    slug_of(api, shop := repository("shop", REMOTE))
    run_jobs()
    assert not described(api, slug)["linked"] and skills_in(shop) == ""


@pytest.fixture(params=["worktree", "clone"])
def pair(request, api, repository, tmp_path):
    """The first checkout, and another."""
    first, other = repository("shop", REMOTE), tmp_path.resolve() / "other"
    git(first, "worktree", "add", other) if request.param == "worktree" else clone(first, other, REMOTE)
    assert [slug_of(api, folder, host="claude-code") for folder in (first, other)] == ["shop", "shop"]
    return first, other


def test_every_checkout_gets_the_lessons_and_loses_the_retired(api, pair, run_jobs):
    first, other = pair
    lesson = teach(api, other, RULE)
    teach(api, first, "Never edit the vendor folder.")
    places = [(folder, place) for folder in pair for place in (".agents/skills", ".claude/skills")]
    assert all(RULE in skills_in(*place) for place in places)
    assert git(other, "status", "--porcelain") == ""
    ok(api.post(f"lessons/{lesson['id']}/retire"))
    assert not any(RULE in skills_in(*place) for place in places)


def test_a_later_checkout_gets_them_at_its_first_call(api, repository, run_jobs, tmp_path):
    teach(api, shop := repository("shop"), RULE)
    git(shop, "worktree", "add", tmp_path / "later")
    api.context("", tmp_path / "later")
    run_jobs()
    assert RULE in skills_in(tmp_path / "later")


def test_no_copy_makes_a_pull_fail(api, pair, run_jobs):
    first, other = pair
    teach(api, other, RULE)
    for more in ("Never edit the vendor folder.", "Always squash before merging."):
        commit(first)
        teach(api, other, more)
        git(other, "pull", "--ff-only", first, "main")
        slug_of(api, other)
        run_jobs()
        assert RULE in skills_in(other) and git(other, "status", "--porcelain") == ""


def test_a_folder_that_holds_another_repository_now_gets_no_copies(api, pair, repository):
    first, other = pair
    shutil.rmtree(other)
    repository("other", "git@git.example.com:client/secret")
    teach(api, first, RULE)
    assert skills_in(other) == ""


def test_a_checkouts_own_memory_is_read_there(api, pair):
    first, other = pair
    api.tool("memory_save", first, **WOMBAT)
    write(other / MEMORY, (first / MEMORY).read_text("utf-8") + "\n## Quokka port\nThe quokka listens on 7001.\n")
    write(other / ".workbuddy/memory/PINNED.md", "- This branch ships on Fridays.\n")
    seen = recalled(api, "wombat cache and quokka port", other)
    assert seen.count("cleared before") == 1 and "7001" in seen and "Fridays" in seen
    assert "7001" in api.tool("memory_search", other, q="quokka port")["text"]
    assert "7001" not in recalled(api, "quokka port", first)


def test_what_was_changed_since_a_checkouts_commit_does_not_come_back(api, pair):
    first, other = pair
    api.tool("memory_save", first, **WOMBAT)
    api.tool("memory_save", first, kind="pin", text="Deploy on Tuesdays only.")
    shutil.copytree(first / ".workbuddy", other / ".workbuddy")
    write(first / ".workbuddy/memory/PINNED.md", "")
    write(first / MEMORY, (first / MEMORY).read_text("utf-8").replace("cleared before", "warmed after"))
    seen = recalled(api, "wombat cache", other)
    assert "warmed after" in seen and "cleared before" not in seen and "Tuesdays" not in seen


@pytest.mark.parametrize("returns_as", ["shop", "storefront"])
def test_another_checkout_stands_in_until_the_folder_turns_up(api, pair, run_jobs, returns_as):
    first, other = pair
    api.tool("memory_save", first, **WOMBAT)
    away = first.rename(first.with_name("away"))
    api.post("tools/memory_save", {"cwd": str(other), "args": {"title": "Ports", "text": "It listens on 8443."}})
    is_clone = (other / ".git").is_dir()  # a worktree is broken without its repository
    assert described(api)["folder"] == str(other if is_clone else first)
    run_jobs()
    back = away.rename(first.with_name(returns_as))
    assert slug_of(api, back) == "shop"
    run_jobs()
    seen = recalled(api, "wombat cache and ports", back)
    assert described(api)["folder"] == str(back) and "cleared before" in seen and ("8443" in seen) == is_clone


@pytest.mark.parametrize("what", [{"text": "wombat"}, {"session": "told"}])
def test_forgetting_reaches_the_folder_that_a_workspace_has_left(api, pair, run_jobs, what):
    first, other = pair
    api.ingest("Why does the wombat build fail?", cwd=first, session="told")
    api.tool("memory_save", first, "told", **WOMBAT)
    run_jobs()
    ok(api.patch("workspaces/shop", {"folder": str(clone(first, other.with_name("third"), REMOTE))}))
    assert b"wombat" in b"".join(files_in(first).values())
    ok(api.post("forget", what))
    assert b"wombat" not in b"".join(files_in(first).values()).lower()


def test_private_files_are_ignored_in_a_clone_that_brought_only_memory(api, repository, run_jobs):
    shop = repository("shop")
    write(shop / MEMORY, "# Notes\n")
    commit(shop)
    api.ingest("Why does the numbat build fail?", cwd=shop)
    run_jobs()
    assert list(shop.glob(".workbuddy/memory/2*.md")) and git(shop, "status", "--porcelain") == ""


def test_dotfiles_do_not_swallow_the_projects_below(api):
    home = Path.home().resolve()
    git(home, "init")
    git(home, "remote", "add", "origin", "git@git.example.com:li/dotfiles")
    for name in ("shop", "blog"):
        (home / "code" / name).mkdir(parents=True)
    assert [slug_of(api, cwd) for cwd in (home, home / "code/shop", home / "code/blog")][1:] == ["shop", "blog"]
    reported = {"git_root": "C:\\Users\\li", "git_remote": "git@git.example.com:li/dotfiles"}  # by 0.1.0's hook
    assert [slug_of(api, f"C:\\Users\\li\\{name}", **reported) for name in ("one", "two")] == ["one", "two"]


def test_a_submodule_has_its_parents_rules(api, repository, run_jobs):
    shop = repository("shop", REMOTE)
    git(shop, "submodule", "add", repository("library"), "vendor/library")
    api.tool("memory_save", shop, **WOMBAT)
    teach(api, shop, RULE)
    assert slug_of(api, inner := shop / "vendor/library") == "shop"
    run_jobs()
    assert RULE in skills_in(inner) and "cleared before" in recalled(api, "wombat cache", inner)
    assert git(inner, "status", "--porcelain") == ""


@pytest.mark.parametrize("bare", ["shop.git", "shop/.bare"])
def test_a_bare_clones_worktrees_share_one_workspace(api, repository, run_jobs, tmp_path, bare):
    git(tmp_path, "clone", "--bare", repository("origin"), bare)
    git(tmp_path / bare, "remote", "remove", "origin")
    trees = [tmp_path / "shop" / name for name in ("feature", "main")]
    for tree in trees:
        git(tmp_path / bare, "worktree", "add", tree)
    assert [slug_of(api, tree) for tree in trees] == ["shop", "shop"]
    teach(api, trees[0], RULE)
    assert all(RULE in skills_in(tree) for tree in trees)


GONE = [
    "/Users/li/conductor/workspaces/shop/lisbon",
    "/Users/li/conductor/workspaces/shop/oslo/web",
    "/Users/li/code/shop/.claude/worktrees/fix-login",
    "/Users/li/.codex/worktrees/a1b2/shop",
    "/Users/li/.codex/worktrees/c3d4/shop/api",
    "/Users/li/.cursor/worktrees/shop/xyz",
    "/Users/li/code/shop",
]


@pytest.mark.parametrize("first", range(len(GONE)))
@pytest.mark.parametrize("spelt", [str, lambda cwd: "C:" + cwd.replace("/", "\\")])
def test_worktrees_that_have_gone_are_one_project(api, first, spelt):
    for cwd in GONE[first:] + GONE[:first]:
        assert [slug_of(api, spelt(cwd.replace("shop", name))) for name in ("shop", "blog")] == ["shop", "blog"]


def test_the_real_checkout_takes_over_from_worktrees_that_have_gone(api, repository, run_jobs):
    slug_of(api, GONE[0])
    assert slug_of(api, shop := repository("shop", REMOTE)) == "shop"
    assert slug_of(api, shop / ".claude/worktrees/gone/src") == "shop"
    run_jobs()
    assert described(api)["folder"] == str(shop)
    assert slug_of(api, repository("client/shop")) != "shop"


def test_a_gone_worktree_is_not_given_to_one_of_two_namesakes_or_to_another_user(api, member):
    known = {slug_of(api, f"/none/{owner}/shop") for owner in ("work", "play")}
    assert slug_of(api, GONE[0]) not in known
    assert slug_of(member("vera"), GONE[3]) not in {*known, slug_of(api, GONE[0])}


def test_a_drives_root_is_no_project(api):
    assert {slug_of(api, cwd) for cwd in ("C:\\", "d:", "/", "/mnt/c")} == {"no-project"}
    assert slug_of(api, "C:\\shop") == "shop" and not described(api, "no-project")["linked"]
