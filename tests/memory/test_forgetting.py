import json
from datetime import timedelta

import pytest
from django.apps import apps

from memoryhub.memory.formats import entries
from tests.support.api import ok

NAME = "Bluebird-Holdings"


def rows():
    found = [
        list(model.objects.values()) for app in ("memory", "store") for model in apps.get_app_config(app).get_models()
    ]
    return json.dumps(found, default=str, ensure_ascii=False)


def everything(shop, home):
    profiles = [path.read_text(encoding="utf-8") for path in home.glob("profiles/*/*")]
    return "\n".join([rows(), *profiles, *(data.decode() for data in shop.files().values())])


@pytest.fixture
def spread(shop, scripted, clock):
    """A name that has reached a digest, a summary, an entry, a pin, a receipt, a backup and the trash."""
    scripted.say(
        f"Set up invoicing for {NAME}.",
        f"## {NAME} invoices\nInvoices for {NAME} go out quarterly.\n## Linter choice\nThe linter is ruff.",
    )
    shop.say("x" * 70 + f" {NAME} invoices are quarterly. " * 9, session="secret")
    shop.say("Which linter should we choose?", "The linter is ruff.", session="other")
    shop.tool("memory_save", session="secret", kind="pin", text=f"Be polite to {NAME}")
    clock.shift(timedelta(days=1))
    shop.run_jobs()
    shop.sweep_by_hand()
    shop.tool("memory_save", session="secret", kind="profile", text=f"Works for {NAME}")
    shop.context("quarterly invoices", session="reader")
    ok(shop.post("memories", action="migrate", revision=ok(shop.get("memories"))["revision"]))
    ok(shop.post("file", path="PINNED.md", content=shop.read("PINNED.md") + "- Keep this pin\n"))
    return shop


def forget(api, dry_run=False, **what):
    return ok(api.post("forget", what | {"dry_run": dry_run}))


def test_a_string_leaves_every_file_and_row_and_nothing_is_distilled_again(spread, api, home):
    listed = ok(spread.get("memories"))
    retraction = {"id": listed["entries"][1]["id"], "reason": f"{NAME} said so", "revision": listed["revision"]}
    ok(spread.post("memories", action="retract", **retraction))
    before = everything(spread, home)
    preview = forget(api, dry_run=True, text=NAME)
    assert everything(spread, home) == before
    assert forget(api, text=NAME)["changed"] == preview["changed"]
    assert "bluebird" not in everything(spread, home).lower()
    first, second = entries.parse(spread.read()).entries
    assert (first.title, second.state) == ("[REDACTED] invoices", "retracted")
    assert second.marker.events[-1].reason == "[REDACTED] said so"
    assert spread.status()["distill"]["pendingDates"] == 0


def test_a_session_takes_with_it_all_that_came_of_it_and_no_more(spread, api, home):
    spread.context("quarterly invoices")
    spread.set(distillProvider=None, distillModel=None)
    spread.sweep_by_hand()
    forget(api, session="secret")
    assert "bluebird" not in everything(spread, home).lower()
    assert [entry.title for entry in entries.parse(spread.read()).entries] == ["Linter choice"]
    assert spread.read("PINNED.md") == "- Keep this pin\n"
    assert "Which linter" in spread.read("2026-03-20.md")
    assert spread.status()["distill"]["pendingDates"] == 0


def test_it_lists_what_it_cannot_reach(spread, api):
    spread.write("INDEX.md", f"About {NAME}")
    spread.write("MEMORY.md", spread.read().replace("go out quarterly", "are sent every quarter"))
    by_session = forget(api, session="secret")
    assert any("in other words" in each["why"] for each in by_session["unreachable"])
    places = [each["where"] for each in forget(api, text=NAME)["unreachable"] if str(spread.folder) in each["where"]]
    assert places == [str(spread.folder / "INDEX.md")]
    assert spread.read("INDEX.md") == f"About {NAME}"


@pytest.mark.parametrize(
    ("name", "tags", "text"),
    [
        ("Jane Roe", ["jane", "Roe"], "Jane Roe signs the invoices."),
        ("Jane Roe", ["roe", "jane"], "She signs the invoices."),
        ("Jane Roe", ["JaneRoe", "roe-jane"], "Ask Jane Roe, or Jane Roe."),
        ("欧阳青", ["欧阳"], "发票由欧阳青签字。"),
    ],
)
def test_tags_that_spell_the_name_go_and_other_entries_keep_theirs(shop, api, name, tags, text):
    shop.tool("memory_save", title="Signing", text=text, tags=[*tags, "billing"], importance="high")
    shop.tool("memory_save", title="Caviar", text="Fish eggs are served cold.", tags=["roe"])
    forget(api, text=name)
    signing, caviar = entries.parse(shop.read()).entries
    assert (signing.metadata.tags, signing.metadata.importance) == (("billing",), "high")
    assert caviar.metadata.tags == ("roe",)


def test_a_profile_candidate_goes_with_the_workspace_that_saved_it(shop, api, home):
    shop.tool("memory_save", kind="profile", text="Reports to Jane Roe")
    ok(api.post(f"proposals/{shop.proposals()[0]['id']}/approve"))
    assert forget(api, text="Jane Roe", workspace=shop.workspace.slug)["changed"]["profiles"] == 1
    assert "Jane" not in everything(shop, home) and "Reports to [REDACTED]" in everything(shop, home)


@pytest.mark.parametrize("word", ["importance", "high", "tags", "memory", "2026", "自动", "项目"])
def test_our_own_words_are_not_touched(shop, api, word):
    shop.say("Which linter should we choose?", "The linter is ruff.")
    shop.tool("memory_save", title="Linter", text="It is ruff.", tags=["lint"], importance="high")
    shop.tool("memory_save", kind="pin", text="Be brief")
    before = shop.files()
    forget(api, text=word)
    assert shop.files() == before


def test_a_correction_that_waits_can_still_be_approved(shop, api):
    for port in (5432, 5433):
        shop.tool("memory_save", title="Port", text=f"The Heron database port is {port}.")
    forget(api, text="Heron")
    ok(api.post(f"proposals/{shop.proposals()[0]['id']}/approve"))
    assert "The [REDACTED] database port is 5433." in shop.context("database port")["recall"]


def test_a_link_is_followed_to_markdown_in_the_project_and_to_nothing_else(shop, api):
    shop.tool("memory_save", kind="pin", text="Be brief")
    notes, other = shop.workspace.root / "notes.md", shop.workspace.root / "package.json"
    for target, link in (notes, "MEMORY.md"), (other, "heat.json"):
        target.write_text(f'"{NAME}"')
        (shop.folder / link).symlink_to(target)
    listed = [each["where"] for each in forget(api, text=NAME)["unreachable"]]
    assert (notes.read_text(), other.read_text()) == ('"[REDACTED]"', f'"{NAME}"')
    assert (shop.folder / "MEMORY.md").is_symlink() and str(shop.folder / "heat.json") in listed
