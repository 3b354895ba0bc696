"""Faults on purpose: nothing acknowledged may be lost or doubled, and no file half-written. For Linux.

    scripts/with-services python -m benchmarks.drill [--kills 50] [--seed 1] [DRILL ...]

Each drill has its own servers and folders. Without DATABASE_URL, those that need several processes are skipped.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from tests.operations.cluster import Redis, running_cluster
from tests.operations.traffic import Traffic
from tests.support.api import ok
from tests.support.model import Reply, ScriptedModel
from tests.support.server import Server, eventually

# Root would read and write any folder, so the server gives that power up.
AS_ANY_USER = (
    ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    if sys.platform == "linux" and os.geteuid() == 0
    else []
)


class OrdinaryServer(Server):
    def spawn(self, *arguments):
        with self.log.open("ab") as log:
            command = [*AS_ANY_USER, sys.executable, "-m", "memoryhub", *map(str, arguments)]
            return subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)


def kills(server, traffic, count=50, seed=1):
    """kill -9 at random moments under ingest, approvals, lessons, agent tasks and memory writes."""
    moments = random.Random(seed)
    with traffic.flowing():
        eventually(lambda: traffic.approvals and traffic.entries and traffic.answers, what="the first approval")
        for _ in range(count):
            time.sleep(moments.uniform(0.2, 2))
            server.kill()
            server.start()


def killed_in_a_model_call(server, traffic):
    """The job resumes as soon as the server is back, without waiting out its lease."""
    with stuck_review(server, traffic) as model:
        server.kill()
        server.start()
        model.wait_for_requests(2, timeout=20)


def full_disk(server, traffic):
    """No file of the server's may grow."""
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    with traffic.flowing():
        eventually(lambda: traffic.turns and traffic.entries, what="the first writes")
        process.rlimit(psutil.RLIMIT_FSIZE, (1, usual[1]))
        try:
            refused = traffic.ingest()
            time.sleep(1)
            readable = server.get("sessions").status_code
        finally:
            process.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert (refused.status_code, readable) == (503, 200), refused.text
    assert traffic.ingest().status_code == 202
    retry_failed(server)


def read_only_project(server, traffic):
    """Turns are still taken in; their files follow once the folder can be written."""
    traffic.ingest()
    server.settle()
    folders = [path for path in (traffic.project, *traffic.project.rglob("*")) if path.is_dir()]
    for folder in folders:
        folder.chmod(0o555)
    try:
        carry_on_without_project(server, traffic)
    finally:
        for folder in folders:
            folder.chmod(0o755)
    retry_failed(server)


def missing_project(server, traffic):
    """The workspace's folder goes, and is not made again behind the user's back."""
    traffic.ingest()
    server.settle()
    away = traffic.project.rename(traffic.project.with_name("away"))
    carry_on_without_project(server, traffic)
    assert not traffic.project.exists()
    away.rename(traffic.project)
    retry_failed(server)


def deleted_index(server, traffic):
    """The search index is deleted under a running server."""
    with traffic.flowing():
        for _ in range(3):
            eventually(lambda: search(server, traffic.project, "fail"), what="a hit")
            shutil.rmtree(server.home / "index", ignore_errors=True)
    retry_failed(server)


def killed_in_merges(server, traffic, count=5, seed=1):
    """The project's workspace is merged into another under traffic, and the server is killed while it does that."""
    moments = random.Random(seed)
    with traffic.flowing(pause=0.3):
        eventually(lambda: traffic.approvals and traffic.entries, what="the first approval")
        for number in range(count):
            (folder := traffic.project.with_name(f"project-{number}")).mkdir()
            target = server.ingest(cwd=folder)["workspace"]
            source = server.items("workspaces", cwd=traffic.project)[0]["slug"]
            merging = threading.Thread(target=ask_for_a_merge, args=(server, source, target))
            merging.start()
            # The first file that is copied shows that it has begun.
            while not (folder / ".agents").exists():
                assert merging.is_alive() or (folder / ".agents").exists(), "the merge ended without copying"
                time.sleep(0.002)
            time.sleep(moments.uniform(0, 0.25))
            server.kill()
            merging.join()
            server.start()
            eventually(lambda: "workspaces.merge" not in str(server.items("jobs")), 300, "the end of the merge")
            assert len(server.items("workspaces")) == 1
            traffic.project = folder
    retry_failed(server)


def ask_for_a_merge(server, source, target):
    try:
        ok(server.post(f"workspaces/{source}/merge", {"into": target}))
    except httpx.TransportError:
        print(f"  killed before the merge into {target} had ended", flush=True)


def redis_restarted(cluster, traffic, broker):
    """Redis is killed with what it held. Turns are still taken in meanwhile."""
    with traffic.flowing():
        eventually(lambda: traffic.approvals, what="the first approval")
        broker.kill()
        time.sleep(5)
        assert traffic.ingest().status_code == 202
        broker.start()
        time.sleep(2)


def worker_killed(cluster, traffic, broker):
    """A worker is killed in a model call. Another takes the job when its lease ends."""
    with stuck_review(cluster.webs[0], traffic) as model:
        cluster.kill_workers()
        cluster.start_workers()
        model.wait_for_requests(2, timeout=120)


ON_ONE_PROCESS = [
    kills,
    killed_in_merges,
    killed_in_a_model_call,
    full_disk,
    read_only_project,
    missing_project,
    deleted_index,
]
ON_A_CLUSTER = [redis_restarted, worker_killed]


@contextmanager
def stuck_review(server, traffic):
    with ScriptedModel(default={"action": "skip"}) as model:
        gate = threading.Event()
        model.say(Reply("", gate=gate))
        ok(server.put("providers/drill", {"protocol": "openai", "base_url": model.url, "api_key": "not-a-key"}))
        server.configure("distill", {"provider": "drill", "model": "scripted", "timeoutMs": 300_000})
        traffic.ingest()
        model.wait_for_requests(1, timeout=120)
        try:
            yield model
            server.settle()
        finally:
            gate.set()
            server.configure("distill", {"provider": None, "model": None})


def carry_on_without_project(server, traffic):
    assert traffic.ingest().status_code == 202
    failed = eventually(lambda: server.items("jobs", state="failed", cwd=traffic.project), what="a visible failure")
    assert traffic.project.name in failed[0]["reason"], failed
    elsewhere = f"/no-such-folder/{len(traffic.turns)}"
    server.ingest("Why does the neighbour fail?", cwd=elsewhere, session=f"neighbour-{len(traffic.turns)}")
    server.settle()
    assert search(server, elsewhere, "neighbour") and server.items("jobs", state="failed", cwd=elsewhere) == []


def search(server, cwd, query):
    return ok(server.get("knowledge/search", cwd=cwd, q=query))["hits"]


def retry_failed(server):
    """Cuts their backoff short."""
    server.settle()
    for job in server.items("jobs", state="failed"):
        server.post(f"jobs/{job['id']}/retry")


def run_on_one_process(drill, folder, **options):
    """Returns the traffic and the faults."""
    with OrdinaryServer(folder) as server:
        traffic = Traffic([server], folder / "project")
        drill(server, traffic, **options)
        return traffic, traffic.faults()


def run_on_a_cluster(drill, folder):
    broker = Redis(folder)
    broker.start()
    try:
        with running_cluster(folder, broker.url) as cluster:
            traffic = Traffic(cluster.webs, folder / "project")
            drill(cluster, traffic, broker)
            return traffic, traffic.faults()
    finally:
        broker.kill()


def main():
    drills = {drill.__name__: drill for drill in ON_ONE_PROCESS + ON_A_CLUSTER}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="DRILL", help=", ".join(drills))
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    total = 0
    for name in arguments.names or drills:
        drill = drills[name]
        if drill in ON_A_CLUSTER and not os.environ.get("DATABASE_URL"):
            print(f"{name}: skipped, needs DATABASE_URL")
            continue
        options = {"count": arguments.kills, "seed": arguments.seed} if drill is kills else {}
        with tempfile.TemporaryDirectory() as folder:
            run = run_on_a_cluster if drill in ON_A_CLUSTER else run_on_one_process
            traffic, faults = run(drill, Path(folder).resolve(), **options)
        print(f"{name}: {traffic}; {len(faults)} faults", *faults[:20], sep="\n  ", flush=True)
        total += len(faults)
    sys.exit(1 if total else 0)


if __name__ == "__main__":
    main()
