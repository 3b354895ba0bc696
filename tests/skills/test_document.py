import random
from pathlib import Path

import pytest
from skills_ref import validate

from memoryhub.errors import Invalid
from memoryhub.skills.document import Document, check_name, with_ownership

SAMPLES = Path(__file__).parent / "data" / "hand-written"


@pytest.mark.parametrize(
    ("folder", "name", "description"),
    [
        ("cut-release", "cut-release", "Cut a release: tag, build and announce."),
        ("stock-import", "Stock Import Guide", "Import supplier stock files.\nUse when: a CSV arrives.\n"),
        ("skill-template", "skill-template", "Start a new skill from the team template."),
        ("refund-check", "refund-check", "核对退款金额， 适用于部分退款。"),
        ("rotate-logs", "log-rotation", "Rotate the shop logs without losing lines.\n"),
    ],
)
@pytest.mark.parametrize("portable", [False, True])
def test_hand_written_skills_are_read_and_handed_over_intact(folder, name, description, portable):
    text = (SAMPLES / folder / "SKILL.md").read_text(encoding="utf-8")
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), "\n" + text):
        document = Document.parse(saved)
        assert (document.name, document.description, document.owned) == (name, description, False)
    handed = with_ownership(text, True, portable=portable)
    assert Document.parse(handed).owned
    assert Document.parse(with_ownership(handed, False, portable=portable)).body.strip() == document.body.strip()
    assert Document.parse(with_ownership(handed, False, portable=portable)).keys == document.keys


def test_handing_over_keeps_comments():
    text = "---\n# mine\nname: a\ndescription: 'b'\n---\nBody"
    handed = with_ownership(text, True, portable=False)
    assert handed == text.replace("'b'\n", "'b'\ndistilled-by: dsh-distill\n")
    assert with_ownership(handed, False, portable=False) == text


def test_a_marker_outside_the_front_matter_owns_nothing():
    assert not Document.parse("---\nname: a\ndescription: b\n---\n\ndistilled-by: dsh-distill\n").owned
    assert not Document.parse("---\nname: a\ndescription: |\n  distilled-by: dsh-distill\n---\nx").owned


def test_any_description_survives_and_portable_files_pass_the_validator(tmp_path):
    pieces = [": ", " #", '"', "'", "\\", "\n", "---", "中", "{a}", "[", "yes", "- ", "*", "&", "x", "%", "@"]
    generator = random.Random(2)
    folder = tmp_path / "a-skill"
    folder.mkdir()
    for _ in range(100):
        description = "".join(generator.choices(pieces, k=6)) + "."
        document = Document.new("a-skill", description, "---\nBody", when_to_use=description)
        assert Document.parse(document.text(portable=False)).description == " ".join(description.split())
        (folder / "SKILL.md").write_text(document.text(portable=True), encoding="utf-8")
        assert validate(folder) == []
        assert Document.parse(document.text(portable=True)).owned


def test_an_update_keeps_unknown_keys():
    old = Document.parse(
        "---\nname: a\ndescription: b\nlicense: MIT\nmetadata:\n  team: x\n  distilled-by: dsh-distill\n---\nOld"
    )
    new = Document.parse(old.revised(Document.new("a", "c", "New")).text(portable=False))
    assert new.keys == {
        "name": "a",
        "description": "c",
        "license": "MIT",
        "metadata": {"team": "x", "distilled-by": "dsh-distill"},
    }


@pytest.mark.parametrize("name", ["", "Upper", "a--b", "-a", "a_b", "../a", "a/b", "a\n", "con", "a" * 65, "提交"])
def test_it_refuses_a_bad_name(name):
    with pytest.raises(Invalid, match="cannot name a skill"):
        check_name(name)
