"""Guards, decided with no request from the copy that the last context answer left, and their firings."""

import os
import time

from memoryhub.hosts.client import checkout, state
from memoryhub.hosts.client.call import Call


def keep(folder: str, place: dict[str, str], guards: list[dict]) -> None:
    """By checkout, so that a session which starts while the server is down is guarded too."""
    path = _copy_path(folder, place)
    if not guards:
        state.remove(path)
    elif state.load(path).get("guards") != guards:
        state.save(path, {"guards": guards})


def judge(folder: str, call: Call) -> tuple[str, str]:
    """Why the call may not run, or else what to remind the agent of."""
    cursor = state.load(state.path_of(folder, "cursors", call.session))
    home = cursor.get("cwd") or call.project
    place = checkout.describe(home)
    if not (guards := state.load(_copy_path(folder, place)).get("guards")):
        return "", ""
    from memoryhub.text.calls.guards import fired

    modes = ["block"] if call.event == "before" else []
    modes += ["remind"] if call.reminds_before == (call.event == "before") else []
    # The agent may have moved to another worktree. In a submodule or another project, paths are still the session's.
    is_same = checkout.describe(call.cwd).get("git_root") == place.get("git_root")
    root = checkout.top(call.cwd if is_same else home) or home
    hits = fired([guard for guard in guards if guard["mode"] in modes], call.tool, call.arguments, call.cwd, root)
    blocks = [hit for hit in hits if hit["mode"] == "block"]
    try:
        if hits and not (cursor.get("ignored") or checkout.is_ignored(call.cwd)):
            _note(folder, call, place, blocks or hits)
    except OSError:  # a full disk must not lift a guard
        pass
    reasons = "\n".join(hit.get("reason") or hit["text"] for hit in blocks or hits)
    return (reasons, "") if blocks else ("", reasons)


def _note(folder: str, call: Call, place: dict[str, str], hits: list[dict]) -> None:
    key, common = os.urandom(12).hex(), {"tool": call.tool, "time": time.time()}
    firings = [
        {"id": f"{key}-{number}", "lesson": hit["lesson"], "mode": hit["mode"], "call": hit["call"], **common}
        for number, hit in enumerate(hits)
    ]
    state.save(state.path_of(folder, "firings", key), {**place, "session": call.session, "firings": firings})


def _copy_path(folder: str, place: dict[str, str]) -> str:
    return state.path_of(folder, "guards", os.path.normcase(place.get("git_root") or place["cwd"]))
