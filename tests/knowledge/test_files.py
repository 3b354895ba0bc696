import io
import shutil

import pytest
from django.core.management import call_command

from memoryhub.knowledge.models import Document
from tests.knowledge.test_documents import ORIGINAL
from tests.support.api import CWD


def put(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def test_it_adopts_a_folder_of_the_original_plugin(base, tmp_path):
    base.add("Why is this in the old folder?")
    first = put(tmp_path / "abc12345-0000" / "abc12345-t1-why.md", ORIGINAL.replace("\n", "\r\n"), "utf-8-sig")
    put(tmp_path / "abc12345-1111" / "abc12345-t1-why.md", ORIGINAL.replace("-0000", "-1111"))
    saved = first.read_bytes()
    base.configure(root=str(tmp_path))
    hits = base.search("lockfile", cwd=r"d:\project\src")["hits"]
    assert {hit["session"] for hit in hits} == {"abc12345-0000", "abc12345-1111"}
    assert len({hit["id"] for hit in hits}) == 2
    assert base.ids("lockfile") == []
    base.add(("Why is CI red?", "A stale lockfile, imported."), session="abc12345-0000", cwd="D:/project")
    assert list(first.parent.iterdir()) == [first]
    assert first.read_bytes() == saved
    base.configure(root=None)
    assert base.ids("lockfile") == ["s1-t1"]


def test_the_root_can_come_from_the_environment(base, tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_KNOWLEDGE_ROOT", str(tmp_path))
    base.add("Why?  Really why is it so?")
    assert [file.parent.name for file in tmp_path.rglob("*.md")] == ["s1"]


def test_a_workspace_with_its_own_root_gets_what_is_in_it(base, tmp_path):
    base.add("Why is it red?")
    base.add("Why is it red?", cwd="/no-such-folder/blog", session="blog")
    put(tmp_path / "teammate.md", ORIGINAL)
    put(tmp_path / "foreign.md", ORIGINAL.replace("D:/project", "/no-such-folder/blog"))
    base.configure({"cwd": CWD}, root=str(tmp_path))
    assert sorted(base.ids("lockfile")) == ["abc12345-t1", "s1-t1"]
    assert base.ids("lockfile", cwd="/no-such-folder/blog") == ["blog-t1"]
    assert [item["path"] for item in base.api.items("knowledge/problems")] == ["foreign.md"]


def test_edited_added_moved_and_deleted_files_show(base):
    base.add("Why is it red?", "Why is it slow?")
    base.add("Why?", cwd="/no-such-folder/blog", session="z")
    first, second, *_ = base.files()
    put(first, first.read_text("utf-8").replace("lockfile", "checksum"))
    second.unlink()
    put(first.parent / "Mine.MD", "# Ports\n\nStaging uses 8443; password=" + "hunter2" * 2)
    leftover = put(first.parent / ".abc.memoryhub-tmp", "half")
    base.scan()
    assert (base.ids("checksum"), base.ids("lockfile"), base.ids("staging")) == (["s1-t1"], [], ["Mine"])
    assert "hunter2" not in str(base.search("staging")) + base.api.tool("knowledge_read", id="Mine")["text"]
    assert not leftover.exists()
    first.rename(base.root / "moved.md")
    base.scan()
    assert base.ids("checksum") == ["s1-t1"]
    shutil.rmtree(base.root)
    base.scan()
    assert base.api.items("knowledge/documents") == []


def test_a_broken_file_is_listed_and_left_alone_until_it_is_mended(base, member, workspace, tmp_path):
    base.add("Why is it red?")
    (file,) = base.files()
    good = file.read_text("utf-8")
    put(file, broken := good + "<<<<<<< HEAD\nOurs.\n=======\nTheirs.\n>>>>>>> main\n")
    put(base.root / "gbk.md", "编码", "gbk")
    (base.root / "link.md").symlink_to(put(tmp_path / "outside.md", "# Private lockfile"))
    base.scan()
    causes = {item["path"].split("/")[0]: item["cause"] for item in base.api.items("knowledge/problems")}
    assert "merge conflict" in causes["s1"]
    assert "UTF-8" in causes["gbk.md"]
    assert "link" in causes["link.md"]
    assert len(member("vera", workspace, 1).items("knowledge/problems")) == 1
    assert (file.read_text("utf-8"), base.ids("lockfile")) == (broken, [])
    put(file, good)
    (base.root / "gbk.md").unlink()
    base.scan()
    assert base.ids("lockfile") == ["s1-t1"]
    assert [item["path"] for item in base.api.items("knowledge/problems")] == ["link.md"]


def test_a_note_with_an_odd_field_is_found_and_the_field_reported(base, site):
    base.add("Why is it red?\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main")
    odd = "---\ntitle: Heron: a study\nkind: decision\ncreated: 03/04/2026\nrelated: [[Egret]], [[B]]\n---\nWades."
    note = put(base.root / "heron.md", odd)
    call_command("reindex", stdout=(out := io.StringIO()))
    base.scan()
    assert "Documents indexed: 2. Files left alone: 0." in out.getvalue()
    assert base.ids("wades") == base.ids("egret") == base.ids("study") == ["heron"]
    (problem,) = base.api.items("knowledge/problems")
    assert problem["indexed"] and all(key in problem["cause"] for key in ("title", "kind", "created", "related"))
    assert "Search still finds its text." in site.get("/knowledge/").content.decode()
    assert note.read_text("utf-8") == odd
    put(note, "Wades.")
    base.scan()
    assert base.api.items("knowledge/problems") == []


def test_reindex_rebuilds_from_the_files(base):
    base.add("Why is it red?", "Why is it slow?")
    note = base.note("Lockfiles", "Commit them.", supersedes="s1-t1", tags=["ci"])
    before = base.search("lockfile")
    Document.objects.filter(slug=note).delete()
    Document.objects.update(text="wrong")
    call_command("reindex", stdout=(out := io.StringIO()))
    assert "Documents indexed: 3." in out.getvalue()
    assert base.search("lockfile") == before


@pytest.mark.parametrize(
    ("harm", "pattern"),
    [
        ("delete", "*"),
        ("delete", "*.term"),
        ("empty", "*.idx"),
        ("empty", "seal.json"),
        ("scramble", "*.fast"),
        ("scramble", "meta.json"),
    ],
)
def test_a_damaged_index_heals(base, home, pattern, harm):
    base.add("Why is it red?")
    assert base.ids("lockfile") == ["s1-t1"]
    files = [file for file in (home / "index").rglob(pattern) if file.is_file()]
    assert files
    for file in files:
        if harm == "delete":
            file.unlink()
        else:
            file.write_bytes(b"" if harm == "empty" else file.read_bytes()[::-1])
    assert base.ids("lockfile") == ["s1-t1"]
    base.add("Why is it slow?", session="s2")
    assert sorted(base.ids("lockfile")) == ["s1-t1", "s2-t1"]


def test_a_documents_link_names_the_fault_and_works_again_once_it_is_mended(base, site, member):
    base.add("Why is it red?", "Why is it slow?")
    url, file = Document.objects.get(turn=1).get_absolute_url(), base.files()[0]
    good = file.read_text("utf-8")
    for side in ("Ours", "Mine again"):
        put(file, good + f"<<<<<<< HEAD\n{side}.\n=======\nTheirs.\n>>>>>>> main\n")
        base.scan()
    assert "merge conflict" in site.get(url).content.decode()
    assert member("olga").site.get(url).status_code == 404
    put(file, good)
    base.scan()
    assert "Why is it red?" in site.get(url).content.decode()
    assert base.ids("red") == ["s1-t1"]
