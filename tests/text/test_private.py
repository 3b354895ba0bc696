import json
import random

import pytest

from memoryhub.text.private import without_private


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private>b <PRIVATE>y\r\nz</Private>c", "a b c"),
        ("a <private>x <private>y</private> z</private>b", "a b"),
        ("a <private>x, never closed", "a "),
        ("a </private> b", "a </private> b"),
        ("Wrap it in `<private>` to hide it.", "Wrap it in `<private>` to hide it."),
        ("`<private>x</private>`", "``"),
        ("List<PrivateKey> keys, <private-ip>", "List<PrivateKey> keys, <private-ip>"),
        ('{"a": "1 \\u003cprivate>x",  "b": "2"}', '{"a": "1 ",  "b": "2"}'),
    ],
)
def test_what_is_between_the_tags_is_dropped(text, kept):
    assert without_private(text) == kept


def test_nothing_marked_survives_and_json_stays_json():
    chance = random.Random(3)
    for _ in range(300):
        parts = chance.choices(["open", '"', "\\", "\n", "密", "<private>SECRET\n</private>", "<b>"], k=8)
        text, rest = "".join(parts), "".join(part for part in parts if "SECRET" not in part)
        assert without_private(f"Note: {text}") == f"Note: {rest}"
        assert json.loads(without_private(json.dumps({"content": f"Note: {text}"}))) == {"content": f"Note: {rest}"}
