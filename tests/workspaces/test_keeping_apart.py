"""Nobody's words in another's workspace."""

import shutil

import pytest

from memoryhub.knowledge.catalogue import scanning
from memoryhub.workspaces.models import Role, Workspace
from tests.support.api import ok, turn
from tests.workspaces.helpers import recalled, slug_of

HIS, HERS = ({"git_root": "/workspace", "git_remote": f"git@git.example.com:{name}/app"} for name in ("his", "hers"))


def add(admin, slug, client, role=Role.REVIEWER):
    fields = {"name": client.user.username, "role": role.value if role else ""}
    assert admin.site.post(f"/team/workspaces/{slug}/members", fields).status_code == 302


@pytest.mark.parametrize("added_first", [False, True])
def test_two_people_at_one_path_stay_apart(member, added_first):
    he, she = member("he"), member("she")
    his = slug_of(he, "/workspace", **HIS)
    he.tool("memory_save", "/workspace", kind="pin", text="Deploy on Tuesdays only.")
    if not added_first:
        slug_of(she, "/workspace", **HERS)
    add(he, his, she)
    assert slug_of(she, "/workspace", session="hers", **HERS) != his
    assert slug_of(she, "/workspace/src") != his
    assert "Tuesdays" not in recalled(she, "deploy", "/workspace", **HERS)
    assert "hers" not in [each["id"] for each in he.items("sessions")]
    assert "Tuesdays" in recalled(she, "deploy", "/workspace", **HIS)


def test_her_repository_does_not_join_his_plain_folder_at_the_same_path(member):
    he, she = member("he"), member("she")
    add(he, his := slug_of(he, "/workspace"), she)
    assert slug_of(she, "/workspace", **HERS) != his


@pytest.mark.parametrize("about", [{}, HIS], ids=["folder", "remote"])
def test_being_added_never_redirects_a_project(member, about):
    he, she = member("he"), member("she")
    his, hers = slug_of(he, "/workspace", **about), slug_of(she, "/workspace", **about)
    add(he, his, she)
    assert slug_of(she, "/workspace", **about) == slug_of(she, "/workspace/src", **about) == hers != his


def test_one_users_two_repositories_at_one_path_stay_apart(api):
    first, second = (slug_of(api, "/workspace", **about) for about in (HIS, HERS))
    assert first != second
    for about, slug in ((HIS, first), (HERS, second)):
        assert slug_of(api, "/workspace", **about) == slug
        assert slug_of(api, "/workspace") == slug  # a tool that reports no remote means the latest
    assert [each["label"] for each in api.items("workspaces")] == ["workspace (his/app)", "workspace (hers/app)"]


def test_without_remotes_the_first_commit_tells_them_apart_and_follows_a_move(api):
    def at(cwd, commit):
        return slug_of(api, cwd, git_root=cwd, git_commit=commit * 40)

    first, second = at("/workspace", "a"), at("/workspace", "b")
    assert first != second and [at("/workspace", "a"), at("/none/moved", "b")] == [first, second]


@pytest.mark.parametrize("remotes", [(HIS["git_remote"], HERS["git_remote"]), ("", "")])
def test_a_linked_folder_that_holds_another_repository_is_given_up(api, repository, run_jobs, remotes):
    app = repository("app", remotes[0])
    first = slug_of(api, app)
    api.tool("memory_save", app, kind="pin", text="Deploy on Tuesdays only.")
    run_jobs()
    away = shutil.move(app, app.with_name("away"))
    repository("app", remotes[1])
    assert slug_of(api, app) != first and "Tuesdays" not in recalled(api, "deploy", app)
    assert slug_of(api, away) == first
    run_jobs()
    assert "Tuesdays" in recalled(api, "deploy", away)
    assert sorted(Workspace.objects.values_list("folder", flat=True)) == [str(app), str(away)]


def test_a_container_does_not_take_the_servers_folder_of_the_same_path(api, repository):
    app = repository("app", HIS["git_remote"])
    linked, other = slug_of(api, app), slug_of(api, app, git_root=str(app), git_remote=HERS["git_remote"])
    assert {each["slug"]: each["linked"] for each in api.items("workspaces")} == {linked: True, other: False}


@pytest.mark.parametrize(
    "ending", ["\x01", "\x1c", "\x1f", "\x7f", "\u200b", "\ufeff", "\u2028x", '"\nworkspace: "shop']
)
def test_a_members_cwd_cannot_move_a_document(api, member, run_jobs, ending):
    api.configure("knowledge", {"salience": {"minScore": 0}})
    slug_of(api, "/none/shop")
    mallory = member("mallory")
    own = slug_of(mallory, "/none/own")
    mallory.ingest("Why is the numbat red?", cwd=f"/none/shop{ending}", workspace=own)
    run_jobs()
    scanning.scan(everything=True)
    scanning.refresh_indexes(10)
    hits = ok(api.get("knowledge/search", q="numbat"))["hits"]
    assert [hit["workspace"] for hit in hits] == [own]


def test_a_removed_members_agent_is_refused(api, site, member):
    api.site, vera = site, member("vera")
    slug = slug_of(api, "/workspace", **HIS)
    add(api, slug, vera)
    assert slug_of(vera, "/none/clone", git_remote=HIS["git_remote"]) == slug
    add(api, slug, vera, None)
    for place in ({"cwd": "/none/clone/src"}, {"cwd": "/none/new", "git_remote": HIS["git_remote"]}):
        assert vera.post("ingest", {"session": {"id": "s", **place}, "turns": [turn(1)]}).status_code == 403
        assert vera.post("context", {**place, "q": "hello"}).status_code == 403
    assert Workspace.objects.count() == 1
    assert slug_of(vera, "/workspace", **HERS) != slug


def test_so_is_one_who_was_removed_before_their_first_turn(api, site, member):
    api.site, vera = site, member("vera")
    slug = slug_of(api, "/workspace", **HIS)
    for role in (Role.REVIEWER, None):
        add(api, slug, vera, role)
    assert vera.post("context", {"cwd": "/workspace", **HIS}).status_code == 403
