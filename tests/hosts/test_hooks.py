"""The hook commands that `connect` writes, run through a shell with the input that the hosts document."""

import json
import os
import shutil
import socket
import subprocess
from dataclasses import replace

import pytest

from memoryhub.hosts.client import checkout
from memoryhub.hosts.known import HOSTS
from tests.support.server import eventually

SETTINGS = {"claude-code": "claude/settings.json", "codex": "codex/hooks.json"}
BOTH = pytest.mark.parametrize("host", SETTINGS)
POWERSHELL = shutil.which("pwsh") or shutil.which("powershell")


class Agent:
    def __init__(self, host, user_home, project):
        self.settings, self.project = user_home / SETTINGS[host], project
        self.folder = self.settings.parent / "memoryhub"
        self.open(project.parent.name)

    def open(self, session):
        self.session, self.transcript = session, self.project.parent / f"{session}.jsonl"

    def write(self, *lines):
        with self.transcript.open("ab") as file:
            file.write("".join(lines).encode())

    def command(self, event):
        """As the host starts it."""
        hook = json.loads(self.settings.read_bytes())["hooks"][event][0]["hooks"][0]
        if "args" in hook:
            return [hook["command"], *hook["args"]]
        shell = [POWERSHELL, "-NoProfile", "-Command"] if hook["command"].startswith("&") else ["sh", "-c"]
        return [*shell, hook["command"]]

    def hook(self, event, stdin=None, **fields):
        """What the hook adds to the context."""
        call = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.project)}
        stdin = stdin or json.dumps(call | {"hook_event_name": event} | fields, ensure_ascii=False).encode()
        env = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "gbk"}
        env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        done = subprocess.run(self.command(event), input=stdin, env=env, capture_output=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, b"")
        self.output = json.loads(done.stdout.decode() or "{}")
        output = self.output.get("hookSpecificOutput", {"hookEventName": event})
        assert output["hookEventName"] == event
        return output.get("additionalContext", "")

    def point_at(self, url):
        path = self.folder / "connection.json"
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"url": url}))


@pytest.fixture
def host():
    return "claude-code"


@pytest.fixture
def agent(host, hub, run, user_home, project):
    run("connect", host, "--url", hub.url, "--token", hub.token)
    return Agent(host, user_home, project)


@pytest.fixture
def turns(hub, agent):
    def stored(session=None):
        items = hub.items("turns", cwd=agent.project, session=session or agent.session)
        return [(turn["user"], turn["assistant"], turn["outcome"]) for turn in items]

    return stored


@pytest.fixture
def reserved():
    """A port of ours: it refuses connections, and after `listen` it takes them and never answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port, f"http://127.0.0.1:{port.getsockname()[1]}"


def said(role, content):
    return json.dumps({"type": role, "message": {"role": role, "content": content}}, ensure_ascii=False) + "\n"


@BOTH
def test_turns_that_come_by_hook_and_by_import_are_the_same_turns(host, hub, agent, turns, sample_lines):
    lines = sample_lines(host)
    agent.open(
        f"{agent.project.parent.name}-" + ("4000-8000-00000000c1a0" if host != "codex" else "7000-8000-00000000c0de")
    )
    for at in range(0, len(lines), 9):
        agent.write(*lines[at : at + 9])
        agent.hook("UserPromptSubmit", prompt="Go on", cwd=str(agent.project / "shipping"))
    agent.hook("Stop")
    by_hook = turns()
    assert [outcome for *_, outcome in by_hook][:3] == ["completed", "interrupted", "completed"]
    assert len(by_hook) == 4
    assert "nothing new: 1" in hub.run("import", agent.transcript).stdout
    assert turns() == by_hook


@pytest.mark.parametrize("answer", ["Short.", "Longer than all that was cut. " * 20], ids=["shorter", "grown again"])
def test_new_turns_arrive_after_the_transcript_was_cut_down(answer, agent, turns):
    first = said("user", "One"), said("assistant", "A")
    agent.write(*first, said("user", "Two"), said("assistant", "B"), said("user", "Three"), said("assistant", "C"))
    agent.hook("Stop")
    agent.transcript.unlink()
    agent.write(*first, said("user", "Four"), said("assistant", answer))
    agent.hook("Stop")
    agent.write(said("user", "Five"), said("assistant", "E"))
    agent.hook("Stop")
    assert [user for user, *_ in turns()] == ["One", "Two", "Three", "Four", "Five"]


def test_the_answer_arrives_though_the_transcript_lags(agent, turns, hub):
    agent.write(said("user", "为什么慢？"), said("assistant", "Let me look."))
    agent.hook("Stop", last_assistant_message="缺少索引。")
    assert turns() == [("为什么慢？", "缺少索引。", "completed")]
    call = [{"type": "tool_use", "id": "t1", "name": "Read", "input": {}}]
    agent.write(said("assistant", call), said("assistant", "缺少索引。"), said("user", "Thanks")[:20])
    agent.hook("SessionEnd")
    assert turns() == [("为什么慢？", "缺少索引。", "completed")]
    assert len(hub.items("turns", cwd=agent.project, session=agent.session)[0]["tools"]) == 1


def test_a_turn_written_only_as_the_host_exits_is_sent_by_the_next_session(agent, turns):
    agent.write(said("user", "One"), said("assistant", "A"))
    agent.hook("Stop")
    agent.hook("Stop")
    agent.hook("SessionEnd")
    agent.write(said("user", "Two"), said("assistant", "B"))
    earlier = agent.session
    agent.open("later")
    agent.hook("SessionStart", source="startup")
    assert [user for user, *_ in turns(earlier)] == ["One", "Two"]


@BOTH
def test_with_no_transcript_the_hooks_own_fields_make_the_turns(agent, turns):
    for number in (1, 2):
        agent.hook("UserPromptSubmit", prompt=f"Question {number}", transcript_path=None)
        agent.hook("Stop", last_assistant_message=f"Answer {number}", transcript_path=None)
    assert turns() == [("Question 1", "Answer 1", "completed"), ("Question 2", "Answer 2", "completed")]


def test_after_an_outage_another_session_sends_what_was_left(agent, turns, hub, reserved):
    agent.point_at(reserved[1])
    assert agent.hook("UserPromptSubmit", prompt="Confidential question") == ""
    agent.write(said("user", "Confidential question"), said("assistant", "Confidential answer"))
    agent.hook("Stop", last_assistant_message="Confidential answer")
    assert not any(b"Confidential" in path.read_bytes() for path in agent.folder.rglob("*.json"))
    agent.point_at(hub.url)
    earlier = agent.session
    agent.open("later")
    eventually(lambda: (agent.hook("SessionStart", source="startup"), turns(earlier))[1])
    assert turns(earlier) == [("Confidential question", "Confidential answer", "completed")]


def test_a_server_that_hangs_is_only_probed_from_then_on(agent, reserved):
    port, url = reserved
    port.listen()
    agent.point_at(url)
    for _ in range(2):
        assert agent.hook("UserPromptSubmit", prompt="Hello") == ""
    requests = []
    for _ in range(2):
        with port.accept()[0] as link:
            requests.append(link.recv(100).split()[1])
    assert requests == [b"/api/v1/context", b"/healthz"]


def test_bad_input_an_open_stdin_and_a_lost_folder_all_exit_0(agent):
    with subprocess.Popen(agent.command("Stop"), stdin=subprocess.PIPE) as waiting:
        for stdin in (b"\xff\xfe", b"[]", b'{"hook_event_name": "Stop"}', b'{"hook_event_name": "Other"}'):
            assert agent.hook("Stop", stdin) == ""
        (agent.folder / "connection.json").unlink()
        assert agent.hook("SessionStart") == ""
        assert waiting.wait(60) == 0


def test_a_long_transcript_with_a_huge_image_goes_in_pieces(agent, turns):
    image = {"type": "image", "source": {"data": "A" * 21_000_000}}
    agent.write(said("user", [image, {"type": "text", "text": "See this"}]), said("assistant", "Seen."))
    agent.write(said("user", "<command-name>/audit</command-name>"))
    agent.write(json.dumps({"type": "user", "isMeta": True, "message": {"content": "x " * 400_000}}) + "\n")
    agent.write(said("assistant", "Audited."))
    eventually(lambda: (agent.hook("Stop", last_assistant_message="Audited."), turns()[1:])[1])
    assert turns() == [("See this", "Seen.", "completed"), ("/audit", "Audited.", "completed")]


def test_the_client_loads_nothing_heavy(agent):
    python, *words = HOSTS["claude-code"].hook_words
    loaded = subprocess.run([python, "-X", "importtime", *words], input="{}", capture_output=True, text=True).stderr
    names = {line.rpartition("|")[2].strip() for line in loaded.splitlines()}
    assert "memoryhub.hosts.client.guarding" in names
    assert not names & {"django", "json", "re", "pathlib", "typing", "ssl", "email"}


def test_a_worktree_is_described_as_its_main_checkout(tmp_path):
    main, tree = tmp_path / "main", tmp_path / "tree"
    git = ["git", "-C", main, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    main.mkdir()
    for arguments in ("init", "commit --allow-empty -m a", "remote add origin https://me:pw@example.com/a.git"):
        subprocess.run([*git, *arguments.split()], check=True, capture_output=True)
    subprocess.run([*git, "worktree", "add", tree], check=True, capture_output=True)
    place = {"cwd": str(tree / "src"), "git_root": str(main), "git_remote": "https://example.com/a.git"}
    assert checkout.describe(str(tree / "src")) == place
    assert checkout.describe("D:\\no\\such") == {"cwd": "D:\\no\\such"}


def test_the_answer_of_a_turn_not_yet_written_is_not_given_to_the_one_before(agent, turns):
    final = {"type": "assistant", "message": {"content": "First answer", "stop_reason": "end_turn"}}
    agent.write(said("user", "First"), json.dumps(final) + "\n")
    agent.hook("Stop", last_assistant_message="Second answer")
    agent.write(said("user", "Second"), said("assistant", "Second answer"))
    agent.hook("SessionEnd")
    assert [answer for _, answer, _ in turns()] == ["First answer", "Second answer"]


@BOTH
def test_memory_goes_in_once_as_utf_8_and_again_after_a_compaction(agent):
    (agent.project / ".workbuddy/memory").mkdir(parents=True)
    (agent.project / ".workbuddy/memory/PINNED.md").write_text("- 金额一律用整数分 ✓\n", "utf-8")
    assert "金额一律用整数分 ✓" in eventually(lambda: agent.hook("SessionStart", source="startup"))
    assert "整数分" not in agent.hook("UserPromptSubmit", prompt="你好")
    assert agent.hook("SessionStart", source="resume") == ""
    assert "整数分" in agent.hook("SessionStart", source="compact")
    agent.open("started-in-an-outage")
    assert "整数分" in agent.hook("UserPromptSubmit", prompt="你好")


@BOTH
def test_the_hooks_written_for_windows_run_from_a_folder_with_an_awkward_name(host, agent, turns, run, monkeypatch):
    if host == "codex" and not POWERSHELL:
        pytest.skip("needs PowerShell on the PATH")
    monkeypatch.setitem(HOSTS, host, replace(HOSTS[host], is_on_windows=True))
    run("connect", host)
    assert "sh" not in agent.command("Stop")
    agent.hook("UserPromptSubmit", prompt="为什么慢？", transcript_path=None)
    agent.hook("Stop", last_assistant_message="缺少索引。", transcript_path=None)
    assert turns() == [("为什么慢？", "缺少索引。", "completed")]
    run("disconnect", host)
    assert not agent.settings.exists()
