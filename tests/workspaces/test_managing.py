"""Renaming, relinking and pausing, by API, page and command."""

import json
from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memoryhub.receipts.models import Receipt
from memoryhub.workspaces.models import Role, Workspace
from tests.support.api import CWD, ok, turn
from tests.workspaces.helpers import files_in, recalled, skills_in, slug_of, teach

RULE = "Always use pnpm, never npm."


def command(*arguments):
    call_command("workspace", *map(str, arguments), stdout=(output := StringIO()))
    return output.getvalue()


def record(api, on):
    assert ok(api.patch("workspaces/shop", {"recording": on}))["recording"] is on


def test_a_rename_keeps_the_slug_and_is_for_admins(api, workspace, member):
    renamed = ok(api.patch("workspaces/shop", {"name": " 商城 <b>\n"}))
    assert (renamed["slug"], renamed["name"]) == ("shop", "商城 <b>")
    for body in (
        {"name": " "},
        {"name": "x" * 201},
        {"recording": "no"},
        {"nmae": "x"},
        {"name": "y", "folder": "rel"},
    ):
        assert api.patch("workspaces/shop", body).status_code == 422
    reviewer = member("reviewer", workspace, Role.REVIEWER)
    assert reviewer.patch("workspaces/shop", {"name": "x"}).status_code == 403
    assert reviewer.delete("workspaces/shop").status_code == 403
    assert api.items("workspaces")[0]["name"] == "商城 <b>"


def test_namesakes_are_told_apart_on_every_page(api, site, run_jobs):
    for owner in ("work", "play"):
        api.ingest("From now on, always use pnpm, never npm.", cwd=f"/none/{owner}/shop", session=owner)
        teach(api, f"/none/{owner}/shop", "Never edit the vendor folder.")
    run_jobs()
    for url in ("/", "/sessions/", "/skills/", "/memory/", "/workspaces/", "/team/", "/forget/"):
        page = site.get(url).content.decode().partition("<main")[2]
        assert "shop (work/shop)" in page and "shop (play/shop)" in page, url
    ok(api.patch("workspaces/shop", {"name": "storefront"}))
    assert [each["label"] for each in api.items("workspaces")] == ["shop", "storefront"]


def test_a_plain_folder_that_moved_is_offered_and_can_be_relinked(api, site, tmp_path, run_jobs):
    (old := tmp_path.resolve() / "notes").mkdir()
    teach(api, old, RULE)
    new = old.rename(old.with_name("papers"))
    assert (
        "relink"
        in api.post("tools/memory_save", {"cwd": str(old), "args": {"title": "a", "text": "b"}}).json()["error"]
    )
    assert "Folder has gone" in site.get("/workspaces/").content.decode()
    assert ok(api.patch("workspaces/notes", {"folder": str(new)}))["folder"] == str(new)
    assert slug_of(api, new) == "notes"

    newer = new.rename(new.with_name("articles"))
    assert slug_of(api, newer) == "articles"
    assert api.patch("workspaces/notes", {"folder": str(newer)}).status_code == 409
    (twin,) = ok(api.get("workspaces/notes"))["twins"]
    merged = ok(api.post(f"workspaces/{twin['merge']}/merge", {"into": twin["into"]}))
    assert (merged["slug"], merged["folder"]) == ("notes", str(newer))
    assert [each["state"] for each in api.items("lessons")] == ["approved"]


def test_relinking_copies_the_files_and_unlinking_lasts(api, repository, run_jobs):
    first, second = repository("shop"), repository("second")
    teach(api, first, RULE)
    api.tool("memory_save", first, kind="pin", text="Deploy on Tuesdays only.")
    preview = ok(api.patch("workspaces/shop", {"folder": str(second), "dry_run": True}))["preview"]
    assert preview["files"][".workbuddy/memory/PINNED.md"] == "added" and files_in(second) == {}

    ok(api.patch("workspaces/shop", {"folder": str(second)}))
    assert RULE in skills_in(first) and RULE in skills_in(second) and slug_of(api, second) == "shop"
    assert not ok(api.patch("workspaces/shop", {"folder": ""}))["linked"]
    slug_of(api, second)
    run_jobs()
    assert not api.items("workspaces")[0]["linked"] and "Tuesdays" in recalled(api, "", CWD, workspace="shop")


def test_a_member_links_only_under_a_root(member, repository, monkeypatch, home, api):
    vera, shop = member("vera"), repository("roots/shop")
    slug_of(vera, CWD)
    for folder in (shop, "/none/at-all"):
        assert vera.patch("workspaces/shop", {"folder": str(folder)}).status_code == 403
    assert api.patch("workspaces/shop", {"folder": str(home)}).status_code == 422
    monkeypatch.setenv("MEMORYHUB_WORKSPACE_ROOTS", str(shop.parent))
    assert ok(vera.patch("workspaces/shop", {"folder": str(shop)}))["linked"]


def test_what_is_said_in_a_pause_never_arrives(api, workspace):
    api.ingest(turn(1, "before"))
    api.tool("memory_save", title="Zanzibar ferry", text="The ferry leaves at noon.")
    record(api, False)
    assert api.ingest(turn(2, "private"))["accepted"] == 0
    unsent = turn(3, "private", time=datetime.now(UTC))
    assert "noon" in recalled(api, "my private zanzibar ferry", CWD, session="s1")
    assert api.post("tools/memory_save", {"cwd": CWD, "args": {"title": "a", "text": "private"}}).status_code == 409
    record(api, True)
    api.ingest(turn(1, "before"), turn(2, "private"), unsent, turn(4, "after"))
    assert [each["user"] for each in api.items("turns", session="s1")] == ["before", "after"]
    assert "private" not in str(list(Receipt.objects.values()))


def test_nor_does_it_by_import(api, workspace, tmp_path):
    lines = []

    def say(text):
        about = {"sessionId": "s1", "cwd": CWD, "timestamp": datetime.now(UTC).isoformat()}
        answer = {
            "role": "assistant",
            "content": [{"type": "text", "text": f"I see: {text}"}],
            "stop_reason": "end_turn",
        }
        for kind, message in (("user", {"role": "user", "content": text}), ("assistant", answer)):
            lines.append(json.dumps({"type": kind, "uuid": f"u{len(lines)}", "message": message, **about}))
        (tmp_path / "s1.jsonl").write_text("\n".join(lines) + "\n", "utf-8")

    say("before")
    record(api, False)
    say("private")
    with pytest.raises(CommandError):
        call_command("import", str(tmp_path / "s1.jsonl"), stdout=StringIO(), stderr=StringIO())
    record(api, True)
    say("after")
    call_command("import", str(tmp_path / "s1.jsonl"), stdout=StringIO())
    assert [each["user"] for each in api.items("turns", session="s1")] == ["before", "after"]


def test_the_command_previews_asks_and_acts(api, repository, monkeypatch):
    shop, other = repository("shop"), slug_of(api, "/none/old/shop")
    linked = slug_of(api, shop)
    teach(api, "/none/old/shop", RULE)
    assert f"memoryhub workspace merge {other} {linked}" in command("list")
    assert "dry run" in command("merge", other, linked, "--dry-run")
    monkeypatch.setattr("sys.stdin", StringIO("n\n"))
    for declined in (("merge", other, linked), ("delete", linked)):  # by "n", then by no answer
        with pytest.raises(CommandError, match="Nothing was changed"):
            command(*declined)
    assert Workspace.objects.count() == 2
    command("merge", other, linked, "--yes")
    assert RULE in skills_in(shop)
    assert "storefront" in command("rename", linked, "storefront") and "paused" in command("pause", linked)
    assert "Hosted" in command("relink", linked, "--yes")
    command("delete", linked, "--yes")
    assert not Workspace.objects.exists()


def test_in_the_browser(server, page):
    for owner in ("work", "play"):
        server.ingest("hello", cwd=f"/none/{owner}/shop", session=owner)
    page.get_by_role("link", name="Workspaces").click()
    page.get_by_role("button", name="Preview the merge").click()
    page.get_by_role("button", name="Merge", exact=True).click()
    page.get_by_text("The workspaces are merged.").wait_for()
    page.get_by_label("Record conversations").click()
    page.get_by_text("Recording is paused.").wait_for()
    assert [each["recording"] for each in server.items("workspaces")] == [False]
    page.locator("section", has_text="own files stay").get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Delete for good").click()
    page.get_by_text("No workspaces yet").wait_for()
