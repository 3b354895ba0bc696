import json
import random

import pytest

from memoryhub.hosts.formats import TRANSCRIPT_READERS, read_events
from memoryhub.hosts.hook_uploads import Piece, read_piece
from memoryhub.journal.events import Conversation, Kind


def content(events):
    """What the journal keeps: the first event with each seq."""
    return {e.seq: (e.kind, e.turn, e.step, e.text, e.ok) for e in reversed(events) if e.kind is not Kind.TURN_END}


def outcomes(events):
    return {e.turn: e.name for e in sorted(events, key=lambda event: event.seq) if e.kind is Kind.TURN_END}


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_transcript_cut_anywhere_gives_the_same_events_as_the_whole(host, sample_lines):
    text, session, chance = "".join(sample_lines(host)), Conversation("s", "/a"), random.Random(3)
    whole = read_events(session, [json.loads(line) for line in text.splitlines()]).events
    for _ in range(60):
        events, offset, position = [], 0, {}
        for written in [*sorted(chance.sample(range(len(text)), chance.randint(1, 40))), len(text)]:
            lines = text[offset:written].splitlines(keepends=True)
            piece = Piece(lines=lines, position=position, event=chance.choice(["start", "end"]))
            reading = read_piece(TRANSCRIPT_READERS[host], session, piece, lambda: 0)
            events += reading.conversation.events
            offset += sum(map(len, lines[: reading.lines]))
            position = json.loads(reading.position.model_dump_json())
        assert content(events) == content(whole)
        assert outcomes(events) == outcomes(whole)


def test_a_stop_without_an_answer_waits_for_a_turn_that_is_not_written_yet():
    def said(kind, text):
        return json.dumps({"type": f"{kind}.message", "data": {"content": text}}) + "\n"

    def stop(lines, position):
        piece = Piece(lines=lines, position=position, event="stop", can_wait=True)
        return read_piece(TRANSCRIPT_READERS["copilot"], Conversation("s", "/a"), piece, lambda: 0)

    first = stop([said("user", "Build it"), said("assistant", "Built.")], {})
    lagging = stop([], first.position)
    second = stop([said("user", "Thanks"), said("assistant", "Welcome.")], lagging.position)
    assert [first.complete, lagging.complete, second.complete] == [True, False, True]
