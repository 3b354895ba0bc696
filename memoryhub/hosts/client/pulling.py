"""Keeps the skills of a checkout that the server cannot reach up to date, by running `pull` in the background."""

import os
import sys
import time

from memoryhub.hosts.client import checkout, state

# It is not waited for, so it is repeated in case it failed, and sooner if it has left nothing.
AGAIN_SECONDS, MISSING_SECONDS = 3600, 60


def follow(folder: str, cwd: str, skills: str) -> None:
    """`skills` is the server's mark of what there is to pull."""
    if not (top := checkout.top(cwd)):
        return
    last = state.load(path := state.path_of(folder, "pulls", top))
    pause = AGAIN_SECONDS if os.path.isdir(os.path.join(top, ".agents", "skills")) else MISSING_SECONDS
    if skills == last.get("skills", "") and (not skills or time.time() - last["time"] < pause):
        return
    import subprocess

    state.save(path, {"skills": skills, "time": time.time()})
    subprocess.Popen(
        [sys.executable, "-P", "-m", "memoryhub", "pull", "--connection", folder, top],
        cwd=os.path.dirname(folder),
        env=os.environ | {"PYTHONPATH": sys.argv[1]},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # a host waits until the hook's own pipes are closed
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
