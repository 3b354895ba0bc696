"""No test here registers anything on this machine: systemctl is a stand-in, and schtasks runs only under Wine."""

import ctypes
import os
import plistlib
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from memoryhub.errors import Conflict, Unavailable
from memoryhub.operations.service import installing, launch
from memoryhub.operations.service.launchd import Launchd
from memoryhub.operations.service.systemd import Systemd
from memoryhub.operations.service.windows import LogonTask
from tests.support.server import eventually

WORDS = ["/opt/it's 我的/python", "-c", "a;b", '/data/100% "$HOME" <&>\\']


def test_install_status_and_remove(machine, systemd):
    machine.env["MEMORYHUB_SECRET_KEY"] = secret = "s3cret-" * 8
    assert "not installed" in machine.run("service", "status").stdout
    assert f"running at {machine.url}" in machine.run("service", "install", "--port", machine.port).stdout
    [unit] = machine.user_home.rglob("*.service")
    assert secret not in unit.read_text() and not (machine.home / "secret-key").exists()  # it got the variable
    assert (machine.home / "service/settings.json").stat().st_mode & 0o777 == 0o600
    log = (machine.home / "service/server.log").read_text()
    assert machine.url in log and "code=" not in log
    assert f"answers at {machine.url}" in machine.run("service", "status").stdout

    first = (systemd / "pid").read_text()
    assert f"running at {machine.url}" in machine.run("service", "install").stdout
    assert (systemd / "pid").read_text() != first
    machine.run("service", "remove").check_returncode()
    assert not unit.exists() and not (systemd / "pid").exists()


def test_a_server_in_a_terminal_is_left_to_run(machine, systemd):
    assert "next login" in machine.start().run("service", "install").stdout
    assert (systemd / "enabled").exists() and not (systemd / "pid").exists()
    machine.stop()
    assert machine.run("service", "status").returncode == 1


def test_a_file_that_is_not_of_this_data_folder_stays(monkeypatch):
    monkeypatch.setattr(installing, "MANAGER", manager := Systemd())
    monkeypatch.setattr(Systemd, "path", installing.log_path().with_name("memoryhub.service"))
    monkeypatch.setenv("PATH", "")
    manager.path.parent.mkdir()
    manager.path.write_text(theirs := manager.describe(["python"], "memoryhub, data folder 0123456789ab"))
    with pytest.raises(Conflict):
        installing.install("127.0.0.1", 8000)
    installing.remove()
    assert manager.path.read_text() == theirs


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_reads_the_unit_without_a_complaint(tmp_path):
    (unit := tmp_path / "memoryhub.service").write_text(Systemd().describe(WORDS, "memoryhub"), "utf-8")
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "PATH": os.environ["PATH"]}
    done = subprocess.run(["systemd-analyze", "--user", "verify", unit], env=env, capture_output=True, text=True)
    assert done.returncode == 0 and "memoryhub" not in done.stderr, done.stderr


def test_the_launchd_agent_and_the_task_keep_odd_paths_whole():
    assert plistlib.loads(Launchd().describe(WORDS, "memoryhub").encode())["ProgramArguments"] == WORDS
    task = ElementTree.fromstring(LogonTask().describe(WORDS, "memoryhub").encode(LogonTask.encoding))
    assert task.findtext(".//{*}Command").endswith('pythonw.exe"')
    assert task.findtext(".//{*}Arguments") == subprocess.list2cmdline(WORDS[1:])


@pytest.mark.skipif(sys.platform != "win32" or "WINEPREFIX" not in os.environ, reason="needs Wine")
def test_schtasks_takes_the_task_and_its_command_serves_with_no_console(machine, settings):
    ctypes.windll.user32.GetDesktopWindow()  # else Wine starts its desktop from schtasks, whose pipes it keeps open
    settings.DATA_DIR, manager = machine.home, installing.MANAGER
    installing.install("127.0.0.1", machine.port)
    task = ElementTree.parse(manager.path)
    command = f"{task.findtext('.//{*}Command')} {task.findtext('.//{*}Arguments')}"
    machine.process = subprocess.Popen(command, creationflags=subprocess.DETACHED_PROCESS)
    eventually(lambda: installing.log_path().exists() and machine.url in installing.log_path().read_text("utf-8"))
    assert machine.client.get("/healthz").status_code == 200 and installing.is_serving()
    manager.path.write_text("<Task>", manager.encoding)
    with pytest.raises(Unavailable):
        manager.register()
    manager.unregister()


def test_the_log_keeps_two_files_and_whole_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "LOG_BYTES", 100)
    log = launch.RotatingLog(tmp_path / "server.log")
    for number in range(100):
        print("行", number, file=log)
    lines = [
        line for name in ("server.log.1", "server.log") for line in (tmp_path / name).read_text("utf-8").splitlines()
    ]
    assert 14 < len(lines) < 31 and lines == [f"行 {number}" for number in range(100 - len(lines), 100)]
    assert len(list(tmp_path.iterdir())) == 2
