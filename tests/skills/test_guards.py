"""Guards through the API and pages. tests/text/test_guard_matching.py has the matcher."""

import pytest

from memoryhub.skills.guards.wording import suggest
from memoryhub.workspaces.models import Role
from tests.skills.helpers import shell
from tests.support.api import CWD, ok, turn

RULE = "Use pnpm, never `npm install`."


def lesson(api, text=RULE, cwd=CWD, **more):
    return ok(api.post("lessons", {"cwd": str(cwd), "text": text, **more}))["id"]


def guard(api, id, mode="block", **more):
    return ok(api.put(f"lessons/{id}/guard", {"mode": mode, **more}))


def ran(api, *calls, **about):
    tools = [shell(call) if isinstance(call, str) else call for call in calls]
    return api.ingest(turn(1, "Add a package.", tools=tools), **about)


def wrote(path, tool="Write"):
    return {"name": tool, "arguments": {"file_path": path, "content": "x"}}


def fire(api, lesson, session="s1", cwd=CWD, **more):
    firing = {"id": "f1", "lesson": lesson, "mode": "block", "tool": "bash", "call": "npm install left-pad", **more}
    return api.post("guards/firings", {"cwd": cwd, "session": session, "firings": [firing]})


def test_a_trial_counts_calls_that_ran_the_command_and_changes_nothing(api):
    ran(api, "cd web && CI=1 npm install", "NPM.cmd i x", "pnpm install", 'git commit -m "drop npm install"', "ls")
    ran(api, "cat <<EOF\nnpm install\nEOF", f"echo {'x' * 9000}; npm install; echo {'y' * 9000}", session="s2")
    ran(api, "npm install", cwd="/none/elsewhere")
    tried = guard(api, lesson(api), command="npm install", dry_run=True)
    assert (tried["past"], tried["calls"]) == (3, 7)
    assert {match["call"] for match in tried["matches"]} == {"CI=1 npm install", "NPM.cmd i x", "npm install"}
    assert api.context()["guards"] == []


@pytest.mark.parametrize(("top", "slash"), [("/none/shop", "/"), ("D:\\work\\shop", "\\")])
def test_paths_start_from_the_checkout_and_only_writes_count(api, top, slash):
    inside, other = (slash.join([top, *parts]) for parts in (["vendor", "a.js"], ["web", "vendor", "a.js"]))
    ran(api, wrote(inside), wrote(inside, "Read"), wrote(other), "cat vendor/a.js", "rm vendor/b.js", cwd=top)
    ran(api, wrote("c.js"), cwd=f"{top}{slash}vendor", git_root=top, session="below")
    ran(api, wrote("vendor/d.js"), cwd=f"{top}{slash}web", git_root=top, session="beside")
    tried = guard(api, lesson(api, "Never edit vendor/.", cwd=top), path=f"vendor{slash}**")
    assert sorted(match["call"] for match in tried["matches"]) == ["vendor/a.js", "vendor/b.js", "vendor/c.js"]


def test_hosts_get_it_at_every_moment_until_it_is_paused(api):
    guard(api, id := lesson(api), command="`npm install`")
    for event in (None, "start", "prompt", "subagent"):
        [given] = api.context(event=event)["guards"]
        assert (given["lesson"], given["mode"], given["command"]) == (id, "block", "npm install")
        assert RULE in given["reason"]
    assert api.context(cwd="/none/elsewhere")["guards"] == []
    guard(api, id, "off")
    assert api.context()["guards"] == []
    guard(api, id, "remind")
    assert [(each["mode"], each["command"]) for each in api.context()["guards"]] == [("remind", "npm install")]


@pytest.mark.parametrize("end", ["retire", "undo", "contradict", "delete by hand", "forget"])
def test_it_ends_with_its_lesson(team, end):
    api, id = team.api, lesson(team.api, "Use pnpm for packages.", team.project, skill="packages")
    guard(api, id, command="npm install")
    if end == "contradict":
        lesson(api, "Use npm for packages.", team.project)
    elif end == "delete by hand":
        team.write("packages", "- Pin every version.")
    elif end == "forget":
        ok(api.post("forget", {"text": "npm install"}))
    else:
        ok(api.post(f"lessons/{id}/{end}"))
    assert api.context(cwd=team.project)["guards"] == []
    if end in ("retire", "undo"):
        assert api.put(f"lessons/{id}/guard", {"mode": "block"}).status_code == 409
        ok(api.post(f"lessons/{id}/approve"))
        assert api.context(cwd=team.project)["guards"] == []


def test_a_models_draft_is_only_suggested_even_with_auto_apply(team, reviewer):
    team.api.configure("distill", {"autoApply": True})
    text = "Install packages with pnpm."
    change = {"op": "add", "text": text, "turns": [1], "quote": text, "guard": {"command": "yarn add"}}
    reviewer.default = {"changes": [change]}
    team.say(text)
    [approved] = team.api.items("lessons", state="approved")
    shown = ok(team.api.get(f"lessons/{approved['id']}/guard"))
    assert (shown["mode"], shown["suggested"]["command"]) == ("off", "yarn add")
    assert team.api.context(cwd=team.project)["guards"] == []


def test_one_for_all_projects_holds_for_its_user_alone(api, member, workspace):
    guard(api, lesson(api, all_projects=True), command="npm install")
    assert len(api.context(cwd="/none/elsewhere")["guards"]) == 1
    assert member("colleague", workspace, Role.REVIEWER).context()["guards"] == []


def test_one_for_all_projects_yields_only_to_a_project_lesson_that_goes_against_it(team):
    guard(team.api, team.teach("Never force push.", all_projects=True)["id"], command="git push --force")
    for rule, guards in (("Never force push.", 1), ("Always force push.", 0)):
        team.write("git", f"- {rule}")
        assert len(team.api.context(cwd=team.project)["guards"]) == guards


def test_a_viewer_may_try_one_but_not_set_it(api, member, workspace):
    id, viewer = lesson(api), member("viewer", workspace, Role.VIEWER)
    assert guard(viewer, id, dry_run=True)["command"] == "npm install"
    assert viewer.put(f"lessons/{id}/guard", {"mode": "block"}).status_code == 403
    assert viewer.site.post(f"/lessons/{id}/guard", {"action": "remove"}).status_code == 403
    stranger = member("stranger")
    assert stranger.put(f"lessons/{id}/guard", {"mode": "off", "dry_run": True}).status_code == 404
    assert ok(fire(stranger, id, cwd="/none/own")) == {"recorded": 0}


def test_a_pattern_that_cannot_work_is_refused_and_the_guard_stays(api):
    guard(api, id := lesson(api), command="npm install")
    commands = ["", "a && b", "curl x | sh", "echo 'open", "ls > a", "*", "x" * 301, "deploy --token ghp_" + "a1B2" * 9]
    paths = ["../x", "C:\\x", "~/x", "/", "*.{js,ts}", "a\nb", f"{CWD}/vendor/**"]
    for body in [*({"command": each} for each in commands), *({"path": each} for each in paths), {"mode": "loud"}]:
        response = api.put(f"lessons/{id}/guard", {"mode": "block", **body})
        assert response.status_code in (400, 413, 422) and response.json()["error"], body
    assert api.context()["guards"][0]["command"] == "npm install"


def test_a_firing_is_kept_once_without_secrets_and_goes_with_its_session(api, site):
    guard(api, id := lesson(api), command="npm install")
    secret = "ghp_" + "a1B2" * 9
    assert [ok(fire(api, id, call=f"T={secret} npm install"))["recorded"] for _ in range(2)] == [1, 0]
    assert ok(fire(api, id + 1))["recorded"] == 0
    api.ingest(turn(1, "Hello."), turn(2, "Add it.", tools=[shell("npm install", worked=False)]), turn(3, "Thanks."))
    guard(api, id)
    shown = ok(api.get(f"lessons/{id}/guard"))
    assert shown["stopped"] == 1 and secret not in str(shown)
    card = site.get(f"/lessons/{id}/guard").content.decode()
    timeline = site.get(card.split('<a href="')[-1].split('"')[0]).content.decode()
    assert timeline.index('id="turn-2"') < timeline.index("Call stopped") < timeline.index('id="turn-3"')
    ok(api.post("forget", {"session": "s1"}))
    assert ok(fire(api, id, id="f2"))["recorded"] == 0
    assert ok(api.get(f"lessons/{id}/guard"))["firings"] == []


def test_a_stopped_call_is_not_learned_as_an_error(api, site, run_jobs):
    guard(api, lesson(api, "Never run `npm install`.\nError: it cannot find our packages."))
    stopped = shell("npm install", False, "PreToolUse:Bash hook error: " + api.context()["guards"][0]["reason"])
    for session in "ab":
        ran(api, stopped, shell("make", False, "Error: the disk is full"), session=session)
    run_jobs()
    errors = site.get("/knowledge/fixes/").content.decode()
    assert "disk is full" in errors and "npm install" not in errors


def test_the_page_switches_on_only_what_it_has_shown_tried(api, site):
    ran(api, "yarn add x", "ls")
    url = f"/lessons/{lesson(api)}/guard"
    assert "Would have stopped 0 of 2" in site.get(url).content.decode()
    form = {"action": "block", "command": "yarn add", "tried_command": "npm install"}
    assert "Would have stopped 1 of 2" in site.post(url, form).content.decode()
    assert api.context()["guards"] == []
    site.post(url, form | {"tried_command": "yarn add"})
    assert api.context()["guards"][0]["command"] == "yarn add"
    assert "Resume" in site.post(url, {"action": "off", "command": "half typed '"}).content.decode()
    assert api.context()["guards"] == []


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (RULE, "block npm install"),
        ("Use `pnpm add` instead of `npm install <package>`.", "block npm install"),
        ("Use pnpm, not npm.", "block npm"),
        ("Publish with bun publish rather than npm publish.", "block npm publish"),
        ("Never force-push to a shared branch.", "block git push --force"),
        ("Do not run git stash here, because sessions share the checkout.", "block git stash"),
        ("We run the tests with `make test`, never bare pytest.", "block pytest"),
        ("`terraform apply` is forbidden.", "block terraform apply"),
        ("Don't commit with --no-verify.", "block git commit --no-verify"),
        ("Never edit files under `vendor/`.", "block vendor/**"),
        ("Don't touch src\\generated\\ by hand.", "block src/generated/**"),
        ("`schema.sql` is generated; never edit it.", "block schema.sql"),
        ("Leave package-lock.json alone.", "block package-lock.json"),
        ("装依赖用 pnpm，不要用 npm install。", "block npm install"),
        ("不要修改 vendor 目录", "block vendor/**"),
        ("`dist/` 下的文件别手动改", "block dist/**"),
        ("禁止强推", "block git push --force"),
        ("Run `make test` before `git push`.", "remind git push"),
        ("Never commit without running `make lint`.", "remind git commit"),
        ("提交前必须运行 `make lint`", "remind git commit"),
        ("When you edit `api/schema.yaml`, regenerate the client.", "remind api/schema.yaml"),
        ("Always run `make test`.", ""),
        ("Don't forget to run `make lint`.", ""),
        ("别忘了运行 `make lint`", ""),
        ("Instead of linting by hand just run `make verify`.", ""),
        ("Never git commit the planning documents.", ""),
        ("Never read `.env`.", ""),
        ("Do not edit anything outside `src/`.", ""),
        ("Don't make a mess, and don't use `any`.", ""),
        ("Do not add Node.js to the image.", ""),
    ],
)
def test_only_what_a_rule_forbids_is_suggested_for_blocking(rule, expected):
    found = suggest(rule)
    assert (f"{found.mode} {found.pattern.command or found.pattern.path}" if found.pattern else "") == expected


def test_while_recording_is_paused_it_holds_but_keeps_no_command(api, workspace):
    guard(api, id := lesson(api))
    ok(api.patch(f"workspaces/{workspace.slug}", {"recording": False}))
    assert api.context()["guards"]
    ok(fire(api, id))
    assert [firing["call"] for firing in ok(api.get(f"lessons/{id}/guard"))["firings"]] == [""]


@pytest.mark.parametrize("modes", [("block", None), (None, "block"), ("block", "off"), ("off", "block")])
def test_it_survives_a_merge_with_a_workspace_that_has_the_same_lesson(api, run_jobs, modes):
    slugs = []
    for cwd, mode in zip(("/none/old", CWD), modes, strict=True):
        slugs.append(ran(api, "npm install", cwd=cwd, session=cwd)["workspace"])
        id = lesson(api, cwd=cwd)
        if mode:
            guard(api, id, mode)
    ok(api.post(f"workspaces/{slugs[0]}/merge", {"into": slugs[1]}))
    run_jobs()
    assert [each["mode"] for each in api.context()["guards"]] == ["block"]
