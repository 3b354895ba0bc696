"""How well a reviewer finds the rules in real histories, and what a model's reviews cost.

    python -m benchmarks.lessons [--agent] [--show] HISTORY.json ...

Each file has `sessions` in the form of the ingest API, and `labels.rules`: for each message that states a rule its
`session`, `turn`, `group` (restatements share one) and `strength`. The cues read them, or with --agent whichever agent
you connect to the address that is printed. That agent must not have seen the labels.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.api import ok
from tests.support.server import Server


def score(server: Server, cwd: str, history: dict, show: bool) -> Counter:
    """A pending rule is right if at least half of the turns that it cites are labelled."""
    labels = history["labels"]["rules"]
    labelled = {(label["session"], label["turn"]) for label in labels}
    count, cited = Counter(messages=sum(len(session["turns"]) for session in history["sessions"])), set()
    for lesson in server.items("lessons", cwd=cwd, state="pending", limit=1000):
        if lesson["kind"] == "rule":
            turns = {(source["session"], source["turn"]) for source in lesson["sources"]}
            is_right = bool(turns) and 2 * len(turns & labelled) >= len(turns)
            count.update(proposed=1, right=is_right)
            cited |= turns if is_right else set()
            if show:
                print("  right" if is_right else "  wrong", lesson["told"], lesson["text"])
    clear = {label["group"] for label in labels if label["strength"] == "clear"}
    found = {label["group"] for label in labels if (label["session"], label["turn"]) in cited}
    count.update(clear=len(clear), found=len(found & clear))
    return count


def report(name: str, count: Counter) -> None:
    right, proposed, found, clear = (count[key] for key in ("right", "proposed", "found", "clear"))
    print(
        f"{name:20} precision {right / max(proposed, 1):.2f} ({right}/{proposed})"
        f"  recall {found / max(clear, 1):.2f} ({found}/{clear})"
    )


def ingest(server: Server, histories: dict[str, dict]) -> None:
    for cwd, history in histories.items():
        sessions = [{"session": {"id": each["id"], "cwd": cwd}, "turns": each["turns"]} for each in history["sessions"]]
        ok(server.post("ingest/batch", {"sessions": sessions}))
    server.settle(timeout=900)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path, nargs="+")
    parser.add_argument("--agent", action="store_true", help="wait for an agent to answer the reviews")
    parser.add_argument("--show", action="store_true", help="list the pending rules")
    options = parser.parse_args()
    histories = {f"/histories/{path.stem}": json.loads(path.read_text("utf-8")) for path in options.histories}
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        if options.agent:
            ok(server.put("providers/agent", {"protocol": "agent"}))
            server.configure("distill", {"provider": "agent", "model": "agent"})
        ingest(server, histories)
        if options.agent:
            print(f"Tasks wait at {server.url}, in all projects. The token is in {server.home / 'token'}.", flush=True)
            while server.settle()["waiting"]:
                time.sleep(1)
        counts = {Path(cwd).name: score(server, cwd, history, options.show) for cwd, history in histories.items()}
        calls = server.items("usage/calls", limit=1000)
    total = sum(counts.values(), Counter())
    for name, count in (counts | {"all": total}).items():
        report(name, count)
    tokens = sum(call["input_tokens"] for call in calls)
    print(f"{len(calls)} calls, {tokens / total['messages']:.0f} input tokens a message")


if __name__ == "__main__":
    main()
