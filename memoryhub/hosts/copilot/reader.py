"""Copilot CLI's events.jsonl. Its subagents write into the same file, and are left out."""

import re

from memoryhub.hosts.copilot.hooks import shell_result
from memoryhub.hosts.rows import Row
from memoryhub.hosts.transcript import TranscriptReader, without_elements
from memoryhub.journal.events import Kind, Outcome

HOST_ELEMENTS = ("system_reminder", "system_notification", "reminder", "current_datetime", "skill-context")
HOOK_TEXT = re.compile(r'\n\nTool "[^"\n]{1,200}" \w+\. Additional guidance from postToolUse')


class CopilotReader(TranscriptReader):
    host = "copilot"

    @staticmethod
    def recognises(row: Row) -> bool:
        return row.get("type") in ("session.start", "user.message") and "data" in row.values

    @staticmethod
    def begins(rows: list[Row]) -> bool:
        return any(row.get("type") == "session.start" for row in rows)

    @staticmethod
    def typed_text(prompt: str) -> str:
        return without_elements(prompt, HOST_ELEMENTS)

    def read_row(self, row: Row) -> None:
        kind, data = row.text("type"), row.child("data")
        if row.get("agentId") or data.get("parentToolCallId") or kind.startswith("hook."):
            return
        self.time = row.time("timestamp") or self.time
        if kind == "session.start":
            self.session.id = self.session.id or data.text("sessionId")
            self.session.cwd = self.session.cwd or data.child("context").text("cwd")
        elif kind == "user.message":
            self._read_user(data, row.text("id"))
        elif kind == "assistant.turn_start":  # of one model call
            self.at.step += 1
        elif kind == "assistant.message":
            self._read_reply(data)
        elif kind == "tool.execution_complete" and not data.get("isUserRequested"):
            text = data.child("result").text("content") or data.child("error").text("message")
            text, ok = shell_result(HOOK_TEXT.split(text, 1)[0])
            self.add(Kind.TOOL_RESULT, call_id=data.text("toolCallId"), text=text, ok=ok and bool(data.get("success")))
        elif kind == "session.task_complete":  # how autopilot answers
            self.add(Kind.ASSISTANT, text=data.text("summary"))
            self.at.outcome = Outcome.COMPLETED
        elif kind == "session.compaction_complete" and data.get("success"):
            self.add_compaction(len(data.text("summaryContent")))
        elif kind in ("abort", "session.error") and self.at.outcome is Outcome.OPEN:
            self.at.outcome = Outcome.INTERRUPTED if kind == "abort" else Outcome.FAILED

    def _read_user(self, message: Row, key: str) -> None:
        text = self.typed_text(message.text("content"))
        if not text or message.text("source") not in ("", "user") or message.get("isAutopilotContinuation"):
            self.add_injected(self.host, len(message.text("content")))
            return
        if message.get("delivery") != "steering" or not self.at.turn:
            self.start_turn()
        self.add_prompt(text, key=key)

    def _read_reply(self, message: Row) -> None:
        text, calls = message.text("content"), message.blocks("toolRequests")
        progress = bool(calls) or message.get("phase") == "commentary"
        if message.text("reasoningText"):
            self.add(Kind.ASSISTANT, meta={"reasoning": len(message.text("reasoningText"))})
        if text.strip():
            self.add(Kind.ASSISTANT, text=text, meta={"progress": True} if progress else {})
        for call in calls:
            self.add(
                Kind.TOOL_CALL,
                name=call.text("name"),
                call_id=call.text("toolCallId"),
                text=call.json_text("arguments"),
            )
        if progress or text.strip():
            self.at.outcome = Outcome.OPEN if progress else Outcome.COMPLETED
