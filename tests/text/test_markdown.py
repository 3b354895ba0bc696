import html
import random

import pytest

from memoryhub.errors import Invalid
from memoryhub.text import front_matter
from memoryhub.text.blocks import lines_outside_fences
from memoryhub.text.cleaning import cut_middle
from memoryhub.text.markdown import as_body, render


def test_rendering_is_inert():
    html = render("<script>x</script> [a](javascript:x) ![i](http://example.com/i) [b](https://example.com) `c`")
    assert not [bad for bad in ("<script", "<img", 'href="javascript') if bad in html]
    assert 'href="https://example.com"' in html and "<code>c</code>" in html


def test_no_text_can_add_a_section_or_swallow_the_next():
    rng = random.Random(2)
    lines = ["## x", "# x", "  ## x", "```", "````", "~~~", "```py", "- ```", "<!-- a", "text", "", "---", "\r## y"]
    for _ in range(2000):
        body = as_body("\n".join(rng.choices(lines, k=rng.randrange(8))))
        outside = [line for _, line in lines_outside_fences(f"## One\n{body}\n## Two".split("\n"))]
        assert [line for line in outside if line.lstrip().startswith(("#", "<!--"))] == ["## One", "## Two"]


def test_front_matter_holds_any_value():
    rng = random.Random(3)
    pieces = [": ", " #", "\n", "---", "\n---\n", '"', "'", "\\", "*a", "[", "{{x}}", "中", "yes", "1", " "]
    for _ in range(500):
        keys = {"name": "a", "description": "".join(rng.choices(pieces, k=rng.randrange(8)))}
        assert front_matter.split(front_matter.dump(keys, "Body\n\n---\nmore")) == (keys, "Body\n\n---\nmore\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\na: b: c\n---\n", "not valid YAML"),
        ("---\na: b\n", "closing"),
        ("---\n- a\n---\n", "key: value"),
        ("---\na: " + "[" * 20_000 + "\n---\n", "levels"),
        ("---\na: &a [1]\nb: [" + "*a," * 50 + "]\n---\n", "aliases"),
    ],
    ids=["colon", "open", "list", "deep", "aliases"],
)
def test_broken_front_matter_names_its_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        front_matter.split(text)


def test_a_cut_fits_its_limit():
    for limit in range(0, 130):
        assert len(cut_middle("x" * 120, limit)) <= limit


@pytest.mark.parametrize("scale", [1, 10])
@pytest.mark.parametrize(
    "swelling",
    [
        lambda n: f"[a]: http://x.test/{'y' * 4000 * n}\n\n" + "[a] " * 1000 * n,
        lambda n: f'[a]: /x "{"y" * 4000 * n}"\n\n' + "- [a]\n" * 1000 * n,
        lambda n: ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "x\n" * 250 + "\n") * 5 * n,
        lambda n: ("> " + "|a" * 250 + "\r> " + "|-" * 250 + "\r" + "> x\r" * 250 + "\r") * 5 * n,
        lambda n: "*a* " * 60_000 * n,
        lambda n: "> " * 18 + "a\n" + "b\n" * 9000 * n,
    ],
)
def test_text_that_would_swell_is_shown_as_it_is(swelling, scale):
    text = swelling(scale) + "<script>"
    assert render(text) == f"<pre>{html.escape(text)}</pre>"


def test_ordinary_references_and_tables_are_rendered():
    page = render("See [a] and [a].\n\n[a]: https://x.test/文档\n\n| a | b |\n|---|---|\n| 1 |\n")
    assert (page.count("<a "), page.count("<td>")) == (2, 2)


@pytest.mark.parametrize(
    "value", ["!!bool maybe", "!!timestamp soon", '!!int ""', "!!float x", "!!binary é", "2026-13-45", '"\\UFFFFFFFF"']
)
def test_a_value_that_does_not_fit_its_tag_is_invalid_yaml(value):
    with pytest.raises(Invalid, match="not valid YAML"):
        front_matter.split(f"---\nflag: {value}\n---\nText")


def test_a_repeated_key_does_not_cost_the_other_lines_their_bytes():
    text = "---\n# mine\nversion: 1.9\nversion: 1.10\nname: a\n---\nBody\n"
    keys, body = front_matter.split(text)
    assert front_matter.update(text, keys | {"name": "b"}, body) == text.replace("name: a", "name: b")
