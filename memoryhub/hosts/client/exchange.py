"""A hook's dealings with the server: context first, since the agent waits for it, then all that is still unsent."""

import os
import time

from memoryhub.hosts.client import guarding, pulling, state
from memoryhub.hosts.client.call import Call
from memoryhub.hosts.client.delivery import REQUEST_SECONDS, Delivery, catch_up
from memoryhub.hosts.client.hub import Busy, Hub, Refused

CONTEXT_SECONDS = 2.5
DEADLINE_MS = 2300  # the server does not count a later answer as delivered
PROBE_SECONDS = 0.25
SLOW_FAILURE_SECONDS = 1  # Windows takes two to give up on a closed port
SUSPICION_SECONDS = 120
QUERY_CHARS = 4000
OUTPUT_CHARS = 30_000
RECORDED = ("start", "prompt", "stop", "end")
DOWN = "memoryhub is not answering."  # for a connection saved by 0.1.0, which has no words of its own


class Exchange:
    def __init__(self, folder: str, connection: dict, call: Call, failure: str, reminder: str) -> None:
        self.folder, self.connection, self.call = folder, connection, call
        self.failure, self.reminder = failure, reminder
        note = {"id": call.session, "cwd": call.project, "path": call.path, "event": call.event}
        self.delivery = Delivery(folder, note, call.log)
        # The last Stop gave up waiting for the transcript, which the host may then write only as it exits.
        self.lags = call.event == "end" and state.load(self.delivery.note_path).get("event") == "stop"

    def run(self) -> None:
        call, delivery, trouble_path = self.call, self.delivery, os.path.join(self.folder, "trouble.json")
        if delivery.is_kept_out():
            call.say(self.reminder)
            return
        if call.event in RECORDED:
            state.save(delivery.note_path, delivery.note)
        self._track_block()
        if call.event == "compact":
            return
        trouble, began = state.load(trouble_path), time.monotonic()
        try:
            if time.time() >= trouble.get("until", 0):
                self._talk(trouble)
                state.remove(trouble_path)
        except Exception as error:
            hung = isinstance(error, TimeoutError) or time.monotonic() - began > SLOW_FAILURE_SECONDS
            trouble = {"time": time.time(), "error": f"{type(error).__name__}: {error}"[:200], "hung": hung}
            if isinstance(error, Busy):
                trouble["until"] = time.time() + error.seconds
            else:
                self._say_it_is_down()
            state.save(trouble_path, trouble)
        call.say(self.reminder)
        if call.event in ("start", "end"):  # without its cursor a session is sent again, which changes nothing
            state.drop_old(self.folder, "cursors")
            state.drop_old(self.folder, "firings")

    def _talk(self, trouble: dict) -> None:
        hub, host = Hub(self.connection), self.connection["host"]
        if trouble.get("hung") and time.time() - trouble["time"] < SUSPICION_SECONDS:
            hub.request("GET", "/healthz", b"", PROBE_SECONDS)
        if self.call.event not in ("stop", "end"):
            self._recall(hub)
        if self.call.event in RECORDED:
            self._record(hub, host)
        self._send_firings(hub)
        if self.call.event in RECORDED:
            catch_up(self.delivery, hub, host)

    def _track_block(self) -> None:
        """Note when the agent has lost the stable block, so that it is owed even if the server is down now."""
        call, cursor = self.call, self.delivery.cursor
        seen = 0 if call.tells_of_compaction else cursor["position"].get("compactions", 0)
        if call.event == "compact" or call.source in ("compact", "clear") or seen > cursor.get("compactions", 0):
            self.delivery.remember(has_block=False, compacted=True, compactions=seen)
        elif call.event == "start" and call.source != "resume":
            self.delivery.remember(has_block=False)

    def _recall(self, hub: Hub) -> None:
        """The stable block goes in at the session's start, or with the first prompt that reaches the server."""
        call, cursor, place = self.call, self.delivery.cursor, self.delivery.place
        is_own = call.event in ("start", "prompt")
        needs_block = call.event == "subagent" or (is_own and not cursor.get("has_block"))
        if call.event == "start" and not needs_block:
            return
        request = {**place, "session": call.session, "q": call.prompt[:QUERY_CHARS], "deadline_ms": DEADLINE_MS}
        if self.failure:
            request |= self._failure_fields()
        elif not (call.event == "prompt" and needs_block):  # with no event, both blocks come
            request["event"] = call.event
        if is_own and cursor.get("compacted"):
            request["compacted"] = True
        try:
            context = hub.post("context", request, CONTEXT_SECONDS)
        except Refused as refusal:  # the conversation may still be taken
            if refusal.may_pass:
                self._say_it_is_down()
            return
        parts = (self.reminder, context["system"] if needs_block else "", context["recall"])
        call.say("\n\n".join(part for part in parts if part), context.get("notice") or "")
        if context.get("guards") is not None:
            guarding.keep(self.folder, place, context["guards"])
        if is_own and "skills" in context:
            pulling.follow(self.folder, place["cwd"], context["skills"])
        if is_own:
            self.delivery.remember(has_block=not needs_block or bool(context["system"]), compacted=False, warned=False)

    def _failure_fields(self) -> dict:
        from memoryhub.text.calls.effects import command_line

        output, half = self.failure, OUTPUT_CHARS // 2
        if len(output) > OUTPUT_CHARS:  # a compiler names the cause first, a traceback last
            output = f"{output[:half]}\n{output[-half + 1 :]}"
        fields = {"event": "failure", "q": output, "command": command_line(self.call.arguments)[:QUERY_CHARS]}
        # What a subagent is told, its parent has not been.
        return fields | ({"session": ""} if self.call.in_subagent else {})

    def _say_it_is_down(self) -> None:
        """Once in a session, until it has been back."""
        is_due = self.call.event in ("start", "prompt") and not self.delivery.cursor.get("warned")
        if is_due and not self.call.has_answered:
            self.call.say(notice=self.connection.get("down") or DOWN)
            self.delivery.remember(warned=True)

    def _record(self, hub: Hub, host: str) -> None:
        call, delivery = self.call, self.delivery
        if call.event == "stop":
            if delivery.send_at_stop(hub, host, call.answer):
                state.remove(delivery.note_path)
        elif call.event == "end":
            delivery.send(hub, host)
            if not self.lags:
                state.remove(delivery.note_path)
        elif call.event == "prompt" and call.reports_turns and not delivery.cursor["position"].get("turn"):
            delivery.send(hub, host, prompt=call.prompt)
        elif delivery.has_news:
            delivery.send(hub, host)

    def _send_firings(self, hub: Hub) -> None:
        for entry in state.entries(self.folder, "firings"):
            try:
                hub.post("guards/firings", state.load(entry.path), REQUEST_SECONDS)
            except Refused as refusal:
                if refusal.may_pass:
                    return
            state.remove(entry.path)
