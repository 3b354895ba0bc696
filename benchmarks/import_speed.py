"""How long transcripts take to become searchable, against how long `json.loads` takes to parse their lines.

    python -m benchmarks.import_speed [--sessions 115] [--rounds 3] [--keep FOLDER] [PATH]

A server is running and idle. The clock goes from the start of `memoryhub import` until no job is due or running.
PATH is a folder of real transcripts. Without it they are invented in Claude Code's format: about 0.8 MB and 4 prompts
each, mostly tool output, which is cut from the source of Python's own library so that redaction has real work to do.
"""

import argparse
import json
import os
import random
import statistics
import tempfile
import time
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.operations.traffic import words
from tests.support.server import Server

PROMPTS, CALLS_A_PROMPT, PROJECTS = 4, 16, 4


def transcript(number, sources):
    """As Claude Code writes one: each tool's output is there twice, and each block of a reply is a row."""
    chance, clock = random.Random(number), datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=number)
    ids = (str(uuid.UUID(int=chance.getrandbits(128))) for _ in iter(int, 1))
    cwd, parent = f"/no-such-folder/project-{number % PROJECTS}", None
    shared = {"isSidechain": False, "userType": "external", "cwd": cwd, "sessionId": next(ids), "gitBranch": "main"}

    def row(role, content, stop=None, **more):
        nonlocal clock, parent
        clock += timedelta(seconds=3)
        message = {"role": role, "content": content}
        if role == "assistant":
            usage = {"input_tokens": 3, "cache_read_input_tokens": 41000, "output_tokens": 200}
            message |= {"id": next(ids), "model": "a-model", "stop_reason": stop, "usage": usage}
        values = {"parentUuid": parent, **shared, "type": role, "message": message, "timestamp": clock.isoformat()}
        parent = next(ids)
        return json.dumps(values | {"uuid": parent} | more, ensure_ascii=False) + "\n"

    def sentences(count):
        return " ".join(f"The cause was {words(chance.randrange(10**6))}." for _ in range(count))

    def source(size):
        start = chance.randrange(len(sources) - size)
        return sources[start : start + size]

    for _ in range(PROMPTS):
        yield row("user", f"Why does {words(chance.randrange(10**6))} fail?")
        for _ in range(CALLS_A_PROMPT):
            path, output = f"{cwd}/src/{next(ids)[:8]}.py", source(min(int(chance.lognormvariate(8, 1)), 50_000))
            name, arguments = chance.choice(
                [
                    ("Read", {"file_path": path}),
                    ("Bash", {"command": f"grep -rn -A9 {next(ids)[:6]} src", "description": "Search"}),
                    ("Edit", {"file_path": path, "old_string": source(300), "new_string": source(400)}),
                ]
            )
            call = {"type": "tool_use", "id": next(ids), "name": name, "input": arguments}
            if chance.random() < 0.4:
                yield row("assistant", [{"type": "text", "text": sentences(1)}], "tool_use")
            yield row("assistant", [call], "tool_use")
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
            yield row("user", [result], toolUseResult={"stdout": output, "stderr": ""})
        yield row("assistant", [{"type": "text", "text": sentences(20)}], "end_turn")


def invent(folder, sessions):
    sources = "".join(path.read_text("utf-8") for path in sorted(Path(os.__file__).parent.glob("[a-z]*.py")))
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(sessions):
        (folder / f"{number}.jsonl").write_text("".join(transcript(number, sources)), "utf-8")


def parse(files):
    start = time.perf_counter()
    for path in files:
        with path.open("rb") as file:
            for line in file:
                json.loads(line)
    return time.perf_counter() - start


def make_searchable(folder):
    """Seconds until the command ends, and until the turns are searchable; and the command's processor time."""
    # An installed package has its bytecode. Here the server's start writes it, or the round before.
    env = {"PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryDirectory() as home, Server(home, env) as server:
        server.settle()
        start, before = time.perf_counter(), sum(os.times()[2:4])
        result = server.run("import", "--yes", folder)
        imported, work = time.perf_counter() - start, sum(os.times()[2:4]) - before
        assert server.settle(timeout=900)["failed"] == 0
        searchable = time.perf_counter() - start
        assert result.returncode == 0, result.stderr
        slug = server.items("sessions")[0]["workspace"]
        assert server.get("knowledge/search", workspace=slug, q="the cause fail error").json()["hits"]
        return imported, searchable, work


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", nargs="?", type=Path)
    parser.add_argument("--sessions", type=int, default=115)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="write the invented transcripts here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.path or options.keep or Path(scratch)).absolute()
        if not options.path:
            invent(folder, options.sessions)
        files = sorted(folder.rglob("*.jsonl"))
        print(f"{len(files)} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB, {os.cpu_count()} cores")
        ratios = []
        for _ in range(options.rounds):
            parsing = statistics.median(parse(files) for _ in range(3))
            imported, searchable, work = make_searchable(folder)
            ratios.append(searchable / parsing)
            print(f"json.loads {parsing:.2f} s, imported {imported:.1f} s, searchable {searchable:.1f} s", end="; ")
            print(f"the command's processor time {work:.1f} s", flush=True)
        if ratios:
            print(f"searchable in {statistics.median(ratios):.1f} times json.loads")


if __name__ == "__main__":
    main()
