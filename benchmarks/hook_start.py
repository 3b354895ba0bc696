"""How long a hook takes, as a ratio to a bare Python start.

    python -m benchmarks.hook_start

The command is the one that `connect` writes, run without a shell. It talks first to a stand-in that answers at once,
which leaves the client's own work, and then to the real server. There are two bare starts: `python -c pass`, and the
same with the hook's flags, which skip site-packages.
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
from tests.support.server import Server

ROUNDS = 60
EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
PLAIN, WITH_FLAGS = [sys.executable, "-c"], [sys.executable, "-I", "-S", "-c"]


class StandIn(socketserver.StreamRequestHandler):
    """One answer serves both of the hook's routes."""

    def handle(self) -> None:
        head = b"".join(iter(self.rfile.readline, b"\r\n"))
        body = json.loads(self.rfile.read(int(head.rpartition(b":")[2])))
        answer = {"system": "A rule. " * 250, "recall": "A memory. " * 100, "position": {"turn": 1}, "complete": True}
        answer |= {"lines": len(body.get("lines", ())), "cwd": body.get("cwd") or body["session"]["cwd"]}
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(answer).encode())


def seconds(command: list[str], stdin: bytes = b"") -> float:
    start = time.perf_counter()
    subprocess.run(command, input=stdin, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def measure(title: str, root: Path, url: str, token: str) -> None:
    (folder := root / title).mkdir()
    (folder / "connection.json").write_text(json.dumps({"host": "claude-code", "url": url, "token": token}))
    hook, transcript = [*WITH_FLAGS, HOOK_CODE, str(PACKAGE_PARENT), str(folder)], folder / "transcript.jsonl"
    times = defaultdict(list)
    for number in range(ROUNDS):
        prompt, answer = f"Why does test {number} fail?", f"Fixture {number} is stale."
        call = {"session_id": title, "cwd": str(folder), "transcript_path": str(transcript)}
        call |= {"prompt": prompt, "last_assistant_message": answer}
        times["plain"].append(seconds([*PLAIN, "pass"]))
        times["with flags"].append(seconds([*WITH_FLAGS, "pass"]))
        for event in EVENTS:
            if event == "Stop":
                with transcript.open("a", encoding="utf-8") as file:
                    for role, text in ("user", prompt), ("assistant", answer):
                        print(json.dumps({"type": role, "message": {"content": text}}), file=file)
            times[event].append(seconds(hook, json.dumps(call | {"hook_event_name": event}).encode()))
            assert not (folder / "trouble.json").exists(), (folder / "trouble.json").read_text()
    [cursor] = (folder / "cursors").iterdir()
    assert json.loads(cursor.read_bytes())["offset"] == transcript.stat().st_size, "the hooks sent nothing"
    plain, with_flags, *hooks = (statistics.median(each) * 1000 for each in times.values())
    print(f"{title}: python -c pass {plain:.0f} ms, python -I -S -c pass {with_flags:.0f} ms")
    for event, own in zip(EVENTS, hooks, strict=True):
        print(f"  {event:17}{own:4.0f} ms, {own / plain:.1f} and {own / with_flags:.1f} times those")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with socketserver.TCPServer(("127.0.0.1", 0), StandIn) as stand_in:
            threading.Thread(target=stand_in.serve_forever, daemon=True).start()
            measure("client alone", Path(folder), f"http://127.0.0.1:{stand_in.server_address[1]}", "any")
            stand_in.shutdown()
        with Server(folder) as server:
            measure("real server", Path(folder), server.url, server.token)


if __name__ == "__main__":
    main()
