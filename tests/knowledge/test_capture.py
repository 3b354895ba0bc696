import pytest

from memoryhub.journal.models import Cursor, Turn
from memoryhub.knowledge.capture import capturing
from memoryhub.knowledge.catalogue import indexing
from memoryhub.knowledge.models import Document
from tests.support.api import CWD, ok, turn
from tests.support.model import Reply

QUESTION, ANSWER = "为什么构建挂了？", "lockfile 过期了 —— 依赖升级之后没有重新跑 `pnpm install`。"
SUMMARY = {"summary": "The build broke.", "finding": "Reinstall after a bump.", "tags": ["build"]}


def test_a_turn_becomes_a_document(base):
    tools = [{"name": "bash", "arguments": {"command": "pnpm install"}, "result": "long output"}]
    base.add(turn(0, QUESTION, ANSWER, tools=tools, time="2026-08-18T10:00:00Z"), session="abc12345-0000")
    (file,) = base.files()
    assert file == base.root / "abc12345-0000" / "abc12345-t0-为什么构建挂了.md"
    text = file.read_text("utf-8")
    assert text.startswith(
        f'---\nid: "abc12345-t0"\ntitle: "{QUESTION}"\nsession: "abc12345-0000"\nturn: 0\n'
        f'created: "2026-08-18T10:00:00.000Z"\noutcome: "completed"\ncwd: "{CWD}"\ntools: ["bash"]\n'
    )
    assert f"## Question\n\n{QUESTION}\n\n## Answer\n\n{ANSWER}\n\n## Tools\n\n- `bash` — {{" in text
    assert "long output" not in text
    (hit,) = base.search("lockfile")["hits"]
    assert (hit["id"], hit["session"], hit["turn"], hit["kind"]) == ("abc12345-t0", "abc12345-0000", 0, "raw")
    assert hit["snippet"] == ANSWER.replace("`", "")


def test_what_is_kept_follows_the_settings(base):
    turns = [("run the tests", "12 passed"), ("thanks", "You're welcome!"), (QUESTION, " "), (QUESTION, ANSWER)]
    base.add(*turns, session="default")
    base.configure(salience={"minScore": 0})
    base.add(*turns, session="all")
    base.configure(capture={"enabled": False})
    base.add(*turns, session="off")
    kept = {(item["session"], item["turn"]) for item in base.api.items("knowledge/documents")}
    assert kept == {("default", 4), ("all", 1), ("all", 2), ("all", 4)}


def test_ids_and_files_stay_apart_and_inside_the_root(base):
    sessions = ["abc12345-one", "abc12345-two", "ABC12345-one", "../../up", "CON", "a:b", "a?b", "...", "x.md"]
    for session in sessions:
        base.add(('Why is <a>/b: "c"* stale?', ANSWER), session=session)
    base.add(('Why is <a>/b: "c"* stale?', ANSWER), session="abc12345-one", cwd="/elsewhere/other")
    items = base.api.items("knowledge/documents")
    assert len({item["id"] for item in items}) == len({str(file).lower() for file in base.files()}) == 10
    assert {item["session"] for item in items} == set(sessions)
    for file in base.files():
        folder, name = file.relative_to(base.root).parts
        assert not set(folder + name) & set('<>:"\\|?*')
        assert folder != "CON"
    base.scan()
    assert base.api.items("knowledge/documents") == items


@pytest.mark.parametrize("scanned_first", [False, True])
def test_a_crash_between_file_and_row_doubles_nothing(base, monkeypatch, scanned_first):
    base.api.ingest((QUESTION, ANSWER))
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "put", lambda *args: 1 / 0)
        base.run_jobs()
    assert (len(base.files()), Document.objects.count()) == (1, 0)
    if scanned_first:
        base.scan()
    base.configure(recall={"searchLimit": 5})  # ends the backoff
    assert Cursor.objects.get(plugin="knowledge").revision == 1
    assert base.ids("lockfile") == ["s1-t1"]
    assert len(base.files()) == 1


def revise(workspace, answer):
    Turn.objects.update(answer=answer)
    capturing.after_turns(workspace, list(Turn.objects.all()))


def test_a_revised_turn_replaces_its_document_unless_that_was_edited(base, workspace):
    base.add((QUESTION, ANSWER))
    revise(workspace, "It was the proxy, because it dropped connections.")
    assert (base.ids("proxy"), base.ids("lockfile")) == (["s1-t1"], [])
    (file,) = base.files()
    file.write_bytes(edited := file.read_bytes() + b"\nMine.\n")
    revise(workspace, "It was the firewall, because it dropped connections.")
    assert file.read_bytes() == edited
    file.unlink()
    base.scan()
    revise(workspace, "It was the router, because it dropped connections.")
    assert base.files() == []


def test_an_unusable_root_fails_visibly_and_loses_nothing(base, tmp_path):
    (tmp_path / "file").write_text("")
    base.configure(root=str(tmp_path / "file"))
    base.add((QUESTION, ANSWER))
    assert ok(base.api.get("jobs/summary"))["failed"] == 1
    base.configure(root=str(tmp_path / "folder"))
    assert base.ids("lockfile") == ["s1-t1"]


def test_distilling_adds_a_summary_above_the_turn(base, model):
    base.api.use_model(model)
    base.add((QUESTION, ANSWER), session="before")
    model.default = SUMMARY
    base.configure(distill={"enabled": True})
    base.add((QUESTION, ANSWER))
    assert base.ids("lockfile") == ["s1-t1", "before-t1"]
    assert base.ids("reinstall", kind="distilled", tag="build") == ["s1-t1"]
    text = base.api.tool("knowledge_read", id="s1-t1")["text"]
    assert "## Summary\n\nThe build broke.\n\n## Finding\n\nReinstall after a bump.\n\n## Question" in text
    assert sum("knowledge base" in request.system for request in model.requests) == 1


@pytest.mark.parametrize("reply", ["no JSON", {"summary": "only"}, Reply(status=400)])
def test_the_raw_document_survives_a_failed_distilling(base, model, reply):
    ok(base.api.put("providers/own", {"protocol": "openai", "base_url": model.url, "api_key": "not-a-key"}))
    model.default = reply
    base.configure(distill={"enabled": True, "provider": "own", "model": "small"})
    base.add((QUESTION, ANSWER))
    assert base.ids("lockfile", kind="raw") == ["s1-t1"]
    assert "knowledge.distil" in [job["kind"] for job in base.api.items("jobs", state="failed")]


def test_distilling_waits_for_a_route(base):
    base.configure(distill={"enabled": True})
    base.add((QUESTION, ANSWER))
    assert any("distill.provider" in job["reason"] for job in base.api.items("jobs", state="waiting"))
