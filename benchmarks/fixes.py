"""Replays real histories' failed commands in order, and prints the fix that each is handed.

    python -m benchmarks.fixes HISTORY.json ...

Each file has `sessions`, oldest first, in the form of the ingest API. A turn is ingested only after its failures have
been asked about, so a hint never comes from the call's own turn. Whether a hint is right is for the reader to judge.
"""

import argparse
import json
import tempfile
from pathlib import Path

from memoryhub.knowledge.fixes.calls import Call
from memoryhub.text.cleaning import one_line
from tests.support.server import Server


def replay(server: Server, path: Path) -> tuple[int, int]:
    """How many commands failed, and how many of them got a hint."""
    cwd, failed, hinted = f"/histories/{path.stem}", 0, 0
    for session in json.loads(path.read_text(encoding="utf-8"))["sessions"]:
        waiting = []
        for turn in session["turns"]:
            for tool in turn.get("tools", []):
                call = Call(0, tool["name"], json.dumps(tool["arguments"]), cwd, tool.get("ok"), tool.get("result"))
                if not (call.command and call.failed):
                    continue
                waiting = ingest(server, cwd, session["id"], waiting)
                # No session is named, or one that met an error twice would be told only once.
                hint = server.context(call.output or "", cwd, event="failure", command=call.command)["recall"]
                failed, hinted = failed + 1, hinted + bool(hint)
                if hint:
                    print(f"{path.stem} {session['id']}/{turn['turn']} $ {one_line(call.command, 160)}\n{hint}\n")
            waiting.append(turn)
        ingest(server, cwd, session["id"], waiting)
    return failed, hinted


def ingest(server: Server, cwd: str, session: str, turns: list[dict]) -> list[dict]:
    if turns:
        server.ingest(*turns, cwd=cwd, session=session)
        server.settle()
    return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path, nargs="+")
    paths = parser.parse_args().histories
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        counts = {path.stem: replay(server, path) for path in paths}
    for name, (failed, hinted) in (counts | {"all": tuple(map(sum, zip(*counts.values(), strict=True)))}).items():
        print(f"{name:20} {failed:4} failed commands, {hinted:3} with a hint")


if __name__ == "__main__":
    main()
