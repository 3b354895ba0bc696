"""Gemini CLI's chats: a header, then messages, each written again whenever it changes.

Rows that edit earlier ones (`$set`, `$patch`, `$rewindTo`) change what the model will see, not what was said, so they
are passed over. After a compression the kept messages are written again under new ids, the replies as lists of parts.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from memoryhub import limits
from memoryhub.errors import Invalid, TooLarge
from memoryhub.hosts.gemini.hooks import shell_result
from memoryhub.hosts.rows import Row
from memoryhub.hosts.transcript import TranscriptReader, without_elements
from memoryhub.journal.events import Conversation, Kind, Outcome
from memoryhub.phrases import phrase

HOST_ELEMENTS = ("hook_context", "session_context")
HOST_OPENINGS = (
    "[System: ",
    "System: ",
    "Here is the user's editor context",
    "Here is a summary of changes in the user",
)
NUDGE = "Please continue."
ATTACHMENTS = "--- Content from referenced files ---"
SUMMARY = "<state_snapshot>"


class GeminiReader(TranscriptReader):
    host = "gemini"
    prompt: tuple[str, str, datetime | None] | None = None  # a turn, unless the reply shows it to be a copy

    @staticmethod
    def recognises(row: Row) -> bool:
        return "sessionId" in row.values and "projectHash" in row.values

    @staticmethod
    def typed_text(prompt: str) -> str:
        return without_elements(prompt.partition(ATTACHMENTS)[0], HOST_ELEMENTS)

    @staticmethod
    def session_at(path: Path) -> Conversation:
        """A chat lies in PROJECT/chats, and a subagent's one folder further down, under its parent's id."""
        chats = next((folder for folder in path.absolute().parents[:2] if folder.name == "chats"), None)
        if chats is None:
            return Conversation("", "")
        return Conversation(
            "", _folder_of(chats.parent), parent="" if path.parent.name == "chats" else path.parent.name
        )

    @staticmethod
    def is_store(path: Path) -> bool:
        return path.parent.name == "chats" and path.match("session-*.json")

    @staticmethod
    def sessions_in(path: Path) -> Iterator[tuple[Conversation, Iterable[Row]]]:
        """Earlier versions kept a chat as one object."""
        if path.stat().st_size > limits.IMPORT_LINE_BYTES:
            megabytes = limits.IMPORT_LINE_BYTES // limits.MEGABYTE
            raise TooLarge(phrase("%(name)s is larger than %(limit)s MB. Split it.", name=path.name, limit=megabytes))
        try:
            chat = Row(json.loads(path.read_bytes()), path.name)
        except (ValueError, RecursionError):
            raise Invalid(phrase("It is not valid JSON.")) from None
        yield GeminiReader.session_at(path), [chat, *chat.blocks("messages")]

    def read_row(self, row: Row) -> None:
        kind = row.text("type")
        self.time = row.time("timestamp") or self.time
        if self.recognises(row):
            self.session.id = self.session.id or row.text("sessionId")
            self.at.is_subagent = self.session.is_subagent = row.get("kind") == "subagent"
        elif kind == "user" and not self.is_repeat(row.text("id")):
            self._read_user(row)
        elif kind == "gemini" and isinstance(row.get("content"), list):
            self.prompt = None if row.get("content") else self.prompt
        elif kind == "gemini":
            self._read_reply(row)
        elif kind == "error" or (kind == "info" and row.get("content") == "Request cancelled."):
            self._begin()
            if self.at.outcome is Outcome.OPEN:
                self.at.outcome = Outcome.FAILED if kind == "error" else Outcome.INTERRUPTED
        self.undecided = bool(self.prompt)

    def _read_user(self, row: Row) -> None:
        if any("functionResponse" in part.values for part in row.blocks()):  # the call's own row has it
            return
        raw = _text(row, "content")
        text = self.typed_text(_text(row, "displayContent") or raw)
        if SUMMARY in raw and not row.get("displayContent") and raw.rstrip("`\n ").endswith("</state_snapshot>"):
            self.add_compaction(len(raw))
        elif not text or text == NUDGE or text.startswith(HOST_OPENINGS):
            self.add_injected(self.host, len(raw))
        else:
            self._begin()
            self.prompt = text, row.text("id"), self.time

    def _begin(self) -> None:
        if self.prompt:
            now, (text, key, self.time), self.prompt = self.time, self.prompt, None
            self.start_turn()
            self.add_prompt(text, key=key)
            self.time = now

    def _read_reply(self, row: Row) -> None:
        self._begin()
        if not self.is_repeat(row.text("id")):
            self.at.step += 1
            if thought := sum(len(each.text("description")) for each in row.blocks("thoughts")):
                self.add(Kind.ASSISTANT, meta={"reasoning": thought})
            if row.text("content").strip():
                self.add(Kind.ASSISTANT, text=row.text("content"))
                self.at.outcome = Outcome.COMPLETED
        for call in row.blocks("toolCalls"):
            call_id, status = call.text("id"), call.get("status")
            if not self.is_repeat(f"call {call_id}"):
                arguments = without_elements(call.json_text("args"), HOST_ELEMENTS)  # a subagent's task has our rules
                self.add(Kind.TOOL_CALL, name=call.text("name"), call_id=call_id, text=arguments)
                self.at.outcome = Outcome.OPEN
            if status in ("success", "error", "cancelled") and not self.is_repeat(f"result {call_id}"):
                text, ok = _result(call)
                self.add(Kind.TOOL_RESULT, call_id=call_id, text=text, ok=ok and status == "success")


def _text(row: Row, key: str) -> str:
    return "\n".join(part.text("text") for part in row.blocks(key)).strip()


def _result(call: Row) -> tuple[str, bool]:
    responses = [part.child("functionResponse").child("response") for part in call.blocks("result")]
    text = "\n".join(each.json_text("output") or each.json_text("error") for each in responses)
    text = without_elements(text, HOST_ELEMENTS)
    return shell_result(text) if call.get("name") == "run_shell_command" else (text, True)


def _folder_of(project: Path) -> str:
    """Earlier versions named a project by the hash of its folder, and left no marker in it."""
    with suppress(OSError, ValueError):
        return (project / ".project_root").read_text("utf-8-sig").strip()
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for folder, name in json.loads((project.parents[1] / "projects.json").read_bytes())["projects"].items():
            if project.name in (name, sha256(folder.encode()).hexdigest()):
                return folder
    return ""
