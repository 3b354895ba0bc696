import os

from memoryhub.hosts.client.call import Call

TAIL_BYTES = 256 * 1024
ERROR_WORDS = ("err", "fail", "fatal", "exception", "not ", "no such", "denied", "refused", "panic", "错误", "失败")


class CodexCall(Call):
    hooks = {
        "SessionStart": ("start", ""),
        "UserPromptSubmit": ("prompt", ""),
        "SubagentStart": ("subagent", ""),
        "PreToolUse": ("before", "Bash|apply_patch"),
        "PostToolUse": ("after", "Bash"),
        "Stop": ("stop", ""),
    }

    def failure(self) -> str:
        """The input has no exit code. The transcript mostly has it by now; else the server judges a likely error."""
        output = str(self.fields.get("tool_response") or "")
        if code := self._exit_code():
            return "" if code == b"0" else output
        return output if any(word in output.lower() for word in ERROR_WORDS) else ""

    def _exit_code(self) -> bytes:
        """Its first character."""
        if not os.path.isfile(self.path):
            return b""
        with open(self.path, "rb") as file:
            file.seek(max(0, os.path.getsize(self.path) - TAIL_BYTES))
            rest = file.read().partition(f'"id":"{self.fields.get("tool_use_id")}"'.encode())[2]
        return rest.partition(b"\n")[0].partition(b'"exit_code":')[2][:1]


CALL = CodexCall
