"""OpenCode's messages, each with its parts, as `database.messages` gives them."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from memoryhub.hosts import databases
from memoryhub.hosts.opencode.database import messages
from memoryhub.hosts.rows import Row
from memoryhub.hosts.transcript import TranscriptReader, without_elements
from memoryhub.journal.events import Conversation, Kind, Outcome

HOST_ELEMENTS = ("system-reminder", "memoryhub")


class OpenCodeReader(TranscriptReader):
    host = "opencode"

    @staticmethod
    def recognises(row: Row) -> bool:
        return isinstance(row.get("info"), dict) and isinstance(row.get("parts"), list)

    @staticmethod
    def typed_text(prompt: str) -> str:
        return without_elements(prompt, HOST_ELEMENTS)

    @staticmethod
    def is_store(path: Path) -> bool:
        return path.match("opencode*.db")

    @staticmethod
    def sessions_in(path: Path) -> Iterator[tuple[Conversation, Iterable[Row]]]:
        """Less the subagents' sessions, which the hook does not record either."""
        with databases.opened(path) as database:
            query = "SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created"
            for key, folder in database.execute(query).fetchall():
                yield Conversation(key, folder), [_row(line, key) for line in messages(database, key)]

    def read_row(self, row: Row) -> None:
        info, parts = row.child("info"), row.blocks("parts")
        self.time = info.child("time").time("created") or self.time
        if info.get("role") == "user":
            self._read_user(parts, row.text("place"))
        elif info.get("summary") is True:
            self.add_compaction(len(_text(parts)))
        elif info.get("role") == "assistant":
            self._read_reply(info, parts)

    def _read_user(self, parts: list[Row], key: str) -> None:
        own = [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]
        text = self.typed_text(_text(own))
        if text or any(part.get("type") == "file" for part in own):
            self.start_turn()
            self.add_prompt(text, key=key)
        self.add_injected(self.host, len(_text(parts)) - len(text))

    def _read_reply(self, info: Row, parts: list[Row]) -> None:
        self.at.step += 1
        progress = info.get("finish") == "tool-calls" or any(part.get("type") == "tool" for part in parts)
        for part in parts:
            if part.get("type") == "reasoning":
                self.add(Kind.ASSISTANT, meta={"reasoning": len(part.text("text"))})
            elif part.get("type") == "text" and part.text("text").strip() and not part.get("synthetic"):
                self.add(Kind.ASSISTANT, text=part.text("text"), meta={"progress": True} if progress else {})
            elif part.get("type") == "tool":
                self._read_call(part)
        if error := info.child("error").text("name"):
            self.at.outcome = Outcome.INTERRUPTED if error == "MessageAbortedError" else Outcome.FAILED
        else:
            self.at.outcome = Outcome.OPEN if progress or not info.get("finish") else Outcome.COMPLETED

    def _read_call(self, part: Row) -> None:
        state, call_id = part.child("state"), part.text("callID")
        self.add(Kind.TOOL_CALL, name=part.text("tool"), call_id=call_id, text=state.json_text("input"))
        if state.get("status") in ("completed", "error"):
            text = without_elements(state.text("output") or state.text("error"), HOST_ELEMENTS)
            ok = state.get("status") == "completed" and not state.child("metadata").get("exit")
            self.add(Kind.TOOL_RESULT, call_id=call_id, text=text, ok=ok)


def _text(parts: list[Row]) -> str:
    return "\n".join(part.text("text") for part in parts if part.get("type") == "text")


def _row(line: str, session: str) -> Row:
    """A damaged message reads as an empty one, as it does when the hook sends it."""
    try:
        return Row(json.loads(line), session)
    except (ValueError, RecursionError):
        return Row({}, session)
