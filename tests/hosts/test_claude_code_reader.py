"""What counts as the user's words, and which turns are the same turn."""

import json
import random

import pytest

from memoryhub.hosts.importing import running
from memoryhub.journal.models import Event, Session, Turn
from tests.support.api import ok
from tests.support.histories import claude_log, claude_row, prompts, save

pytestmark = pytest.mark.django_db
CWD = "/no-such-folder/shop"
NOTIFICATION = "<task-notification>\n<status>completed</status>\n</task-notification>\n"
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was an edit). "


@pytest.fixture
def imports(run, tmp_path):
    return lambda session, said: run("import", save(tmp_path / f"{session}.jsonl", claude_log(session, CWD, said)))


@pytest.fixture
def hook(api):
    """Sends lines one at a time, from the top of a file, as the hook does."""

    def send(session, text, position=None, **fields):
        for line in text.splitlines(keepends=True) or [""]:
            body = {"session": {"id": session, "cwd": CWD}, "lines": [line] if line else [], "position": position or {}}
            answer = api.post("hosts/claude-code/transcript", body | (fields or {"event": "end"}))
            position = ok(answer)["position"]
        return position

    return send


@pytest.mark.parametrize(
    ("raw", "typed"),
    [
        ("<system_instruction>\nAlways use .context.\n</system_instruction>\n\nFix it.", "Fix it."),
        ("<system_instruction>A</system_instruction>\n<system-instruction>B</system-instruction>修一下", "修一下"),
        ("<system_instruction>Rename the branch.</system_instruction>", None),
        (NOTIFICATION + "Full transcript available at: /tmp/a.output", None),
        (NOTIFICATION + "Read the output file to retrieve the result: /tmp/b.output", None),
        (NOTIFICATION + "Full transcript available at: /tmp/a.output\nNow ship it.", "Now ship it."),
        ("Full transcript available at: our wiki. Read it.", "same"),
        ("Why is <system_instruction>x</system_instruction> in the log?", "same"),
        ("<el-table>rows</el-table> does not sort", "same"),
    ],
)
def test_only_what_a_person_typed_is_a_prompt(raw, typed, imports):
    imports("a", {1: "Start.", 2: raw})
    assert prompts() == {"a": ["Start.", *filter(None, [raw if typed == "same" else typed])]}


@pytest.mark.parametrize(
    ("result", "is_error", "typed"),
    [
        (REFUSED + "To tell you how to proceed, the user said:\nNever use npm here.", True, ["Never use npm here."]),
        (
            REFUSED + "The user provided the following reason for the rejection:  用 pnpm\n\n不要 npm"
            "\n\nNote: The user's next message may contain a correction.",
            True,
            ["用 pnpm\n\n不要 npm"],
        ),
        (REFUSED + "STOP what you are doing and wait for the user to tell you how to proceed.", True, []),
        (REFUSED + "To tell you how to proceed, the user said:\nThe user wants to clarify these questions.", True, []),
        (REFUSED + "To tell you how to proceed, the user said:\nthis is a file that was read", False, []),
    ],
)
def test_what_is_typed_in_refusing_a_call_is_kept(result, is_error, typed, run, tmp_path):
    call = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "npm install"}}
    refusal = {"type": "tool_result", "tool_use_id": "c", "content": result, "is_error": is_error}
    rows = [("user", "Add lodash."), ("assistant", [call]), ("user", [refusal]), ("assistant", "Done.")]
    run("import", save(tmp_path / "a.jsonl", "".join(claude_row("a", CWD, n, *row) for n, row in enumerate(rows))))
    assert Turn.objects.get().user_messages == ["Add lodash.", *typed]


def test_a_fork_adds_only_its_own_turns(run, tmp_path, imports):
    save(tmp_path / "z-first.jsonl", claude_log("first", CWD, {1: "One.", 2: "Two.", 3: "Three."}))
    save(tmp_path / "a-fork.jsonl", claude_log("fork", CWD, {1: "One.", 2: "Two.", 4: "One."}))
    save(tmp_path / "bare-fork.jsonl", claude_log("bare", CWD, {1: "One."}))
    for _ in range(2):
        run("import", tmp_path)
    assert prompts() == {"first": ["One.", "Two.", "Three."], "fork": ["One."]}
    assert Session.objects.count() == 2


def test_a_fork_does_not_bring_back_a_forgotten_session(imports, api):
    imports("first", {1: "One.", 2: "Two."})
    ok(api.post("forget", {"session": "first"}))
    imports("fork", {1: "One.", 2: "Two.", 3: "Three."})
    assert prompts() == {"fork": ["Three."]}


def test_a_fork_that_comes_by_hook_after_its_prompt_was_reported(hook, imports):
    hook("first", claude_log("first", CWD, {1: "One.", 2: "Two."}))
    hook("fork", "", event="prompt", prompt="Three.")
    hook("fork", claude_log("fork", CWD, said := {1: "One.", 2: "Two.", 3: "Three.", 4: "Four."}))
    events = Event.objects.count()
    imports("fork", said)
    assert prompts() == {"first": ["One.", "Two."], "fork": ["Three.", "Four."]}
    assert [turn.answer for turn in Turn.objects.order_by("pk")] == [f"Answer {number}." for number in said]
    assert Event.objects.count() == events


@pytest.mark.parametrize("seed", range(6))
def test_each_turn_is_stored_once_however_a_transcript_is_cut_down_and_sent(seed, hook, imports, monkeypatch):
    monkeypatch.setattr(running, "PIECE_EVENTS", 1 + seed)
    chance, said, expected = random.Random(seed), {}, []
    for number in range(0, 10, 2):
        said = dict(list(said.items())[chance.randrange(3) : chance.randrange(5)])
        said |= {number: chance.choice(["Go on.", "Test it."]), number + 1: "Go on."}
        expected += [(said[each], f"Answer {each}.") for each in (number, number + 1)]
        imports("a", said) if chance.random() < 0.5 else hook("a", claude_log("a", CWD, said))
    assert [(turn.question, turn.answer) for turn in Turn.objects.order_by("number")] == expected


def test_a_session_that_was_stored_with_machine_text_and_no_marks_gains_only_new_turns(imports):
    imports("a", {1: "One.", 2: "Was a notification.", 3: "Three."})
    Turn.objects.filter(number=1).update(user_messages=["<system_instruction>A</system_instruction>One."])
    Turn.objects.update(mark="")
    Event.objects.update(meta={})
    imports("a", {1: "One.", 2: NOTIFICATION, 3: "Three.", 4: "Four."})
    assert prompts()["a"][1:] == ["Was a notification.", "Three.", "Four."]
    assert [turn.answer for turn in Turn.objects.order_by("number")] == [f"Answer {n}." for n in range(1, 5)]


def test_a_replaced_transcript_with_no_ids_or_times_keeps_its_new_turns(run, tmp_path):
    for said in ({1: "One.", 2: "Two.", 3: "Three."}, {1: "One.", 4: "Four."}, {1: "One.", 4: "Four.", 5: "Five."}):
        rows = (
            json.loads(line) | {"uuid": None, "timestamp": None} for line in claude_log("a", CWD, said).splitlines()
        )
        run("import", save(tmp_path / "a.jsonl", "".join(json.dumps(row) + "\n" for row in rows)))
    assert prompts() == {"a": ["One.", "Two.", "Three.", "Four.", "Five."]}
