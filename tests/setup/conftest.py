import sys

import pytest

from memoryhub.hosts.known import HOSTS
from tests.support import systemctl


@pytest.fixture(autouse=True)
def no_other_homes(home, monkeypatch, tmp_path):
    """These commands look for every agent, so no variable may lead out of the scratch home."""
    for name in ("OPENCODE_DB", "DISPLAY", "WAYLAND_DISPLAY", "BROWSER", *(h.home_variable for h in HOSTS.values())):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WIN_PD_OVERRIDE_APPDATA", str(tmp_path / "Roaming"))


@pytest.fixture
def machine(no_other_homes, stopped_server, migrated):
    stopped_server.copy_database(migrated)
    return stopped_server


@pytest.fixture
def systemd(machine):
    """The stand-in's folder."""
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    systemctl.install(folder := machine.folder / "systemd", machine.env)
    yield folder
    systemctl.stop(folder)
