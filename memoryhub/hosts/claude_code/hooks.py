import os

from memoryhub.hosts.client.call import Call


class ClaudeCodeCall(Call):
    hooks = {
        "SessionStart": ("start", ""),
        "UserPromptSubmit": ("prompt", ""),
        "SubagentStart": ("subagent", ""),
        "PreToolUse": ("before", "Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit"),
        "PostToolUseFailure": ("after", "Bash|PowerShell"),
        "Stop": ("stop", ""),
        "SessionEnd": ("end", ""),
    }
    context_chars = 10_000  # past this the model gets only a preview

    def adjust(self) -> None:
        """Cursor and Copilot run Claude Code's hooks as well as their own, which do the work."""
        is_named_for_session = os.path.basename(self.path) == f"{self.session}.jsonl"
        if "conversation_id" in self.fields or ("timestamp" in self.fields and not is_named_for_session):
            self.session = ""

    def failure(self) -> str:
        return "" if self.fields.get("is_interrupt") else super().failure()


CALL = ClaudeCodeCall
