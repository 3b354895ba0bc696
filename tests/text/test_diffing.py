import random

import pytest

from memoryhub.text.diffing import LineMatcher, unified


def signs(old, new):
    return "".join(sign for sign, _line in unified("\n".join(old), "\n".join(new)))


def test_the_edits_always_lead_from_the_old_lines_to_the_new():
    chance = random.Random(7)
    for _ in range(300):
        kinds = chance.choice([1, 3, 40, 5000])
        old = [str(chance.randrange(kinds)) for _ in range(chance.randrange(300))]
        new = list(old)
        for _ in range(chance.randrange(12)):
            at = chance.randrange(len(new) + 1)
            new[at : at + chance.randrange(4)] = [str(chance.randrange(kinds + 2)) for _ in range(chance.randrange(4))]
        edits = LineMatcher(old, new).get_opcodes()
        assert [line for tag, a, z, b, y in edits for line in (old[a:z] if tag == "equal" else new[b:y])] == new
        assert [line for _tag, a, z, _b, _y in edits for line in old[a:z]] == old


def test_a_small_change_is_shown_with_its_context():
    assert list(unified("a\nb\nc", "a\nB\nc")) == [
        ("@", "@ -1,3 +1,3 @@"),
        (" ", "a"),
        ("-", "b"),
        ("+", "B"),
        (" ", "c"),
    ]
    assert list(unified("a", "a")) == []


@pytest.mark.parametrize("kinds", [1, 150, 20_000])
def test_many_like_lines_take_few_comparisons_and_give_a_short_diff(kinds):
    class Line(str):
        compared = 0

        def __hash__(self):
            Line.compared += 1
            return str.__hash__(self)

    old = [Line(number % kinds) for number in range(20_000)]
    new = ["first", *old[:9000], "middle", *old[9000:], "last"]
    assert signs(old, new).replace(" ", "") == "@+@+@+"
    LineMatcher(old, new).get_opcodes()
    assert Line.compared < 20 * len(old)
