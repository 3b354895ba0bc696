"""Memory files as people and git leave them, and what is kept of their past."""

import pytest

from memoryhub import plugins
from memoryhub.errors import Conflict
from memoryhub.memory.entries import documents, editing
from memoryhub.memory.folder import MEMORY, Folder
from memoryhub.store.models import Source, Version
from tests.support.api import ok
from tests.support.conflicts import CONFLICT

TEXT = "# Memory\n\n## Money\nMoney is kept as integer cents.\n"


def act(shop, action, **more):
    return editing.act(shop.workspace, action, Folder(shop.workspace).read(MEMORY).revision, reason="Why not", **more)


@pytest.mark.parametrize(("name", "kind"), [("MEMORY.md", "entry"), ("PINNED.md", "pin")])
def test_a_conflicted_file_is_named_and_neither_injected_nor_written(shop, name, kind):
    shop.write(name, f"## Packages\n{CONFLICT}")
    before, context = shop.files(), shop.context("npm or yarn packages")
    assert "yarn" not in context["system"] + context["recall"]
    assert any(f"{name} has an unresolved" in each.text for each in plugins.named("memory").check() if not each.ok)
    args = {"kind": kind, "title": "Port", "text": "The port is 5432."}
    assert shop.api.post("tools/memory_save", {"cwd": str(shop.project), "args": args}).status_code == 409
    assert shop.files() == before


def test_a_link_is_followed_to_markdown_in_the_repository_and_to_nothing_else(shop):
    real = shop.project / "NOTES.md"
    real.write_text(TEXT)
    (shop.project / ".env").write_text("Tuesday is private.")
    shop.folder.mkdir(parents=True)
    (shop.folder / MEMORY).symlink_to("../../NOTES.md")
    (shop.folder / "PINNED.md").symlink_to("../../.env")
    context = str(shop.context("How is money kept?"))
    assert "integer cents" in context and "Tuesday" not in context

    shop.tool("memory_save", title="Owner", text="Blue Heron owns the database.")
    assert "Blue Heron" in real.read_text() and (shop.folder / MEMORY).is_symlink()
    ok(shop.api.post("forget", {"text": "Blue Heron"}))
    assert "Blue Heron" not in real.read_text() and (shop.folder / MEMORY).is_symlink()
    trashed = documents.discard(Folder(shop.workspace), MEMORY)
    assert shop.read(trashed) == real.read_text()


def test_a_trashed_file_is_restored_unless_an_id_would_be_lost(shop):
    shop.write(MEMORY, TEXT)
    act(shop, "migrate")
    file = Folder(shop.workspace).read(MEMORY)
    documents.save(Folder(shop.workspace), MEMORY, file.text.replace("cents", "pence"), file.revision)
    [(_, old)] = documents.trashed(Folder(shop.workspace))
    documents.restore(Folder(shop.workspace), old.name)
    assert shop.read() == file.text
    [(_, replaced)] = documents.trashed(Folder(shop.workspace))
    assert "pence" in shop.read(replaced.name)

    shop.tool("memory_save", title="Port", text="The database listens on 5432.")
    with pytest.raises(Conflict, match="ids"):
        documents.restore(Folder(shop.workspace), replaced.name)


def test_appends_record_sources_but_no_versions(shop):
    for number in (1, 2, 3):
        shop.say(f"Please look into problem number {number}.", number=number)
    sources = Source.objects.values_list("path", "session", "turn__number").order_by("pk")
    assert list(sources) == [(".workbuddy/memory/2026-03-20.md", "s1", number) for number in (1, 2, 3)]
    assert not Version.objects.exists()


def test_only_the_latest_backups_of_actions_stay(shop, clock):
    shop.write(MEMORY, TEXT)
    for number in range(22):
        shop.write(f"archive/MEMORY.lifecycle-{1700000000000 + number}-abc.md", TEXT)
    backup = act(shop, "migrate").backup
    assert shop.read(backup) == TEXT and len(list((shop.folder / "archive").iterdir())) == 20
    assert Version.objects.earliest("pk").text == TEXT
