"""The real `memoryhub` command in processes of its own. Benchmarks use this too."""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from tests.support.api import Calls, ok

PROJECT = Path(__file__).resolve().parents[2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, timeout=90, what="the condition"):
    """The first true value of `check`."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return value


@contextmanager
def scratch_database():
    """The environment for an empty database on the PostgreSQL that DATABASE_URL names, if it names one."""
    if not (url := os.environ.get("DATABASE_URL")):
        yield {}
        return
    name = f"memoryhub_{secrets.token_hex(6)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield {"DATABASE_URL": urlsplit(url)._replace(path=f"/{name}").geturl()}
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Server(Calls):
    """Everything it writes is under `folder`: the data folder `home`, and `user_home` as the user's own."""

    def __init__(self, folder, env=None):
        self.folder = Path(folder)
        self.home, self.user_home = self.folder / "data", self.folder / "user"
        self.user_home.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / f"server-{self.port}.log"
        foreign = ("MEMORYHUB_", "DSH_", "CLAUDE_", "CODEX_", "XDG_", "DJANGO_", "DATABASE_URL", "CELERY_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.env |= {"MEMORYHUB_HOME": str(self.home), "PYTHONPATH": str(PROJECT), "PYTHONUTF8": "1"}
        self.env |= {"HOME": str(self.user_home), "USERPROFILE": str(self.user_home), **(env or {})}
        self.process = None
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
        self.client.close()

    def copy_database(self, other):
        """Take the database of a stopped server in place of this one's."""
        if url := os.environ.get("DATABASE_URL"):
            own, source = (urlsplit(each.env["DATABASE_URL"]).path[1:] for each in (self, other))
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {own}")
                connection.execute(f"CREATE DATABASE {own} TEMPLATE {source}")
        else:
            self.home.mkdir(mode=0o700, exist_ok=True)
            shutil.copy(other.home / "memoryhub.sqlite3", self.home)

    def spawn(self, *arguments):
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", "memoryhub", *map(str, arguments)]
            return subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)

    def start(self, *flags):
        self.process = self.spawn("serve", "--port", self.port, *flags)
        eventually(self._is_up, timeout=180, what="the server")
        self.token = (self.home / "token").read_text()
        self.client.headers["Authorization"] = f"Bearer {self.token}"
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, *arguments, stdin="", cwd=None):
        """Another command on the same data folder."""
        command = [sys.executable, "-m", "memoryhub", *map(str, arguments)]
        options = {"env": self.env, "cwd": cwd or self.folder, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run(command, input=stdin, timeout=300, **options)

    def send(self, method, url, content):
        return self.client.request(method, url, content=content, headers={"Content-Type": "application/json"})

    def settle(self, timeout=120):
        """Wait until no job is due or running."""

        def quiet():
            summary = ok(self.get("jobs/summary"))
            return summary if summary["due"] == summary["running"] == 0 else None

        # Twice, because a job that another asks for during the count is not due yet by the count's clock.
        return eventually(lambda: quiet() and quiet(), timeout, "the jobs")

    def output(self):
        return self.log.read_text("utf-8")

    def login_link(self):
        """The one that the first start printed."""
        return re.findall(r"http\S+/login\?code=\S+", self.output())[-1]

    def _is_up(self):
        assert self.process.poll() is None, self.output()
        try:
            return self.client.get("/healthz").status_code == 200
        except httpx.TransportError:
            return False
