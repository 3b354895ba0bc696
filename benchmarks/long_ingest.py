"""The largest ingest that the limits allow, while another client writes. For Linux.

    python -m benchmarks.long_ingest [--turns 50000]

The server may take 1 GB more than it has at rest. A tenth of the size runs first, as the baseline.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from memoryhub import limits
from tests.support.api import turn
from tests.support.server import Server


def measure(count):
    """The server's processor seconds."""
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, ThreadPoolExecutor() as pool:
        server.client.timeout = None
        server.ingest("Hello", session="other")
        server.settle()
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + 1024 * limits.MEGABYTE,) * 2)
        at_rest, before, started = process.memory_info().rss, sum(process.cpu_times()[:2]), time.perf_counter()
        long, waits, peak = pool.submit(server.ingest, *map(turn, range(count))), [], at_rest
        while not long.done():
            asked = time.perf_counter()
            server.ingest(turn(len(waits) + 2), session="other")
            waits.append(time.perf_counter() - asked)
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.5)
        assert long.result()["accepted"] == count
        spent, whole = sum(process.cpu_times()[:2]) - before, time.perf_counter() - started
        print(
            f"{count} turns: {spent:.1f} s of processor time, {(peak - at_rest) // limits.MEGABYTE} MB more memory; "
            f"the other client waited {max(waits):.1f} s at most, of {whole:.1f} s",
            flush=True,
        )
        return spent


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--turns", type=int, default=limits.REQUEST_TURNS)
    count = parser.parse_args().turns
    small, large = measure(count // 10), measure(count)
    print(f"ten times the turns cost {large / small:.1f} times as much")


if __name__ == "__main__":
    main()
