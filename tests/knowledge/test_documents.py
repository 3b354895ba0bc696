import random
from datetime import UTC, datetime

import pytest

from memoryhub.errors import Invalid
from memoryhub.knowledge.catalogue.documents import Kind, Page, parse, render, title_for, turn_body

ORIGINAL = """---
id: "abc12345-t1"
title: "Why is CI red?"
session: "abc12345-0000"
turn: 1
created: "2026-08-18T10:00:00.000Z"
outcome: "completed"
cwd: "D:/project"
tools: ["bash"]
---

# Why is CI red?

## Question

Why is CI red?

## Answer

A stale lockfile.

## Tools

- `bash` — {"command":"pnpm install"}
"""


def test_it_reads_and_writes_the_original_form():
    page = parse(ORIGINAL)
    assert (page.id, page.turn, page.kind, page.tools) == ("abc12345-t1", 1, Kind.RAW, ("bash",))
    assert page.searchable() == ("Why is CI red?\n\n\nA stale lockfile.", '- `bash` — {"command":"pnpm install"}')
    assert render(page) == ORIGINAL.replace('["bash"]\n', '["bash"]\nkind: "raw"\ntags: []\n')


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("---\nid", "\n\n---\nid"),
        ("session:", "Session:"),
        ("# Why", "#\u00a0Why"),
        ("# Why", "#\u3000Why"),
        ("turn: 1", 'turn: "1"'),
        ('["bash"]', "bash"),
        ('"2026-08-18T10:00:00.000Z"', "2026-08-18 18:00:00+08:00"),
        ('"2026-08-18T10:00:00.000Z"', "18/08/2026 10:00"),
        ('"2026-08-18T10:00:00.000Z"', "Aug 18, 2026 10:00 AM"),
        ('"2026-08-18T10:00:00.000Z"', "2026年8月18日 10:00"),
    ],
)
def test_other_spellings_read_the_same(old, new):
    assert parse(ORIGINAL.replace(old, new)) == parse(ORIGINAL)


def test_text_above_the_front_matter_joins_the_body():
    page = parse("check this\n\n" + ORIGINAL)
    assert page.id == "abc12345-t1"
    assert page.body.startswith("check this")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"Why is CI red?"', "a: b: c", "not valid YAML"),
        ("turn: 1", "turn: first", "whole number"),
        ("turn: 1", "kind: memo", "raw, note or distilled"),
        ("2026-08-18T10:00:00.000Z", "01/02/2026", "no clear date"),
        (ORIGINAL, " \n", "empty"),
    ],
)
def test_a_broken_file_names_its_cause(old, new, cause):
    with pytest.raises(Invalid, match=cause):
        parse(ORIGINAL.replace(old, new))


def test_plain_markdown_is_a_note():
    page = parse("# Ports\n\nStaging uses 8443.\n")
    assert (page.kind, page.title, page.body) == (Kind.NOTE, "Ports", "Staging uses 8443.")


def test_any_turn_reads_back_as_written():
    chance = random.Random(3)
    pieces = [
        "## Tools",
        "# x",
        "---",
        "```",
        "\n",
        "\r",
        '"',
        "\\",
        ": ",
        "锁",
        "\x85",
        "\u2028",
        "\x7f",
        "a",
        " ",
        "😀",
    ]
    for _ in range(300):
        question, answer, other = ("".join(chance.choices(pieces, k=12)) + "z" for _ in range(3))
        page = Page(
            id="a-t0",
            title=title_for(question, answer),
            session="s" + other,
            turn=0,
            created=datetime(2026, 1, 2, tzinfo=UTC),
            body=turn_body(question, answer + " needle", [("bash", other)]),
        )
        assert parse(render(page)) == page
        prose, calls = page.searchable()
        assert "needle" in prose
        assert calls.startswith("- `bash`")
