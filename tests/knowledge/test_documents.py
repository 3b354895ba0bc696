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
        ("2026-08-18T10:00:00.000Z", "last week", "no clear date"),
        ('"2026-08-18T10:00:00.000Z"', "2026-13-45", "created is not valid"),
        ("turn: 1", "related: [[A]], [[B]]", "related is not valid"),
        ("turn: 1", "author: @jo", "author is not valid"),
        ("turn: 1", "标签：部署", "标签 is not valid"),
        ("turn: 1", "supersedes: [a, b]", "supersedes must be one value"),
        ('"D:/project"', '"D:/project', "cwd is not valid"),
        ("]\n---\n", "]\n", "no closing"),
    ],
)
def test_an_odd_field_is_reported_and_costs_nothing_else(old, new, cause):
    page = parse(ORIGINAL.replace(old, new))
    assert cause in page.problems[0]
    assert (page.id, page.cwd, page.tools) == ("abc12345-t1", "D:/project", ("bash",))
    assert "A stale lockfile." in page.searchable()[0]


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("title: Heron: a study", "title", "Heron: a study"),
        ("title: [WIP] Heron", "title", "[WIP] Heron"),
        ("title: Fix #12", "title", "Fix #12"),
        ("title: Heron # a comment", "title", "Heron"),
        ("title: No", "title", "No"),
        ("title：苍鹭", "title", "苍鹭"),
        ("id: 007", "id", "007"),
        ('cwd: "D:\\work\\shop"', "cwd", "D:\\work\\shop"),
        ("tags: #ci #部署", "tags", ("ci", "部署")),
        ("tags: [[A]], [[B]]", "tags", ("A", "B")),
        ("tags:\n  - [[A]]\n  - b", "tags", ("A", "b")),
        ("tags:\n\t- a\n\t- b", "tags", ("a", "b")),
        ("supersedes: [[old]]", "supersedes", "old"),
        ("kind: decision", "kind", Kind.NOTE),
        ("created: 03/04/2026", "created", None),
    ],
)
def test_a_value_is_taken_as_it_was_meant(line, field, value):
    assert getattr(parse(f"---\n{line}\n---\nText."), field) == value


@pytest.mark.parametrize(
    "text",
    [
        "---\nHeron\n",
        "---\n\n# Heron\n\n---\nx",
        "---\nHeron.\n\n- a\n---\nx",
        "---\nMind: Heron\n---\nx",
        "---\n---\nHeron",
    ],
)
def test_a_leading_rule_hides_no_text(text):
    page = parse(text)
    assert "Heron" in page.title + page.body and not page.problems


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" \n", "empty"), ("---\nworkspace: [a, b]\n---\nx", "one value"), (f"---\nid: {'x' * 70_000}\n---\nx", "longer")],
    ids=["empty", "whose", "long"],
)
def test_a_file_that_cannot_be_taken_names_its_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        parse(text)


def test_no_front_matter_hides_the_body():
    chance = random.Random(5)
    pieces = [
        "title: ",
        "tags: ",
        "created: ",
        "turn: ",
        "kind: ",
        "x: ",
        "\n",
        "\n",
        "\n",
        "\t",
        " ",
        "[",
        "]",
        "{",
        "}",
        "'",
        '"',
        ": ",
        "- ",
        "#",
        "*a",
        "&a ",
        "!",
        "1",
        "2026-",
        "---",
        "：",
        "<<: ",
        "=",
    ]
    for _ in range(1500):
        page = parse("---\n" + "".join(chance.choices(pieces, k=10)) + "\n---\n\nThe needle.")
        assert "The needle." in page.body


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
