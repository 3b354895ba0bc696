"""The hook, started as a host would start it, and a server that says what it is told."""

import json
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from memoryhub.hosts.known import HOSTS


def run_hook(host, name, fields):
    """The lines that it prints."""
    done = subprocess.run(
        [*HOSTS[host].hook_words, name], input=json.dumps(fields).encode(), capture_output=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return [json.loads(line) for line in done.stdout.splitlines()]


class ScriptedHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.got, self.status, self.retry_after = f"http://127.0.0.1:{self.server_port}", [], 200, "600"
        self.context = {"system": "RULES", "recall": "RECALL", "notice": "QUIET", "guards": []}
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def sent(self, wanted):
        return [body for route, body in self.got if route.endswith(wanted)]

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"items": []})

    def do_POST(self):
        self.server.got.append((self.path, body := json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        if self.path.endswith("/transcript"):
            self.answer({"lines": len(body["lines"]), "position": {}, "complete": True, "cwd": body["session"]["cwd"]})
        else:
            self.answer(self.server.context)

    def answer(self, body):
        self.send_response(self.server.status)
        self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
