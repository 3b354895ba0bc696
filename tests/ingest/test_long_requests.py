"""A long request is stored in several short writes, with the same result as in one."""

import pytest

from memoryhub import limits
from memoryhub.journal import appending
from memoryhub.journal.models import Turn
from tests.support.api import CWD, ok, turn


def dsh_rows(number):
    """Its message names no turn, and the gap in the seqs leaves it to the journal to find one."""
    message = {"content": [{"type": "text", "text": f"Question {number}"}], "source": {"kind": "user"}}
    parts = [("turn/start", {"turn": number}), ("user/message", message), ("turn/end", {"turn": number})]
    return [{"type": kind, "seq": number * 10 + 2 * at, "data": data} for at, (kind, data) in enumerate(parts)]


def claude_rows(number):
    own = {"sessionId": "s1", "cwd": CWD, "timestamp": f"2026-03-02T10:{number:02}:00Z"}
    answer = {"role": "assistant", "content": [{"type": "text", "text": "Yes."}], "stop_reason": "end_turn"}
    return [
        own | {"type": "user", "uuid": f"u{number}", "message": {"role": "user", "content": f"Question {number}"}},
        own | {"type": "assistant", "uuid": f"a{number}", "message": answer},
    ]


@pytest.mark.parametrize(
    ("form", "rows"), [("turns", lambda n: [turn(n, f"Question {n}")]), ("events", dsh_rows), ("events", claude_rows)]
)
def test_each_write_is_short_and_nothing_is_lost_or_doubled(api, monkeypatch, form, rows):
    sizes, append = [], appending.append

    def measured(workspace, user, offers, **options):
        sizes.append(sum(len(offer.piece.events) for offer in offers))
        return append(workspace, user, offers, **options)

    monkeypatch.setattr(limits, "WRITE_EVENTS", 7)
    monkeypatch.setattr(appending, "append", measured)
    body = {"session": {"id": "s1", "cwd": CWD}, form: [row for number in range(1, 21) for row in rows(number)]}
    first, again = (ok(api.post("ingest", body)) for _ in range(2))
    assert max(sizes) <= 10
    assert (first["duplicates"], again["accepted"], again["duplicates"]) == (0, 0, first["accepted"])
    stored = Turn.objects.order_by("number").values_list("number", "user_messages")
    assert list(stored) == [(number, [f"Question {number}"]) for number in range(1, 21)]
