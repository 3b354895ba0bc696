"""Requests that arrive together each get their own answer."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.api import CWD, turn


def test_a_crowd_with_repeats_and_a_bad_request_stores_each_turn_once(server):
    server.ingest(("Hello", "Hello"), session="taken")

    def send(number):
        if number % 10 == 0:
            event = {"type": "turn/start", "seq": 0, "time": 1, "data": {"turn": 1}}
            return server.post("ingest", {"session": {"id": "taken", "cwd": CWD}, "events": [event]})
        session = {"id": "crowd", "cwd": f"{CWD}-{number // 2 % 2}"}
        return server.post("ingest", {"session": session, "turns": [turn(number // 2)]})

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(send, range(200)))
    assert [answer.status_code for answer in answers] == [202 if number % 10 else 409 for number in range(200)]
    counts = [(body["accepted"], body["duplicates"]) for answer in answers if "accepted" in (body := answer.json())]
    assert (counts.count((1, 0)), counts.count((0, 1))) == (100, 80)
    server.settle()
    assert [each["turns"] for each in server.items("sessions") if each["id"] == "crowd"] == [50, 50]
    assert len(server.items("knowledge/documents", limit=1000)) == 100
