"""Guards, the three moments and background tasks in the real dsh, against a server that says what it is told."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from memoryhub.text.calls.guards import fired
from tests.support import guard_cases
from tests.support.dsh import Dsh, calls, needs_dsh
from tests.support.server import eventually

pytestmark = [needs_dsh, pytest.mark.slow]

GUARDS = [
    {"lesson": 1, "mode": "block", "command": "touch", "text": "No touching.", "reason": "STOPPED-BECAUSE"},
    {"lesson": 2, "mode": "remind", "path": "*.md", "text": "Few documents.", "reason": "REMINDED-THAT"},
]
RUN_CASES = """
import { readFileSync, writeFileSync } from 'node:fs'
import { fired } from './dsh/memoryhub/matching.mjs'
const file = new URL('cases.json', import.meta.url)
export const apply = () => writeFileSync(file, JSON.stringify(JSON.parse(readFileSync(file)).map((c) => fired(...c))))
"""


class ScriptedHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"items": []})

    def do_POST(self):
        route = self.path.removeprefix("/api/v1/")
        self.server.got.append((route, body := json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        if route == "context":
            event = body.get("event", "prompt")
            self.answer({"system": f"RULES-{event}", "recall": f"RECALL-{event}", "notice": "QUIET", "guards": GUARDS})
        elif route == "tools/learn_next" and self.server.tasks:
            self.answer({"task": self.server.tasks.pop(), "system": "REVIEWER", "prompt": "REVIEW", "max_tokens": 99})
        else:
            self.answer({"error": "Busy."}, self.server.statuses.get(route, 200))

    def answer(self, body, status=200):
        self.send_response(status)
        self.send_header("Retry-After", "600")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def test_the_plugin_guards_recalls_and_answers_tasks(tmp_path):
    cases = [call for call, _ in [*guard_cases.listed(), *guard_cases.generated()]] + list(guard_cases.noise())
    touch = calls("bash", command="cd . && A=1 touch made", description="Touch")

    def sent(wanted):
        return [body for route, body in hub.got if route == wanted]

    with Dsh(tmp_path / "agent") as dsh, ThreadingHTTPServer(("127.0.0.1", 0), ScriptedHub) as hub:
        hub.got, hub.tasks, hub.statuses = [], [], {}
        Thread(target=hub.serve_forever, daemon=True).start()
        (dsh.root / "cases.json").write_text(json.dumps(cases))
        dsh.connect(f"http://127.0.0.1:{hub.server_port}", "mh_unused")
        with dsh.running(RUN_CASES) as agent:
            failing = calls("bash", command="ls missing", description="List")
            dsh.model.say(touch, calls("write", file_path="a.md", content="x"), failing, "Done.")
            events = agent.run("Go", session_id="s1").events
            first, stopped, reminded, failed = dsh.model.requests
            assert "RULES-prompt" in first.text and "RECALL-prompt" in first.prompt
            assert '"summary": "QUIET"' in json.dumps(events)
            assert "STOPPED-BECAUSE" in stopped.prompt and "RECALL-failure" not in stopped.prompt
            assert "REMINDED-THAT" in reminded.prompt and (dsh.cwd / "a.md").exists()
            assert "RECALL-failure" in failed.prompt
            assert sent("context")[-1]["command"] == "ls missing" and sent("context")[-1]["deadline_ms"]
            eventually(lambda: len(sent("guards/firings")) == 2, 15)
            assert {body["firings"][0]["call"] for body in sent("guards/firings")} == {"A=1 touch made", "a.md"}

            hub.tasks.append(7)
            [answer] = eventually(lambda: sent("tools/learn_submit"), 15)
            assert (answer["args"]["task"], answer["args"]["reply"]) == (7, "OK.") and answer["args"]["usage"]["input"]
            assert (dsh.model.last.system, dsh.model.last.prompt) == ("REVIEWER", "REVIEW")

            dsh.model.say(calls("subagent", description="Check", prompt="Check it."))
            agent.run("Delegate", session_id="s1")
            eventually(lambda: any("RULES-subagent" in request.text for request in dsh.model.requests), 15)

            hub.statuses["ingest"] = 429
            for prompt in ("One", "Two", "Three"):
                agent.run(prompt, session_id="s2")
            assert sum(body["session"]["id"] == "s2" for body in sent("ingest")) <= 1

            hub.shutdown()
            hub.server_close()
            dsh.model.say(touch, "Done.")
            agent.run("Again", session_id="s3")
            assert "STOPPED-BECAUSE" in dsh.model.last.prompt and "memoryhub is not answering" in dsh.model.last.prompt
    assert not (dsh.cwd / "made").exists()
    assert json.loads((dsh.root / "cases.json").read_text("utf-8")) == [fired(*call) for call in cases]
