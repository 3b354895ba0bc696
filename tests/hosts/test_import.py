import io
import json
import re
import shutil
import tracemalloc
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
import time_machine
from django.core.management import CommandError
from django.utils import timezone

from memoryhub.accounts.owner import owner
from memoryhub.hosts.importing import workers
from memoryhub.hosts.status import last_arrivals
from memoryhub.journal.models import Event, Session, Turn
from memoryhub.workspaces.models import Workspace
from tests.support.histories import claude_log, claude_row, prompts, save

DATA = Path(__file__).parent / "data"
pytestmark = pytest.mark.django_db


def turns_of(key):
    return list(Turn.objects.filter(session__key=key).order_by("number"))


def test_a_folder_of_logs_is_imported_once(run):
    assert "Imported: sessions 9, turns 27." in run("import", DATA)
    events = Event.objects.count()
    assert "nothing new: 9" in run("import", DATA)
    assert Event.objects.count() == events
    assert [len(turn.user_messages) for turn in turns_of("session-en-conventions")] == [1] * 5
    assert not Event.objects.filter(text__contains="fake-Pa55word-123").exists()
    assert not Event.objects.filter(text__contains="DECOY").exists()


def test_the_answers_of_the_sample_transcripts(run):
    run("import", DATA / "transcripts")
    claude, codex = (turns_of(Session.objects.get(host=host).key) for host in ("claude-code", "codex"))
    assert claude[0].answer.startswith("cart.py:41")
    assert "// 100" in claude[0].answer
    assert [turn.answer[:11] for turn in codex] == ["A byte orde", "", "jobs.toml 和", ""]
    assert [len(turn.tools) for turn in claude + codex] == [2, 1, 1, 0, 2, 1, 2, 0]


def test_a_dry_run_stores_nothing(run):
    assert "Would import: sessions 9, turns 27." in run("import", "--dry-run", DATA)
    assert not Workspace.objects.exists()


def test_a_bad_file_is_named_and_the_rest_go_on(run, tmp_path):
    shutil.copy(DATA / "dsh/zh-conventions.v4.jsonl", tmp_path)
    (tmp_path / "a-bad.jsonl").write_text("not json\n")
    errors = io.StringIO()
    with pytest.raises(CommandError, match="could not be imported: 2"):
        run("import", tmp_path, tmp_path / "missing.jsonl", stderr=errors)
    assert "a-bad.jsonl: Line 1" in errors.getvalue()
    assert "missing.jsonl: Cannot read" in errors.getvalue()
    assert len(turns_of("session-zh-conventions")) == 3


@pytest.mark.parametrize(("first", "second"), [(0, 4), (4, 0), (3, 4)])
def test_a_log_that_dsh_has_renumbered_adds_only_its_new_turns(first, second, run, tmp_path):
    lines = (DATA / f"dsh/en-conventions.v{first}.jsonl").read_text("utf-8").splitlines(keepends=True)
    ends = [index for index, line in enumerate(lines) if json.loads(line)["type"] == "turn/end"]
    (tmp_path / "early.jsonl").write_text("".join(lines[: ends[2] + 1]), "utf-8")
    run("import", tmp_path / "early.jsonl")
    for _ in range(2):
        run("import", DATA / f"dsh/en-conventions.v{second}.jsonl")
    turns = turns_of("session-en-conventions")
    assert [(len(turn.user_messages), len(turn.tools)) for turn in turns] == [(1, 2), (1, 2), (1, 1), (1, 1), (1, 0)]


@pytest.mark.parametrize(
    ("answer", "flags", "spends"), [("y\n", [], True), ("n\n", [], False), ("", [], False), ("", ["--yes"], True)]
)
def test_no_model_is_called_without_a_yes(answer, flags, spends, run, api, model, run_jobs, monkeypatch):
    api.use_model(model)
    model.default = {"action": "skip"}
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    output = run("import", DATA / "dsh/en-conventions.v4.jsonl", *flags)
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        run_jobs()
    assert re.search(r"would cause: [1-9]", output)
    assert ("without model calls" in output) != spends
    assert bool(model.requests) == spends
    assert len(turns_of("session-en-conventions")) == 5


def test_ctrl_c_at_the_question_ends_quietly_and_stores_nothing(run, api, model, monkeypatch):
    api.use_model(model)
    monkeypatch.setattr("sys.stdin", Mock(readline=Mock(side_effect=KeyboardInterrupt)))
    with pytest.raises(SystemExit, match="130"):
        run("import", DATA / "dsh/en-conventions.v4.jsonl")
    assert not Session.objects.exists()


def test_with_no_model_the_stated_rules_become_proposals(run, api, run_jobs):
    run("import", DATA / "dsh")
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        run_jobs()
    assert any("Conventional Commits" in proposal["content"] for proposal in api.items("proposals"))


def test_a_dsh_fork_keeps_its_parents_events_but_not_their_turns(run, tmp_path):
    rows = [json.loads(line) for line in (DATA / "dsh/en-conventions.v4.jsonl").read_text("utf-8").splitlines()]
    cut = [at for at, row in enumerate(rows) if row["type"] == "turn/end"][2] + 1
    rows[cut] |= {"type": "session/end-seed", "data": {"inherited": True}}
    (tmp_path / "fork.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert "sessions 1, turns 2." in run("import", tmp_path / "fork.jsonl")
    assert Session.objects.get().title.startswith("Commit it.")
    assert Event.objects.filter(text__startswith="The cart test fails").exists()


@pytest.mark.parametrize("later", [["--consent"], [DATA / "dsh/en-conventions.v4.jsonl"]], ids=["consent", "again"])
def test_model_calls_that_were_declined_can_be_allowed_later(later, run, api, model, run_jobs, monkeypatch):
    def answer(word, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(word))
        output = run("import", *arguments)
        with time_machine.travel(timezone.now() + timedelta(hours=1)):
            run_jobs()
        return output

    api.use_model(model)
    model.default = {"action": "skip"}
    answer("n", DATA / "dsh/en-conventions.v4.jsonl")
    assert re.search("would cause: [1-9]", answer("n", *later) + answer("y", "--dry-run", *later))
    assert not model.requests
    answer("y", *later)
    assert "Conventional Commits" in str(model.requests)
    assert "without model calls: 0." in answer("y", "--consent")


def test_an_import_does_not_show_a_host_as_connected(run, api):
    run("import", "--yes", DATA / "transcripts")
    assert last_arrivals(owner()) == {}
    turns = [{"turn": 1, "user": "Hi.", "assistant": "Hello."}]
    api.post("ingest", {"session": {"id": "a", "cwd": "/no-such-folder/a", "host": "codex"}, "turns": turns})
    assert list(last_arrivals(owner())) == ["codex"]


@pytest.mark.parametrize("line", ["[{}]", '{{"type": "user", "message": {{"content": [{}]}}}}'])
def test_a_line_of_millions_of_objects_costs_little_and_stops_nothing(line, run, tmp_path):
    save(tmp_path / "a.jsonl", text := line.format(",".join(["{}"] * 2_000_000)) + "\n")
    save(tmp_path / "b.jsonl", text + claude_log("b", "/no-such-folder/shop", {1: "One."}))
    errors = io.StringIO()
    tracemalloc.start()
    with pytest.raises(CommandError, match="could not be imported: 1"):
        run("import", tmp_path, stderr=errors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "a.jsonl: Line 1 has too many parts." in errors.getvalue()
    assert prompts() == {"b": ["One."]}
    assert peak < 8 * len(text)


@pytest.mark.parametrize("later", ["", "private"], ids=["started there", "went there"])
def test_a_session_in_an_ignored_folder_stays_out(later, run, tmp_path, project):
    save(project / later / ".memoryhub-ignore", "")
    text = claude_log("a", project / "src", {1: "One."}) + claude_row("a", project / later, 9, "user", "Two.")
    assert ".memoryhub-ignore" in run("import", save(tmp_path / "logs/a.jsonl", text))
    assert not Workspace.objects.exists()


def test_a_large_import_is_redacted_by_its_workspaces_settings_on_other_cores(hub, tmp_path, project):
    hub.tool("memory_search", cwd=project, q="a")
    hub.configure("knowledge", {"redact": {"patterns": ["ACME-[0-9]+"]}}, cwd=project)
    padding = json.dumps({"type": "progress", "data": "x" * (workers.WORTH_BYTES // 4)}) + "\n"
    for number in range(5):
        save(
            tmp_path / f"logs/{number}.jsonl",
            claude_log(f"s{number}", project, {0: "Shared.", number + 1: "ACME-77"}) + padding,
        )
    save(tmp_path / "logs/bad.jsonl", "not json\n")
    done = hub.run("import", tmp_path / "logs")
    assert "sessions 5, turns 6." in done.stdout
    assert "bad.jsonl: Line 1" in done.stderr
    sessions = {session["id"]: session for session in hub.items("sessions", cwd=project)}
    assert (sessions["s0"]["turns"], sessions["s4"]["title"]) == (2, "[REDACTED]")
