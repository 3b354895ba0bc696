import json
from pathlib import Path

import pytest
from django.apps import apps
from django.db import models

from memoryhub.jobs import queue
from memoryhub.jobs.models import Job
from memoryhub.operations.workspaces import bringing, declared, journals, rows
from memoryhub.workspaces import team
from memoryhub.workspaces.models import Role, Workspace
from tests.support.api import Api, ok, turn
from tests.workspaces.helpers import files_in, recalled, skills_in, slug_of, teach

SHARED = "Always use pnpm, never npm."


def fill(api, cwd, animal):
    answer = f"The {animal} lockfile was stale, so run `pnpm install` again."
    told = f"From now on, always run `{animal}-check` before a commit."
    api.ingest((f"Why does the {animal} build fail?", answer), (told, "Noted."), cwd=cwd, session=f"session-{animal}")
    api.tool(
        "memory_save", cwd, title=f"About the {animal}", text=f"It is fed at {len(animal)} o'clock, in {animal}ton."
    )
    api.tool("memory_save", cwd, kind="pin", text=f"Greet the {animal}.")
    teach(api, cwd, f"Never feed the {animal}.")
    teach(api, cwd, SHARED)
    return api.items("workspaces", cwd=cwd)[0]["slug"]


def found(api, word, **where):
    return ok(api.get("knowledge/search", q=word, **where))["hits"]


def merge(api, source, target, **more):
    return ok(api.post(f"workspaces/{source}/merge", {"into": target, **more}))


def assert_whole(api, cwds, run_jobs):
    run_jobs(periodic=True)
    (workspace,) = Workspace.objects.all()
    assert api.items("jobs", state="failed") == api.items("knowledge/problems") == []
    logs = "".join(path.read_text("utf-8") for path in workspace.root.glob(".workbuddy/memory/2*.md"))
    approved = [each["text"] for each in api.items("lessons", state="approved")]
    assert sorted(approved) == [SHARED, "Never feed the numbat.", "Never feed the wombat."]
    assert api.items("lessons", state="retired") == []
    for cwd, animal in zip(cwds, ("numbat", "wombat"), strict=True):
        assert len(api.items("turns", session=f"session-{animal}", cwd=cwds[0])) == 2
        assert sum(hit["turn"] == 1 for hit in found(api, animal, cwd=cwd)) == 1
        assert logs.count(f"the {animal} build") == 1
        seen = recalled(api, f"about the {animal}", cwd)
        assert seen.count(f"{animal}ton") == seen.count(f"Greet the {animal}") == 1
    for proposal in api.items("proposals", state="pending"):
        ok(api.post(f"proposals/{proposal['id']}/approve"))
    assert all(f"`{animal}-check`" in skills_in(workspace.root) for animal in ("numbat", "wombat"))
    assert skills_in(workspace.root).count(f"- {SHARED}") == 1


@pytest.fixture(autouse=True)
def _eager(api):
    api.configure("knowledge", {"salience": {"minScore": 0}})
    api.configure("distill", {"minUserMessages": 1})


@pytest.mark.parametrize("kinds", ["hosted hosted", "hosted linked", "linked hosted", "linked linked"])
@pytest.mark.parametrize("has_caught_up", [True, False])
def test_a_merge_loses_and_doubles_nothing(api, repository, run_jobs, home, kinds, has_caught_up):
    cwds = [repository(n) if kind == "linked" else f"/none/{n}" for n, kind in zip("ab", kinds.split(), strict=True)]
    source, target = fill(api, cwds[0], "numbat"), fill(api, cwds[1], "wombat")
    if has_caught_up:
        run_jobs()
    merged = merge(api, source, target)
    assert (merged["slug"], merged["linked"]) == (target, "linked" in kinds)
    assert_whole(api, cwds, run_jobs)
    assert not (home / "workspaces" / source).exists()
    assert slug_of(api, cwds[0]) == slug_of(api, "", workspace=source) == target
    if kinds == "linked linked":  # the old folder is one more checkout
        assert skills_in(cwds[0]) == skills_in(cwds[1])


@pytest.mark.parametrize(("step", "call"), [("_put", 2), ("finish", 1), ("empty_hosted", 1), ("empty_hosted", 2)])
def test_a_merge_that_is_cut_short_is_finished_by_its_job(api, run_jobs, monkeypatch, step, call):
    source, target = fill(api, "/none/a", "numbat"), fill(api, "/none/b", "wombat")
    run_jobs()
    module, calls = journals if step == "finish" else bringing, []
    real = getattr(module, step)

    def failing(*given):
        calls.extend([] if given[-1] is True else [1])  # not the dry run
        if len(calls) == call:
            raise OSError("cut short")
        return real(*given)

    with monkeypatch.context() as patch:
        patch.setattr(module, step, failing)
        api.client.raise_request_exception = False
        assert api.post(f"workspaces/{source}/merge", {"into": target}).status_code >= 500
    queue.retry(Job.objects.filter(failed=True))
    assert_whole(api, ["/none/a", "/none/b"], run_jobs)


def test_a_preview_says_what_would_happen_and_changes_nothing(api, member, repository, run_jobs):
    source, target = fill(api, "/none/a", "numbat"), fill(api, shop := repository("shop"), "wombat")
    member("vera", Workspace.objects.get(slug=source), Role.VIEWER)
    api.configure("distill", {"minUserMessages": 5}, workspace=source)
    run_jobs()
    before = files_in(shop)
    preview = merge(api, source, target, dry_run=True)["preview"]
    assert preview["rows"]["sessions"] == 1 and preview["files"][".workbuddy/memory/MEMORY.md"] == "joined"
    assert "vera can then read what shop holds." in preview["notes"] and "minUserMessages" in str(preview["notes"])
    assert api.post(f"workspaces/{source}/merge", {"into": target, "dryrun": True}).status_code == 422
    assert files_in(shop) == before and Workspace.objects.count() == 2


def test_members_tokens_settings_and_what_was_forgotten_come_along(api, caller, member):
    source, target = slug_of(api, "/none/a", session="gone"), slug_of(api, "/none/b")
    vera = member("vera", Workspace.objects.get(slug=source), Role.ADMIN)
    limited = Api(team.issue_token(caller.user, "limited", [source]))
    api.configure("distill", {"minUserMessages": 5, "enabled": False}, workspace=source)
    api.configure("distill", {"minUserMessages": 7}, workspace=target)
    for what in ({"session": "gone"}, {"text": "zanzibar"}):
        ok(api.post("forget", what | {"workspace": source}))
    assert vera.post(f"workspaces/{source}/merge", {"into": target}).status_code == 404
    assert api.post(f"workspaces/{source}/merge", {"into": source}).status_code == 422

    merge(api, source, target)
    assert [each["slug"] for client in (vera, limited) for each in client.items("workspaces")] == [target] * 2
    settings = ok(api.get("settings/distill", workspace=target))
    assert (settings["minUserMessages"], settings["enabled"]) == (7, False)
    assert api.ingest("hello", cwd="/none/b", session="gone")["forgotten"] == 1
    api.ingest("I live in zanzibar.", cwd="/none/b", session="new")
    assert "zanzibar" not in str(api.items("turns", session="new"))


@pytest.mark.parametrize(
    ("theirs", "ours", "sessions"),
    [
        (["ant", "bee"], ["ant", "bee"], {"s1": 2}),
        (["ant"], ["ant", "bee"], {"s1": 2}),
        (["ant", "bee"], ["ant"], {"s1": 2}),
        (["ant", "bee"], ["cat"], {"s1": 1, "s1~a": 2}),
    ],
)
def test_one_session_id_in_both(api, run_jobs, theirs, ours, sessions):
    for cwd, animals in (("/none/a", theirs), ("/none/b", ours)):
        turns = [turn(n, f"Why is the {each} red?", time="2026-03-04T10:00:00Z") for n, each in enumerate(animals)]
        api.ingest(*turns, cwd=cwd)
    run_jobs()
    merge(api, "a", "b")
    run_jobs()
    assert {each["id"]: each["turns"] for each in api.items("sessions")} == sessions
    assert all(len(found(api, animal)) == 1 for animal in {*theirs, *ours})


def test_a_lesson_that_both_had_keeps_its_guard(api):
    for cwd, mode in (("/none/a", "block"), ("/none/b", "off")):
        ok(api.put(f"lessons/{teach(api, cwd, SHARED)['id']}/guard", {"mode": mode, "command": "npm install"}))
    merge(api, "a", "b")
    assert [each["mode"] for each in api.context("", "/none/b")["guards"]] == ["block"]


def test_a_session_that_went_on_in_the_other_is_put_together(api, run_jobs):
    log = Path(__file__).parents[1] / "hosts/data/dsh/en-conventions.v4.jsonl"
    events = [json.loads(line) for line in log.read_text("utf-8").splitlines()[1:]]
    for cwd, piece in (
        ("/none/a", events[: len(events) // 2 + 5]),
        ("/none/b", events[len(events) // 2 :]),
        ("/c", events),
    ):
        ok(api.post("ingest", {"session": {"id": "s1", "cwd": cwd, "host": "dsh"}, "events": piece}))
    run_jobs()
    merge(api, "a", "b")
    merged, whole = ([(t["user"], t["assistant"]) for t in api.items("turns", session="s1", workspace=w)] for w in "bc")
    assert merged == whole and {each["turns"] for each in api.items("sessions")} == {len(whole)}


def test_different_skills_of_one_name_both_stay(api, repository):
    for name in ("a", "b"):
        folder = repository(name) / ".agents/skills/deploy"
        folder.mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nname: deploy\ndescription: Deploys {name}.\n---\nRun it.\n", "utf-8")
        (folder / "run.sh").write_text(f"echo {name}\n", "utf-8")
        slug_of(api, folder)
    before = files_in(folder)
    merge(api, "a", "b")
    assert {each["name"]: each["description"] for each in api.items("skills", owner="all")} == {
        "deploy": "Deploys b.",
        "deploy-2": "Deploys a.",
    }
    assert files_in(folder) == before and (folder.with_name("deploy-2") / "run.sh").read_text("utf-8") == "echo a\n"


def test_documents_in_two_folders_of_their_own_all_stay(api, run_jobs, tmp_path):
    for name, animal in (("a", "numbat"), ("b", "wombat")):
        api.configure("knowledge", {"root": str(tmp_path / name)}, cwd=f"/none/{name}")
        api.ingest(f"Why is the {animal} red?", cwd=f"/none/{name}", session=animal)
    run_jobs()
    merge(api, "a", "b")
    run_jobs()
    assert len(found(api, "numbat", workspace="b")) == len(found(api, "wombat", workspace="b")) == 1


def test_a_file_in_conflict_stops_it_before_anything_moves(api, repository):
    source, target = fill(api, "/none/a", "numbat"), fill(api, shop := repository("shop"), "wombat")
    (shop / ".workbuddy/memory/PINNED.md").write_text("<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> main\n", "utf-8")
    before = files_in(shop)
    assert "PINNED.md" in api.post(f"workspaces/{source}/merge", {"into": target}).json()["error"]
    assert files_in(shop) == before and not Job.objects.filter(kind="workspaces.merge").exists()


def test_every_relation_to_a_workspace_is_handled():
    """If this fails, add `Clash(TheModel)` to the app's moving.py, with a way to combine two rows if need be."""
    handled = {clash.model for clash in declared.clashes()}
    for field in rows.references_to(Workspace):
        assert field.remote_field.on_delete in (models.CASCADE, models.SET_NULL), field
        if any(rows.unique_with(field)) and not field.model._meta.auto_created:
            assert field.model in handled, f"two workspaces' rows of {field.model._meta.label} can clash"
    loose = [
        field
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if "workspace" in field.name and not field.is_relation
    ]
    assert loose == [], "a merge follows only foreign keys"


@pytest.mark.parametrize("kind", ["hosted", "linked"])
def test_a_delete_leaves_nothing_of_ours_and_all_of_the_projects(api, repository, run_jobs, home, kind):
    shop = repository("shop")
    cwd = shop if kind == "linked" else "/none/shop"
    slug = fill(api, cwd, "numbat")
    fill(api, "/none/other", "wombat")
    run_jobs()
    before, pk = files_in(shop), Workspace.objects.get(slug=slug).pk
    for asked in (api.delete(f"workspaces/{slug}", dry_run=True), api.delete(f"workspaces/{slug}", {"dry_run": True})):
        assert ok(asked)["preview"]["rows"]["turns"] == 2

    assert ok(api.delete(f"workspaces/{slug}"))["slug"] == slug
    run_jobs(periodic=True)
    assert files_in(shop) == before
    assert [each["slug"] for each in api.items("workspaces")] == ["other"] and found(api, "wombat")
    assert not [path for path, data in files_in(home).items() if b"numbat" in data]
    assert not any(f.model._base_manager.filter(**{f.name: pk}).exists() for f in rows.references_to(Workspace))
    assert slug_of(api, cwd) == "shop" and len(api.items("sessions", cwd=cwd)) == 1


def test_documents_kept_in_the_project_survive_a_delete_and_do_not_bring_it_back(api, repository, run_jobs):
    shop = repository("shop")
    api.configure("knowledge", {"root": str(shop / "notes")})
    fill(api, shop, "numbat")
    run_jobs()
    before = files_in(shop)
    ok(api.delete("workspaces/shop"))
    run_jobs(periodic=True)
    assert files_in(shop) == before and api.items("workspaces") == []
