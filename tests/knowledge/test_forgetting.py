import shutil

import pytest

from memoryhub.files import sharing
from memoryhub.jobs import queue
from memoryhub.knowledge import jobs
from memoryhub.knowledge.models import Document
from tests.support.api import ok

NAME = 'Zanzibar "Quokka" Holdings'


@pytest.fixture
def run(api, workspace):
    return lambda **what: ok(api.post("forget", {"workspace": workspace.slug, **(what or {"text": NAME})}))


def traces(*folders):
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    return [file for file in files if b"zanzib" in (str(file).encode() + file.read_bytes()).lower()]


@pytest.mark.parametrize("question", [f"Why is {NAME} late?", "Why " + "so " * 22 + f"{NAME} late?"])
def test_a_string_leaves_files_names_rows_and_index(base, run, home, question):
    base.add((question, f"{NAME} pays by cheque."), "Why is it red?")
    base.note(NAME, "They pay late.", tags=[NAME, "zanzibar"])
    untouched = base.files()[-1].read_bytes()
    before = traces(base.root)
    assert run(text=NAME, dry_run=True)["changed"]["knowledge documents"] == 2
    assert traces(base.root) == before != []
    assert run()["changed"]["knowledge documents"] == 2
    base.run_jobs()
    assert traces(base.root, home / "index") == []
    assert "zanzib" not in str(list(Document.objects.values())).lower()
    assert (base.ids("zanzibar"), base.ids("cheque")) == ([], ["s1-t1"])
    assert base.files()[-1].read_bytes() == untouched
    assert not run()["changed"]


def test_a_session_goes_with_its_notes_even_from_a_former_root(base, run, tmp_path):
    base.add(f"Why is {NAME} late?")
    base.configure(root=str(tmp_path))
    base.note("Zanzibar", "They pay late.", session="s1")
    base.add("Why is it red?", session="s2")
    assert run(session="s1")["changed"]["knowledge documents"] == 2
    assert traces(base.root, tmp_path) == []
    assert not (tmp_path / "s1").exists()
    assert base.ids("lockfile zanzibar") == ["s2-t1"]


def test_a_broken_file_in_a_sessions_folder_is_listed_and_kept(base, run):
    base.add("Why is it red?")
    (broken := base.root / "s1" / "mine.md").write_text("")
    assert str(broken) in [each["where"] for each in run(session="s1")["unreachable"]]
    assert base.files() == [broken]


def test_files_that_are_not_ours_to_change_are_listed(base, run):
    base.add("Why is it red?")
    base.add(f"Why is {NAME} late?", cwd="/no-such-folder/blog", session="blog")
    (base.root / "s1" / "mine.md").write_text(f"# Mine\n\n{NAME}\n")
    (base.root / "s1" / "broken.md").write_text(f"---\nid: [\n---\n{NAME}\n")
    places = [each["where"] for each in run()["unreachable"] if each["where"].endswith(".md")]
    assert sorted(where[-7:] for where in places) == ["mine.md", "oken.md"]
    assert len(traces(base.root)) == 3
    assert base.ids("zanzibar") == []


@pytest.mark.parametrize("word", ["question", "answer", "title", "session", "completed", "note"])
def test_our_own_words_are_not_touched(base, run, word):
    base.add("Why is it red?")
    base.note("Late", "They pay late.")
    before = [file.read_bytes() for file in base.files()], list(Document.objects.values("labels", "kind"))
    run(text=word)
    assert ([file.read_bytes() for file in base.files()], list(Document.objects.values("labels", "kind"))) == before


@pytest.mark.parametrize("tags", ["#jane #roe #ci", "[[jane]], [[roe]], [[ci]]", "\n- jane\n- ci\n- roe"])
def test_tags_go_also_from_front_matter_that_is_not_yaml(base, tags):
    base.add("Why is it red?")
    (base.root / "s1/n.md").write_text(f"---\nid: n1\ntitle: Heron: a study\ntags: {tags}\n---\nAsk Jane Roe.\n")
    base.api.post("forget", {"text": "Jane Roe"})
    assert (base.root / "s1/n.md").read_text().endswith('a study\ntags: ["ci"]\n---\nAsk [REDACTED].\n')


def test_an_index_that_cannot_be_deleted_is_named_and_goes_later(base, run, home, monkeypatch):
    base.add(f"Why is {NAME} late?")
    assert base.ids("zanzibar")
    [old] = (home / "index").glob("*/*/")

    def in_use(path, **options):
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr(sharing, "PAUSES", ())
        patch.setattr(shutil, "rmtree", in_use)
        assert str(old.parent) in [each["where"] for each in run()["unreachable"]]
        base.run_jobs()
        assert old.exists() and base.ids("zanzibar") == []
    queue.enqueue(jobs.scan)
    base.run_jobs()
    assert not old.exists()
    assert str(old.parent) not in [each["where"] for each in run()["unreachable"]]
