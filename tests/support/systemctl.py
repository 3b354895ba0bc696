"""A stand-in for `systemctl --user`, which runs the unit's command and registers nothing on this machine."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


def install(folder, env):
    """Puts it first on the PATH of `env`."""
    folder.mkdir()
    words = shlex.join([sys.executable, "-P", __file__])
    (program := folder / "systemctl").write_text(f'#!/bin/sh\nexec {words} "$@"\n')
    program.chmod(0o755)
    env["PATH"] = f"{folder}{os.pathsep}{env['PATH']}"
    env["SYSTEMCTL_STATE"] = str(folder)


def stop(folder):
    if (file := folder / "pid").exists():
        with suppress(psutil.NoSuchProcess):
            (process := psutil.Process(int(file.read_text()))).terminate()
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)
        file.unlink()


def main(scope, action, *_rest):
    assert scope == "--user"
    folder = Path(os.environ["SYSTEMCTL_STATE"])
    if (folder / "broken").exists():
        sys.exit("Failed to connect to bus: No medium found")
    if action in ("restart", "disable"):
        stop(folder)
    if action == "restart":
        unit = (Path.home() / ".config/systemd/user/memoryhub.service").read_text()
        line = unit.partition("ExecStart=")[2].partition("\n")[0].replace("%%", "%").replace("$$", "$")
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        server = subprocess.Popen(shlex.split(line), env={"HOME": str(Path.home())}, cwd=Path.home(), **quiet)
        (folder / "pid").write_text(str(server.pid))
    elif action == "enable":
        (folder / "enabled").touch()
    elif action == "disable":
        (folder / "enabled").unlink()
    elif action == "is-enabled":
        sys.exit(not (folder / "enabled").exists())


if __name__ == "__main__":
    main(*sys.argv[1:])
