import random

import pytest

from memoryhub.errors import Conflict, Invalid
from memoryhub.files import storage
from memoryhub.files.conflicts import has_markers
from memoryhub.store import versions, writes
from memoryhub.store.models import Cause, Key
from memoryhub.text import front_matter
from tests.support.conflicts import CONFLICT

ENDS = ("\n", "\r\n", "\r")
FRONT = """---
# Kept by the release team.
name: releasing   # not "release"
description: >
  How to
  release.

version: 1.10
tools: [ 'a',  "b" ]
metadata:
    team: 007  # ours
    # more to come
flow: {since: 1.20,  by: me}
---
Body.
"""


def test_a_write_keeps_what_it_replaced_without_secrets_and_can_restore_it(workspace, tmp_path):
    path, key = tmp_path / "a.md", Key(workspace, "a.md")
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    original = f"\ufeff# Notes\r\ntoken: {secret}\nOld.\r\n".encode()
    path.write_bytes(original)
    file = storage.read(path)
    writes.write(key, file, file.text.replace("Old", "New"), Cause.EDITED)
    assert path.read_bytes() == original.replace(b"Old", b"New")
    edited, found = versions.of(key)
    assert (edited.cause, found.cause) == ("edited", "found") and secret not in edited.text + found.text

    with pytest.raises(Conflict):
        writes.write(key, file, file.text, Cause.RESTORED)
    file = storage.read(path)
    writes.write(key, file, versions.unmasked(found, file.text), Cause.RESTORED)
    assert path.read_bytes() == original


def test_lines_that_stay_keep_their_ends(tmp_path):
    chance, path = random.Random(7), tmp_path / "a.md"
    for _ in range(30):
        lines = [f"line {number}{chance.choice(ENDS)}" for number in range(chance.randint(2, 12))]
        path.write_bytes("".join(lines).encode())
        file, gone = storage.read(path), lines.pop(chance.randrange(len(lines)))
        changed = file.encode(file.text.replace(gone.strip() + "\n", "", 1) + "last")
        assert changed == "".join([*lines, "last"]).encode()


def test_a_conflict_is_neither_written_over_nor_written(workspace, tmp_path):
    path = tmp_path / "a.md"
    with pytest.raises(Invalid, match="markers"):
        writes.add(storage.read(path), CONFLICT)
    path.write_text(CONFLICT)
    with pytest.raises(Conflict, match="merge conflict"):
        writes.write(Key(workspace, "a.md"), storage.read(path), "Mine.", Cause.EDITED)
    assert path.read_text() == CONFLICT


@pytest.mark.parametrize(
    ("text", "conflicted"),
    [
        (CONFLICT, True),
        (CONFLICT.replace("=======", "||||||| base\nUse bun.\n======="), True),
        (CONFLICT.partition("\n")[2], True),
        (f"Install:\n```sh\n{CONFLICT}```\n", True),
        (f"A merge conflict looks so:\n```\n{CONFLICT}```\n", False),
        (f"A merge conflict looks so:\n```\n{CONFLICT}```\n{CONFLICT}", True),
        ("Title\n=======\n\nLook for `<<<<<<<` and `>>>>>>>`.\n", False),
    ],
)
def test_a_conflict_is_told_from_a_text_about_one(text, conflicted):
    assert has_markers(text) is conflicted


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ({}, "", ""),
        ({"name": "shipping"}, "name: releasing ", "name: shipping "),
        ({"description": "A: b"}, "description: >\n  How to\n  release.", "description: 'A: b'"),
        ({"tools": None}, "tools: [ 'a',  \"b\" ]\n", ""),
        ({"owner": "me"}, "by: me}\n", "by: me}\nowner: me\n"),
        ({"metadata": {"team": 7, "x": "y"}}, "# ours\n", "# ours\n    x: y\n"),
        ({"flow": {"since": 1.2, "x": "y"}}, ",  by: me", ", x: y"),
    ],
)
def test_changing_one_key_leaves_every_other_byte(change, old, new):
    keys, body = front_matter.split(FRONT)
    keys = {key: value for key, value in (keys | change).items() if value is not None}
    assert front_matter.update(FRONT, keys, body) == FRONT.replace(old, new)


def test_any_changes_of_keys_read_back_and_keep_the_comment():
    chance, (old, body) = random.Random(11), front_matter.split(FRONT)
    values = ["plain", "a: b # c", "two\nlines", "中文", ["x"], {"team": 7, "k": "v"}, {"k": {"deep": 1}}, 3]
    for _ in range(100):
        keys = {key: value for key, value in old.items() if key == "version" or chance.random() < 0.8}
        keys |= {key: chance.choice(values) for key in chance.sample(["name", "metadata", "flow", "new"], 2)}
        text = front_matter.update(FRONT, keys, body)
        assert front_matter.split(text) == (keys, body)
        assert "# Kept by the release team.\n" in text and "version: 1.10\n" in text
