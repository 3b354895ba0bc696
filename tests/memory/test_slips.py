"""A slip in one entry's Markdown costs no other entry, no later save and no prompt's structure."""

import random
from datetime import UTC, datetime

from markdown_it import MarkdownIt

from memoryhub.memory.formats import entries, lifecycle
from memoryhub.memory.formats.markers import Metadata
from tests.support.api import ok

NOW = datetime(2026, 3, 20, 9, tzinfo=UTC)


def test_any_file_takes_a_new_entry_and_keeps_those_that_it_had():
    slips = ["## Old", "# Top", "```", "```sh", "````", "- ```", "~~~", "<!--", "-->", "---", "a: b", "text", ""]
    bodies = ["fact", "```\nx\n```", "```sh\nx\n```", "```\n## x\n```", "````\n```\n````", "~~~\nx\n~~~", "a --> b"]
    chance = random.Random(5)
    for _ in range(1500):
        text, body = "\n".join(chance.choices(slips, k=chance.randrange(10))), chance.choice(bodies)
        new = lifecycle.draft("New", body, chance.choice([Metadata(), Metadata(("tag",))]))
        *kept, added = entries.parse(lifecycle.add(text, new, "saved", NOW).text).entries
        assert (added.title, added.body, added.is_current) == ("New", body, True), text
        assert [entry.text for entry in kept] == [entry.text for entry in entries.parse(text).entries], text


def test_an_entry_with_an_open_fence_hides_no_other_and_blocks_no_save(shop):
    shop.write("MEMORY.md", "## Deploy\n```\nmake ship\n\n## Invoices\nThe renderer listens on 8177.\n")
    shop.tool("memory_save", title="Backups", text="Restore a backup with\n```\nmake restore\n```")
    assert "<!-- wb-memory" not in shop.read()
    given = shop.context("deploy make ship, invoice renderer, restore a backup")
    assert "- Deploy\n- Invoices\n- Backups" in given["system"]
    assert {"Deploy", "Invoices"} <= set(headings_in(given["recall"]))


def test_an_underlined_line_is_no_heading_in_the_prompt(shop, clock):
    underlined = "Zebra rules\n===\nZebra notes\n---\n- Zebra item\n  ---\nZebra feed is hay.\n"
    shop.write("MEMORY.md", f"## Animals\n{underlined}")
    shop.write("PINNED.md", underlined)
    shop.write("2026-03-20.md", underlined)
    given = shop.context("zebra rules notes feed")
    assert given["system"].count("Zebra rules") == 1 and given["recall"].count("Zebra rules") == 2
    for text in given["system"], given["recall"], shop.tool("memory_search", q="zebra rules")["text"]:
        assert not [title for title in headings_in(text) if "Zebra" in title]


def test_an_entry_with_an_underline_is_forgotten_with_its_session(shop, api):
    shop.say("Hello", session="secret")
    saved = {"title": "Animals", "text": "Zebra rules\n===\nFeed is hay.\n\n\nTwice a day."}
    ok(api.post("tools/memory_save", {"cwd": str(shop.project), "session": "secret", "args": saved}))
    assert "Zebra" in shop.read()
    ok(api.post("forget", {"session": "secret"}))
    assert "Zebra" not in shop.read()


def headings_in(text):
    tokens = MarkdownIt().parse(text)
    return [tokens[number + 1].content for number, token in enumerate(tokens) if token.type == "heading_open"]


def test_a_change_of_time_zone_hides_no_log(shop):
    shop.set(timeZone="Pacific/Kiritimati", dayBoundaryHour=0)
    shop.say("Why is the zebra certificate stale?", "The zebra proxy was not reloaded.")
    assert "zebra" in shop.read("2026-03-21.md")
    for zone in ("Pacific/Pago_Pago", "Pacific/Kiritimati"):
        shop.set(timeZone=zone, dayBoundaryHour=4)
        assert "zebra proxy" in shop.context("zebra proxy certificate reloaded", session=zone)["recall"]
