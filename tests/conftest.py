import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import translation

from memoryhub.accounts import tokens
from memoryhub.accounts.owner import owner
from memoryhub.jobs import runner
from memoryhub.jobs.tasks import schedule_periodic
from memoryhub.workspaces import resolve
from memoryhub.workspaces.models import Membership
from tests.support import browser
from tests.support.api import CWD, Api
from tests.support.model import ScriptedModel
from tests.support.server import Server, scratch_database

SLOW_FIXTURES = {"stopped_server", "hub", "dsh", "saved"}


def pytest_itemcollected(item):
    """Whatever starts a real server or agent is slow, also through another fixture."""
    if SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def home(settings, tmp_path_factory, monkeypatch):
    """Each test has a data folder and a user's home folder of its own."""
    settings.DATA_DIR = tmp_path_factory.mktemp("data")
    user_home = str(tmp_path_factory.mktemp("user"))
    monkeypatch.setenv("HOME", user_home)
    monkeypatch.setenv("USERPROFILE", user_home)
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    yield settings.DATA_DIR
    translation.deactivate()


@pytest.fixture
def caller(db):
    return owner()


@pytest.fixture
def api(caller):
    """The owner's API client."""
    return Api(tokens.issue(caller.user, "tests")[1], caller.user)


@pytest.fixture
def site(caller):
    """The owner's browser, without JavaScript."""
    client = Client()
    client.force_login(caller.user)
    return client


@pytest.fixture
def workspace(caller):
    """The hosted workspace that `api` uses by default."""
    return resolve.enter(caller, CWD)


@pytest.fixture
def project(tmp_path):
    """A repository on this machine, which the owner's requests link."""
    (tmp_path / "shop-api" / ".git").mkdir(parents=True)
    return (tmp_path / "shop-api").resolve()


@pytest.fixture
def member(db):
    """member("name", workspace, Role.VIEWER) gives that user's API client; `.site` is their browser."""

    def make(name, workspace=None, role=None):
        user = User.objects.create_user(name)
        if workspace:
            Membership.objects.create(user=user, workspace=workspace, role=role)
        client = Api(tokens.issue(user, "tests")[1], user)
        client.site = Client()
        client.site.force_login(user)
        return client

    return make


@pytest.fixture
def run_jobs(db):
    """Runs due jobs here until none is left; run_jobs(periodic=True) also starts those that recur."""

    def run(periodic=False):
        if periodic:
            schedule_periodic()
        return runner.run_due()

    return run


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture
def stopped_server(tmp_path_factory):
    """A data folder and database for the real commands; `.start(*flags)` serves it."""
    with scratch_database() as env:
        server = Server(tmp_path_factory.mktemp("server"), env)
        yield server
        server.stop()
        server.client.close()


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """A server that never starts, whose empty tables spare each `server` the migrations."""
    with scratch_database() as env:
        server = Server(tmp_path_factory.mktemp("migrated"), env)
        server.home.mkdir()
        server.run("migrate").check_returncode()
        yield server
        server.client.close()


@pytest.fixture
def server(stopped_server, migrated):
    """The real `serve`, with its own database: reach it by HTTP and files, not the ORM."""
    stopped_server.copy_database(migrated)
    return stopped_server.start()


@pytest.fixture
def page(server):
    """Chromium, signed in to `server`. A console error fails the test."""
    if not browser.chromium():
        pytest.skip("Chromium is not installed")
    with browser.signed_in_page(server) as page:
        yield page
        assert page.problems == []
