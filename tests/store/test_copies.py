import json
import os
import subprocess

import pytest

from memoryhub.errors import Forbidden, Unavailable
from memoryhub.files.storage import revision_of
from memoryhub.store import copies
from memoryhub.store.copies import Original, Result

needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "checkout/skills"


def sync(root, text, *names, **others):
    originals = {name: Original("abc", {"SKILL.md": text.encode(), **others}) for name in names}
    return copies.sync(root, originals, obsolete=lambda copy: True)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def texts(root):
    return {path.parent.name: path.read_text() for path in root.glob("*/SKILL.md")}


def test_only_what_was_copied_and_not_edited_is_changed(root):
    write(root / "mine/SKILL.md", "written here")
    names = ("mine", "edited", "crlf", "cut-short", "retired", "retired-edited")
    sync(root, "one\n", *names, **{"notes/a.md": b"a"})
    write(root / "edited/SKILL.md", "changed here")
    write(root / "retired-edited/notes/a.md", "changed here")
    write(root / "crlf/SKILL.md", "one\r\n")
    (root / "cut-short/SKILL.md").unlink()
    assert sync(root, "two\n", *names[:4]) == {
        "mine": Result.FOREIGN,
        "edited": Result.EDITED,
        "crlf": Result.UPDATED,
        "cut-short": Result.UPDATED,
        "retired": Result.REMOVED,
        "retired-edited": Result.EDITED,
    }
    assert [texts(root)[name] for name in names[:4]] == ["written here", "changed here", "two\n", "two\n"]
    assert not (root / "retired").exists()
    assert list((root / "crlf").glob("[!.]*")) == [root / "crlf/SKILL.md"]
    assert copies.roots_of("abc") == [root]


def test_a_copy_that_cannot_be_written_is_named_and_holds_up_no_other(root):
    sync(root, "one\n", "broken", "changed")
    (root / "broken/SKILL.md").unlink()
    (root / "broken/SKILL.md").mkdir()
    with pytest.raises(Unavailable, match="broken"):
        sync(root, "two\n", "broken", "changed", "new")
    assert [(root / name / "SKILL.md").read_text() for name in ("changed", "new")] == ["two\n", "two\n"]


def test_both_manifests_of_the_first_release_are_understood(root):
    def hashes(text):
        return {"SKILL.md": revision_of(text.encode())}

    for name in ("pulled", "mirrored", "both", "edited", "retired"):
        write(root / name / "SKILL.md", "mine" if name == "edited" else "one")
    pulled = dict.fromkeys(("pulled", "both", "edited", "retired", "deleted"), hashes("one"))
    write(root / ".memoryhub-pulled.json", json.dumps(pulled))
    for name, text in (("mirrored", "one"), ("both", "zero")):
        write(root / name / copies.MANIFEST, json.dumps({"source": "abc", "files": hashes(text)}))
    sync(root, "two", "pulled", "mirrored", "both", "edited")
    assert texts(root) == {"pulled": "two", "mirrored": "two", "both": "two", "edited": "mine"}
    assert not (root / ".memoryhub-pulled.json").exists()
    assert not (root / "retired").exists()
    assert {path.parent.name for path in root.glob("*/.gitignore")} == set(texts(root))
    (root / "mirrored/.gitignore").unlink()  # to commit the copy
    sync(root, "two", "pulled", "mirrored", "both", "edited")
    assert not (root / "mirrored/.gitignore").exists()
    write(root / "edited/SKILL.md", "one")
    assert sync(root, "three", "edited")["edited"] is Result.UPDATED


@pytest.mark.parametrize("manifest", ["<<<<<<< HEAD", "[]", '{"source": "abc", "files": {"../mine/SKILL.md": "%s"}}'])
def test_a_damaged_manifest_costs_no_file(root, manifest):
    write(root / "mine/SKILL.md", "one")
    sync(root, "one", "a")
    write(root / "a" / copies.MANIFEST, manifest.replace("%s", revision_of(b"one")))
    assert sync(root, "two", "a") == {"a": Result.EDITED}
    assert sync(root, "one", "a") == {"a": Result.CURRENT}
    sync(root, "two", "a")
    assert texts(root) == {"mine": "one", "a": "two"}


@pytest.mark.parametrize(
    ("name", "file"), [("../up", "x"), ("a", "../b/SKILL.md"), (".", "x"), ("a", ".GIT/config"), ("a", "/x")]
)
def test_no_name_leads_out_of_the_folder(root, name, file):
    with pytest.raises(Forbidden):
        sync(root, "x", name, **{file: b"x"})
    assert not root.parent.exists()


@needs_links
def test_no_link_is_written_through(root, tmp_path):
    sync(root, "one", "a")
    (outside := tmp_path / "outside").mkdir()
    (root / "a/notes").symlink_to(outside)
    (root / "b").symlink_to(outside)
    assert sync(root, "two", "a", "b", **{"notes/x": b"x"}) == {"a": Result.EDITED, "b": Result.FOREIGN}
    assert not list(outside.iterdir())


def test_scrubbing_reaches_edited_and_renamed_copies(root):
    sync(root, "ask heron", "heron-a", "heron-b", "empty")
    write(root / "heron-b/SKILL.md", "ask heron, I said")
    (root / "heron-a").rename(root / "heron-moved")

    def scrub(name, change, dry_run=False):
        return copies.scrub(copies.find(root)[name], "SKILL.md", change, lambda _: "x", dry_run=dry_run)

    assert scrub("empty", lambda _: "", dry_run=True) and len(texts(root)) == 3
    assert scrub("empty", lambda _: "")
    for name in ("heron-moved", "heron-b"):
        assert scrub(name, lambda text: text.replace("heron", "?"))
    assert texts(root) == {"x": "ask ?", "x-2": "ask ?, I said"}
    assert not scrub("x", str)
    assert sync(root, "") == {"x": Result.REMOVED, "x-2": Result.EDITED}


@pytest.mark.parametrize("strategy", ["--ff-only", "--no-ff"])
def test_no_copy_makes_a_merge_fail(root, strategy):
    def git(*words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words]
        return subprocess.run(command, cwd=root.parent, check=True, capture_output=True, text=True).stdout

    root.mkdir(parents=True)
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "start")
    for text in ("one", "two"):
        git("switch", "-c", text)
        write(root / "a/SKILL.md", text)
        git("add", ".")
        git("commit", "-m", text)
    git("switch", "main")
    sync(root, "one", "a")
    assert git("status", "--porcelain") == ""
    git("merge", strategy, "--no-edit", "one")
    assert sync(root, "newer", "a") == {"a": Result.FOREIGN}
    assert git("status", "--porcelain", "--ignored") == ""
    git("merge", strategy, "--no-edit", "two")
    assert texts(root) == {"a": "two"}
