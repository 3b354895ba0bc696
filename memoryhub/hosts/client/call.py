"""One run of a hook. This is Claude Code's wire, which most hosts copy: each host's `hooks.py` says how it differs."""

import os
import sys

from memoryhub.hosts.client import quick_json
from memoryhub.hosts.client.logs import FileLog

CUT_MARK = "\n[cut here: memory_search finds the rest]"


class Call:
    # By the host's name for a hook: what it is to us (start, prompt, subagent, before, after, compact, stop or end),
    # and the tools that it is for. `connect` installs these.
    hooks: "dict[str, tuple[str, str]]"
    log: type = FileLog
    context_chars = sys.maxsize  # the most that the model is shown
    reminds_before = True  # else a guard's reminder goes with the call's result
    reports_turns = True  # its hooks' own fields make the turns while there is no transcript
    tells_of_compaction = True  # by a start hook; else the transcript tells

    def __init__(self, fields: dict, name: str, home: str) -> None:
        self.fields, self.name, self.home, self.has_answered = fields, name, home, False
        self.event = self.hooks[name][0]
        self.session: str = fields.get("session_id") or ""
        self.cwd: str = fields.get("cwd") or os.getcwd()
        self.project = self.cwd  # where the session belongs, if this is the first that we hear of it
        self.path: str = os.path.expanduser(fields.get("transcript_path") or "")
        self.prompt: str = fields.get("prompt") or ""
        self.answer: str = fields.get("last_assistant_message") or ""
        self.source: str = fields.get("source") or ""  # of a start: "resume", "compact", "clear" or another
        self.tool: str = fields.get("tool_name") or ""
        self.arguments = fields.get("tool_input") or {}
        self.in_subagent = bool(fields.get("agent_id"))  # under its parent's session id
        self.adjust()

    def adjust(self) -> None:
        """Take what this host puts in other fields. With no `session`, the hook does nothing."""

    def failure(self) -> str:
        """After a tool call: its output, if it failed."""
        return self.fields.get("error") or ""

    def output(self, context: str, notice: str, denial: str) -> dict:
        specific = {"additionalContext": context} if context else {}
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": denial} if denial else {}
        output = {"hookSpecificOutput": {"hookEventName": self.name, **specific}} if specific else {}
        return output | ({"systemMessage": notice} if notice else {})

    def format(self, context: str, notice: str, denial: str) -> list[dict]:
        """The lines to print."""
        return [output] if (output := self.output(context, notice, denial)) else []

    def say(self, context: str = "", notice: str = "", denial: str = "") -> None:
        """Text for the model, a line for the user, or why the call may not run. Only the first answer counts."""
        if self.has_answered:
            return
        self.has_answered = True
        if len(context) > self.context_chars:
            context = context[: self.context_chars - len(CUT_MARK)] + CUT_MARK
        for line in self.format(context, notice, denial):
            # PowerShell may pass it on through the console's code page, which only escapes survive.
            text = quick_json.dumps(line, ensure_ascii=os.name == "nt")
            sys.stdout.buffer.write(text.encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()
