import random
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from memoryhub.text import blocks
from memoryhub.text.blocks import Kind

PIECES = ["## ", "### ", "```", "````", "```sh", "~~~", "<!--", "-->", "- ", "1. ", "•", "  ", "\t", "| ", "|-|", "---"]
PIECES += ["===", "word", "字", "\u2028", "\r\n", *"\n" * 10]


def outline(text):
    return [(block.kind.name, block.text) for block in blocks.walk(blocks.read(text)) if block.lines]


def items(text):
    return [block for block in blocks.walk(blocks.read(text)) if block.kind is Kind.ITEM]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n")])
def test_it_reads_each_kind_of_block(saved):
    text = saved(
        "##部署 ##\nOne\nparagraph\n===\n- An item\nwrapped\n  1. inner\n\n  ```sh\n  ## make\n  ```\n"
        "<!--\n- hidden\n-->\nName | Port\n--|--\nweb | 80\n•点\n"
    )
    top = blocks.read(text)
    assert [block.kind.name for block in top] == ["HEADING", "PARAGRAPH", "RULE", "ITEM", "COMMENT", "TABLE", "ITEM"]
    assert [(block.kind.name, block.marker) for block in top[3].children[1:]] == [("ITEM", "1."), ("FENCE", "sh")]
    assert [words for _kind, words in outline(text)] == [
        *("部署", "One paragraph", "An item wrapped", "inner", "## make", "Name | Port", "web | 80", "点")
    ]


def test_front_matter_can_be_passed_over():
    text = "---\ntags:\n- a\n---\n- rule\n"
    [item] = blocks.read(text, text.index("- rule"))
    assert text[item.text_start : item.end] == "rule"


@pytest.mark.parametrize("later", ["", "```\nx\n```", "```sh\nx\n```", "~~~\n```\n~~~", "```\nx\n```\n```\ny\n```"])
@pytest.mark.parametrize("slip", ["```", "```sh", "- ```", "````", "~~~", "<!--"])
def test_what_was_left_open_swallows_no_section(slip, later):
    text = f"## One\n{slip}\ntext\n## Two\n{later}\n## Three\n"
    assert [words for kind, words in outline(text) if kind == "HEADING"] == ["One", "Two", "Three"]


def test_blocks_are_in_order_and_cover_every_word_of_any_text():
    chance = random.Random(1)
    for _ in range(1500):
        text = "".join(chance.choices(PIECES, k=chance.randrange(40)))
        top = blocks.read(text)
        assert not blocks.without(text, top).strip(), text
        for block in blocks.walk(top):
            assert block.start <= block.text_start <= block.end, text
            assert block.start == 0 or text[block.start - 1] == "\n", text
            assert all(block.start <= child.start and child.end <= block.end for child in block.children), text
        for siblings in (top, *(block.children for block in blocks.walk(top))):
            assert all(first.end < second.start for first, second in pairwise(siblings)), text


def test_well_formed_markdown_is_read_as_a_renderer_does_and_one_item_changes_alone():
    chance, renderer = random.Random(2), MarkdownIt()
    shapes = ["## h{}", "p{}\nwrapped", "- i{}", "1. i{}\n   wrapped", "- i{0}\n  - j{0}", "```\n- c{}\n## c\n```"]
    for _ in range(300):
        chosen = [chance.choice(shapes).format(number) for number in range(8)]
        text = "\n\n".join([*chosen, "- last"]).replace("\n", chance.choice(["\n", "\r\n"]))
        lines = [token.map[0] for token in renderer.parse(text) if token.type == "list_item_open"]
        assert [text.count("\n", 0, item.start) for item in items(text)] == lines

        item = chance.choice(items(text))
        inside = {each.text for each in blocks.walk([item])}
        others = [pair for pair in outline(text) if pair[1] not in inside]
        assert outline(blocks.without(text, [item])) == others
        changed = outline(text[: item.text_start] + "new" + text[item.end :])
        assert changed.pop(changed.index(("PARAGRAPH", "new"))) and changed == others


def test_nesting_has_a_bottom():
    text = "\n".join("  " * depth + "- x" for depth in range(1200))
    assert len(items(text)) == 1200
