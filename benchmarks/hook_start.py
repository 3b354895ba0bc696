"""How long a hook takes, as a ratio to a bare Python start.

    python -m benchmarks.hook_start

The command is the one that `connect` writes, run without a shell. It talks first to a stand-in that answers at once,
which leaves the client's own work, and then to the real server. There are two bare starts: `python -c pass`, and the
same with the hook's flags, which skip site-packages. Ten guards are on.
"""

import json
import socketserver
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

from memoryhub.hosts.record import HOOK_CODE, PACKAGE_PARENT
from tests.support.api import ok
from tests.support.server import Server

ROUNDS = 60
# A row's title: the hook, and the command that the agent is about to run.
CASES = {
    "session start": ("SessionStart", ""),
    "prompt": ("UserPromptSubmit", ""),
    "call let through": ("PreToolUse", "cd web && CI=1 pnpm test --reporter dot | tail -n 20"),
    "call blocked": ("PreToolUse", "cd web && CI=1 tool9 install left-pad"),
    "stop": ("Stop", ""),
}
GUARDS = [{"lesson": n, "mode": "block", "command": f"tool{n} install", "text": f"Avoid tool{n}."} for n in range(10)]
PLAIN, WITH_FLAGS = [sys.executable, "-c"], [sys.executable, "-I", "-S", "-c"]


class StandIn(socketserver.StreamRequestHandler):
    """One answer serves all of the hook's routes."""

    def handle(self) -> None:
        head = b"".join(iter(self.rfile.readline, b"\r\n"))
        body = json.loads(self.rfile.read(int(head.rpartition(b":")[2])))
        answer = {"system": "A rule. " * 250, "recall": "A memory. " * 100, "position": {"turn": 1}, "complete": True}
        answer |= {"guards": GUARDS}
        answer |= {"lines": len(body.get("lines", ())), "cwd": body.get("cwd") or body["session"]["cwd"]}
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(answer).encode())


def timed(command: list[str], stdin: bytes = b"") -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - start, output


def measure(title: str, root: Path, url: str, token: str) -> None:
    folder = root / title
    (folder / "connection.json").write_text(json.dumps({"host": "claude-code", "url": url, "token": token}))
    hook, transcript = [*WITH_FLAGS, HOOK_CODE, str(PACKAGE_PARENT), str(folder)], folder / "transcript.jsonl"
    times = defaultdict(list)
    for number in range(ROUNDS):
        prompt, answer = f"Why does test {number} fail?", f"Fixture {number} is stale."
        call = {"session_id": title, "cwd": str(folder), "transcript_path": str(transcript)}
        call |= {"prompt": prompt, "last_assistant_message": answer}
        times["plain"].append(timed([*PLAIN, "pass"])[0])
        times["with flags"].append(timed([*WITH_FLAGS, "pass"])[0])
        for case, (event, command) in CASES.items():
            if event == "Stop":
                with transcript.open("a", encoding="utf-8") as file:
                    for role, text in ("user", prompt), ("assistant", answer):
                        print(json.dumps({"type": role, "message": {"content": text}}), file=file)
            fields = call | {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command}}
            seconds, output = timed(hook, json.dumps(fields).encode())
            times[case].append(seconds)
            assert (b'"deny"' in output) == (case == "call blocked"), output
            assert not (folder / "trouble.json").exists(), (folder / "trouble.json").read_text()
    [cursor] = (folder / "cursors").iterdir()
    assert json.loads(cursor.read_bytes())["offset"] == transcript.stat().st_size, "the hooks sent nothing"
    plain, with_flags, *hooks = (statistics.median(each) * 1000 for each in times.values())
    print(f"{title}: python -c pass {plain:.0f} ms, python -I -S -c pass {with_flags:.0f} ms")
    for event, own in zip(CASES, hooks, strict=True):
        print(f"  {event:17}{own:4.0f} ms, {own / plain:.1f} and {own / with_flags:.1f} times those")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for title in ("client alone", "real server"):
            subprocess.run(["git", "init", "-q", Path(folder, title)], check=True)
            subprocess.run(
                ["git", "-C", Path(folder, title), "remote", "add", "origin", "https://example.com/a"], check=True
            )
        with socketserver.TCPServer(("127.0.0.1", 0), StandIn) as stand_in:
            threading.Thread(target=stand_in.serve_forever, daemon=True).start()
            measure("client alone", Path(folder), f"http://127.0.0.1:{stand_in.server_address[1]}", "any")
            stand_in.shutdown()
        with Server(folder) as server:
            for guard in GUARDS:
                lesson = ok(server.post("lessons", {"cwd": str(Path(folder, "real server")), "text": guard["text"]}))
                ok(server.put(f"lessons/{lesson['id']}/guard", {"mode": "block", "command": guard["command"]}))
            measure("real server", Path(folder), server.url, server.token)


if __name__ == "__main__":
    main()
