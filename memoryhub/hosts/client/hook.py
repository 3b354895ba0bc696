"""The command that a host runs for each hook. Whatever happens, it exits 0 within its deadline."""

import _thread
import os
import sys
import time

from memoryhub.hosts.client import guarding, quick_json, state
from memoryhub.hosts.client.call import Call

DEADLINE_SECONDS = {
    "start": 4,
    "prompt": 3,
    "subagent": 3,
    "before": 2,
    "after": 3,
    "compact": 1,
    "stop": 4,
    "end": 1.2,
}

_call: Call | None = None


def main() -> None:
    """The arguments: where the package is, the connection's folder, and the hook's name if the input lacks it."""
    global _call
    try:
        _exit_after(max(DEADLINE_SECONDS.values()))
        fields = quick_json.loads(sys.stdin.buffer.read().decode(errors="replace").removeprefix("\ufeff"))
        folder = sys.argv[2]
        connection = state.load(os.path.join(folder, "connection.json"))
        module = __import__(f"memoryhub.hosts.{connection['host'].replace('-', '_')}.hooks", fromlist=["CALL"])
        name = sys.argv[3] if sys.argv[3:] else fields["hook_event_name"]
        _call = call = module.CALL(fields, name, os.path.dirname(folder))
        _exit_after(DEADLINE_SECONDS[call.event])
        if call.session:
            run(folder, connection, call)
    finally:
        _exit()


def run(folder: str, connection: dict, call: Call) -> None:
    reminder = failure = ""
    if call.event in ("before", "after"):
        denial, reminder = guarding.judge(folder, call)
        if call.event == "before" or not (failure := call.failure()):
            call.say(reminder, denial=denial)
            return
    elif call.in_subagent and call.event != "subagent":
        return
    from memoryhub.hosts.client.exchange import Exchange

    Exchange(folder, connection, call, failure, reminder).run()


def _exit_after(seconds: float) -> None:
    """Socket timeouts do not bound a name lookup, a slow drip or a stdin that stays open."""

    def wait() -> None:
        time.sleep(seconds)
        _exit()

    _thread.start_new_thread(wait, ())


def _exit() -> None:
    try:
        if _call:
            _call.say()  # some hosts take silence for a refusal
    finally:
        os._exit(0)
