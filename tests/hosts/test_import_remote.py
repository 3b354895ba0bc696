"""`import --url` against a real server, through a proxy that can turn requests away."""

import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from django.core.management import CommandError

from memoryhub.hosts.importing import running
from tests.support.histories import claude_log, save

DATA = Path(__file__).parent / "data"


class Proxy(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, body))
        status, headers, content = self.server.refusal(self.path, body) or self.passed_on(body)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def passed_on(self, body):
        headers = {name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers}
        answer = httpx.request(
            self.command, self.server.target + self.path, content=body, headers=headers, trust_env=False, timeout=60
        )
        return answer.status_code, {}, answer.content

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(hub):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        server.target, server.seen, server.refusal = hub.url, [], lambda path, body: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def send(run, hub, proxy):
    """With no database of its own."""
    return lambda *more: run("import", "--url", f"http://127.0.0.1:{proxy.server_port}", "--token", hub.token, *more)


@pytest.fixture
def logs(tmp_path, project):
    for number in range(3):
        said = {10 * number + each: f"Prompt {number}.{each} with password=hunter2-Xy77" for each in range(3)}
        save(tmp_path / f"logs/{number}.jsonl", claude_log(f"s{number}", project, said))
    return tmp_path / "logs"


def turns(hub, project):
    return {session["id"]: session["turns"] for session in hub.items("sessions", cwd=project)}


def test_an_import_that_was_cut_off_goes_on_without_sending_sessions_again(
    send, logs, proxy, hub, project, monkeypatch
):
    monkeypatch.setattr(running, "PIECE_EVENTS", 3)
    proxy.refusal = lambda path, body: b"Prompt 1.2" in body and (502, {}, b"Bad gateway")
    with pytest.raises(CommandError, match="Run the same command again"):
        send(logs)
    assert turns(hub, project)["s0"] == 3
    proxy.seen, proxy.refusal = [], lambda path, body: None
    assert "nothing new: 1." in send(logs)
    assert turns(hub, project) == {"s0": 3, "s1": 3, "s2": 3}
    assert not any(b"Prompt 0" in body for _path, body in proxy.seen)
    assert all(each["title"].endswith("password=[REDACTED]") for each in hub.items("sessions", cwd=project))


def test_it_waits_as_long_as_it_is_told_to(send, logs, proxy, hub, project, monkeypatch):
    waits, pauses = [], iter([{"Retry-After": "7"}, {"Retry-After": "Thu, 01 Jan 1970 00:00:00 GMT"}, {}])
    monkeypatch.setattr("memoryhub.hosts.importing.remote.time", type("Clock", (), {"sleep": waits.append}))
    proxy.refusal = lambda path, body: "events" in path and (p := next(pauses, None)) is not None and (429, p, b"Slow")
    assert "sessions 3, turns 9." in send(logs)
    assert waits == [7, 1, 30]
    proxy.refusal = lambda path, body: (429, {"Retry-After": "86400"}, b"")
    with pytest.raises(CommandError, match="86400 s"):
        send(logs)


def test_nothing_is_sent_from_an_ignored_folder(send, logs, proxy, project):
    (project / ".memoryhub-ignore").touch()
    save(project / ".workbuddy/USER.md", "- Likes tea.")
    assert ".memoryhub-ignore" in send(logs, project)
    assert [body for _path, body in proxy.seen if body] == []


def test_every_hosts_log_and_notes_arrive(send, hub, project):
    save(project / ".workbuddy/USER.md", "- Likes green tea.")
    assert "Would import: sessions 9, turns 27." in send(DATA, "--dry-run")
    output = send(DATA, project)
    assert "Imported: sessions 9, turns 27." in output
    assert "inbox: 1." in output


def test_a_wrong_token_stops_at_once(run, hub, logs):
    with pytest.raises(CommandError, match="does not accept the token"):
        run("import", logs, "--url", hub.url, "--token", "mh_wrong", stderr=io.StringIO())


@pytest.mark.django_db
@pytest.mark.parametrize(
    "event",
    [{"meta": {"note": "text"}}, {"meta": {"mark": "a secret"}}, {"kind": "turn_end", "name": "text"}, {"seq": -1}],
)
def test_the_route_takes_no_text_that_would_pass_by_redaction(event, api):
    body = {"session": {"id": "a", "cwd": "/no-such-folder/a"}, "events": [{"seq": 1, "kind": "user"} | event]}
    assert api.post("imports/events", body).status_code == 422
