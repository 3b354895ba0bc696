"""The 95th percentile of a context call during an import, and with many active workspaces, against an idle server's.

    python -m benchmarks.never_late [--sessions 400]

One real server answers calls, ten a second, for a workspace with 500 entries, 30 logs and a history. Then
`memoryhub import` fills another workspace, and calls are timed until the server has worked through all of it.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from benchmarks.context import fill, milliseconds, varied
from benchmarks.import_scaling import transcript
from tests.support.api import ok
from tests.support.server import Server

ROUNDS, WORKSPACES = 150, 20


def timed(server: Server, projects: list[Path], goes_on: Callable[[int], bool]) -> list[float]:
    times = []
    for number in count():
        if not goes_on(number):
            break
        times.append(milliseconds(server, projects[number % len(projects)], varied(10)))
        time.sleep(0.1)
    return times


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sessions", type=int, default=400)
    sessions = parser.parse_args().sessions
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "server")) as server:
        (logs := Path(scratch, "logs")).mkdir()
        for number in range(sessions):
            (logs / f"{number}.jsonl").write_text("".join(transcript(f"session-{number}", 10)))
        projects = [Path(scratch, f"project-{number}") for number in range(WORKSPACES)]
        for project in projects:
            fill(project, varied)
        own = projects[:1]
        server.ingest(*((varied(15), varied(150)) for _ in range(200)), cwd=own[0])
        server.settle()
        timed(server, own, lambda number: number < 20)
        idle = timed(server, own, lambda number: number < ROUNDS)

        importing = server.spawn("import", "--yes", logs)

        def is_busy(number: int) -> bool:
            jobs = ok(server.get("jobs/summary"))
            return importing.poll() is None or bool(jobs["due"] or jobs["running"])

        busy = timed(server, own, is_busy)
        assert importing.returncode == 0, server.output()
        print(f"idle: {p95(idle):.0f} ms; during an import: {p95(busy):.0f} ms, {p95(busy) / p95(idle):.1f}x")
        print(f"  ({len(busy)} calls, the slowest {max(busy):.0f} ms)")

        timed(server, projects, lambda number: number < 2 * WORKSPACES)
        few, many = (timed(server, some, lambda number: number < 60) for some in (projects[1:2], projects[1:]))
        print(
            f"{WORKSPACES - 1} active workspaces against one: {statistics.median(many) / statistics.median(few):.1f}x"
        )


if __name__ == "__main__":
    main()
