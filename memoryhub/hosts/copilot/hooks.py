import os

from memoryhub.hosts.client.call import Call

SHELLS = "bash|powershell"


class CopilotCall(Call):
    # No sessionStart: a resumed session loses what that hook gave, but keeps what came with a prompt.
    hooks = {
        "userPromptSubmitted": ("prompt", ""),
        "preToolUse": ("before", f"{SHELLS}|create|edit|apply_patch|str_replace_editor"),
        "postToolUse": ("after", SHELLS),
        "agentStop": ("stop", ""),
        "sessionEnd": ("end", ""),
    }
    context_chars = 10_000
    reports_turns = tells_of_compaction = False

    def adjust(self) -> None:
        """VS Code runs these hooks too, with other fields, and is left alone."""
        fields = self.fields
        is_cli = not fields.keys() & {"hook_event_name", "hookEventName"}
        self.session = (fields.get("parentAgentId") or fields.get("sessionId") or "") if is_cli else ""
        self.path = os.path.join(self.home, "session-state", self.session, "events.jsonl")
        self.tool, self.arguments = fields.get("toolName") or "", fields.get("toolArgs") or {}
        self.in_subagent = bool(fields.get("parentAgentId"))
        if self.in_subagent and self.event == "prompt":  # unlike subagentStart, this comes for every kind
            self.event, self.prompt = "subagent", ""

    def failure(self) -> str:
        output, ok = shell_result((self.fields.get("toolResult") or {}).get("textResultForLlm") or "")
        return "" if ok else output

    def format(self, context: str, notice: str, denial: str) -> list[dict]:
        lines = [{"type": "progress", "message": notice}] if notice else []
        if denial:
            return [{"permissionDecision": "deny", "permissionDecisionReason": denial}]
        return [*lines, {"additionalContext": context}] if context else lines


def shell_result(text: str) -> tuple[str, bool]:
    """A command's output less its last line, such as `<shellId: 0 completed with exit code 2>`, and if it worked."""
    output, _, last = text.rstrip().rpartition("\n")
    _, found, code = last.partition(" with exit code ")
    return (output, code == "0>") if found and last.startswith("<") else (text, True)


CALL = CopilotCall
