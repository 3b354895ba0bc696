"""Invented histories in the forms that hosts save."""

import json
import os
from datetime import UTC, datetime, timedelta
from itertools import count

from memoryhub.journal.models import Turn

_saves = count(1_700_000_000)


def save(path, text):
    """Each is newer than the one before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    os.utime(path, (time := next(_saves), time))
    return path


def claude_row(session, cwd, number, role, content, **more):
    time = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(minutes=number)
    message = {"role": role, "content": content, "stop_reason": "end_turn"}
    row = {"type": role, "sessionId": session, "cwd": str(cwd), "uuid": f"row-{number}", "timestamp": time.isoformat()}
    return json.dumps(row | {"message": message} | more) + "\n"


def claude_log(session, cwd, prompts):
    """`prompts` is by number. A number gives the same ids and times in any session, as a fork's copies have."""
    return "".join(
        claude_row(session, cwd, 2 * number, "user", prompt)
        + claude_row(session, cwd, 2 * number + 1, "assistant", f"Answer {number}.")
        for number, prompt in prompts.items()
    )


def prompts():
    """What the journal has, by session."""
    found = {}
    for turn in Turn.objects.order_by("session", "number"):
        found.setdefault(turn.session.key, []).append(turn.question)
    return found
