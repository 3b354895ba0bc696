import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
import time_machine

from memoryhub.workspaces import resolve
from tests.support.api import ok, turn

DATA = Path(__file__).parent / "data"


class Shop:
    """A linked project, as its owner and their agent use it."""

    def __init__(self, api, project, workspace, run_jobs):
        self.api, self.project, self.workspace, self.run_jobs = api, project, workspace, run_jobs
        self.folder = project / ".workbuddy" / "memory"

    def copy(self, sample):
        shutil.copytree(DATA / sample, self.folder, dirs_exist_ok=True)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def read(self, name="MEMORY.md"):
        return (self.folder / name).read_text(encoding="utf-8-sig")

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file() and path.name != ".gitignore")
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}

    def set(self, **values):
        self.api.configure("memory", values)

    def say(self, user, assistant="Done.", number=1, session="s1", **more):
        self.api.ingest(turn(number, user, assistant, **more), cwd=self.project, session=session)
        self.run_jobs()

    def context(self, q="", **more):
        return self.api.context(q, cwd=self.project, **more)

    def tool(self, name, **args):
        return self.api.tool(name, cwd=self.project, **args)

    def get(self, route, **query):
        return self.api.request("GET", f"/api/wb-memory/{route}", None, {"workspace": "shop-api", **query})

    def delete(self, name):
        return self.api.request("DELETE", "/api/wb-memory/file", None, {"workspace": "shop-api", "path": name})

    def post(self, route, **body):
        return self.api.post(f"/api/wb-memory/{route}", {"workspace": "shop-api", **body})

    def status(self):
        return ok(self.get("status"))

    def sweep_by_hand(self):
        return ok(self.api.post("/api/wb-memory/distill", wait=1))

    def proposals(self):
        return self.api.items("proposals", cwd=str(self.project), state="pending")


@pytest.fixture
def clock():
    """Noon on 20 March 2026, until a test moves it."""
    with time_machine.travel(datetime(2026, 3, 20, 12, tzinfo=UTC)) as traveller:
        yield traveller


@pytest.fixture
def shop(clock, api, caller, project, run_jobs):
    api.configure("memory", {"timeZone": "UTC"})
    return Shop(api, project, resolve.enter(caller, str(project)), run_jobs)


@pytest.fixture
def scripted(shop, model):
    """The model, as the route of memory alone."""
    ok(shop.api.put("providers/scripted", {"protocol": "openai", "base_url": model.url, "api_key": "not-a-key"}))
    shop.set(distillProvider="scripted", distillModel="scripted-1")
    model.default = "NOTHING"
    return model
