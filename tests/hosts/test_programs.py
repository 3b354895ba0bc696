"""The agents' real programs, connected to a real server. Only their model is scripted."""

import json
import os
import socket
import subprocess
from itertools import pairwise

import pytest

from tests.support.agents.programs import PROGRAMS, DshProgram
from tests.support.api import ok
from tests.support.server import eventually

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not os.environ.get("AGENT_PROGRAMS"), reason="needs scripts/install-agents and AGENT_PROGRAMS"),
]
RING = (*PROGRAMS, DshProgram)
EACH = pytest.mark.parametrize("kind", PROGRAMS, ids=lambda kind: kind.name)
BUILD = 'test -e .cache || { echo "Error: cannot find module left-pad in the build cache" >&2; exit 1; }; echo Built'


@pytest.fixture
def start(hub, tmp_path, project):
    subprocess.run(["git", "init", "-q", project], check=True)
    hub.context("Warm up", cwd=project)
    started = []

    def connected(kind):
        started.append(program := kind(tmp_path, project))
        program.memoryhub("connect", program.name, "--url", hub.url, "--token", hub.token)
        return program

    yield connected
    for program in started:
        program.close()


@pytest.fixture
def turns(hub, project):
    def stored(count):
        """Oldest first, once that many have ended."""

        def ended():
            sessions = [session["id"] for session in hub.items("sessions", cwd=project)]
            items = [turn | {"session": key} for key in sessions for turn in hub.items("turns", session=key)]
            items = [turn for turn in items if turn["outcome"] != "open" and turn["user"]]  # no subagent's
            return sorted(items, key=lambda turn: turn["time"]) if len(items) >= count else None

        return eventually(ended, 30, f"{count} turns")

    return stored


def guard(hub, project, text, **pattern):
    lesson = ok(hub.post("lessons", {"cwd": str(project), "text": text}))
    ok(hub.put(f"lessons/{lesson['id']}/guard", pattern))
    return lesson["id"]


@pytest.mark.parametrize(("teller", "hearer"), [*pairwise(RING), (RING[-1], RING[0])], ids=lambda kind: kind.name)
def test_a_rule_said_in_one_host_is_in_the_next_request_of_another(teller, hearer, start, hub, project, turns):
    agent = start(teller)
    hub.configure("distill", {"minUserMessages": 1}, cwd=project)  # else a short session is reviewed when idle
    agent.ask("From now on always keep amounts in whole cents.", "Understood.")
    turns(1)
    [lesson] = eventually(lambda: hub.items("lessons", cwd=project, state="pending"), 30, "the lesson")
    # In new words, which only the approved lesson has.
    ok(hub.post(f"lessons/{lesson['id']}/approve", {"text": "Always keep amounts in whole cents (整数分)."}))
    [request] = start(hearer).ask("Good morning", "Hello.")
    assert "Always keep amounts in whole cents (整数分)." in request


@EACH
def test_a_blocked_call_does_not_run_even_while_the_server_is_down(kind, start, hub, project, turns):
    block = guard(hub, project, "Never make marker files.", mode="block", command="touch")
    remind = guard(hub, project, "Keep folders few.", mode="remind", command="mkdir")
    guard(hub, project, "Leave vendored code alone.", mode="block", path="vendor/**")
    agent = start(kind)
    touch, write = agent.runs("cd . && A=1 touch made"), agent.writes("vendor/a.txt")
    requests = agent.ask("Go", touch, write, agent.runs("mkdir folder"), "Done.")
    assert [request.count("[memoryhub guard]") for request in requests] == [0, 1, 2, 3]
    assert requests[1].count("Never make marker files.") > requests[0].count("Never make marker files.")
    assert (project / "folder").is_dir()
    assert not (project / "vendor").exists()

    connection = next(agent.home.rglob("connection.json"))
    saved = connection.read_text()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        connection.write_text(json.dumps(json.loads(saved) | {"url": f"http://127.0.0.1:{closed.getsockname()[1]}"}))
        first, second = agent.ask("Again", touch, "Done.")
    assert "Never make marker files." not in first
    assert "Never make marker files." in second
    assert not (project / "made").exists()

    connection.write_text(saved)
    agent.ask("Back", "Done.")
    assert ok(hub.get(f"lessons/{block}/guard"))["stopped"] == 2
    assert ok(hub.get(f"lessons/{remind}/guard"))["reminded"] == 1
    assert [turn["user"] for turn in turns(3)] == ["Go", "Again", "Back"]


@EACH
def test_a_fix_is_learned_and_each_turn_is_stored_once(kind, start, hub, project, turns):
    (project / "build.sh").write_text(BUILD)
    (project / "restore-cache.sh").write_text("echo > .cache")
    agent = start(kind)
    build, restore = agent.runs("sh build.sh"), agent.runs("sh restore-cache.sh")
    agent.ask("构建一下", build, restore, build, "好了。")
    agent.ask("Thank you", "Welcome.", resume=True)
    first, second = turns(2)
    assert [(turn["user"], turn["assistant"]) for turn in (first, second)] == [
        ("构建一下", "好了。"),
        ("Thank you", "Welcome."),
    ]
    assert [tool["ok"] for tool in first["tools"]] == [False, True, True]
    assert first["session"] == second["session"]

    hub.settle()
    (project / ".cache").unlink()
    before, after = agent.ask("Once more", build, "I see.")
    assert after.count("restore-cache.sh") > before.count("restore-cache.sh")
    live = turns(3)
    imported = hub.run("import", agent.home / agent.history)
    assert imported.returncode == 0, imported.stderr
    assert "nothing new: 2" in imported.stdout
    assert turns(3) == live


@EACH
def test_subagents_get_the_rules_and_the_agent_has_the_tools_and_the_skill(kind, start, hub, project, turns):
    ok(hub.post("lessons", {"cwd": str(project), "text": "Never log card numbers."}))
    agent = start(kind)
    propose = agent.uses("lesson_propose", text="Always sign the release tags.")
    first, *later = agent.ask("Hand it on", propose, *agent.delegates("Count the ferrets"))
    assert "learn-from-my-sessions" in first
    [subagent, *_] = [request for request in later if "Hand it on" not in request]
    assert "Count the ferrets" in subagent
    assert "Never log card numbers." in subagent
    assert "Always sign the release tags." in [lesson["text"] for lesson in hub.items("lessons", cwd=project)]
    assert [turn["user"] for turn in turns(1)] == ["Hand it on"]
