from memoryhub.hosts.client import quick_json
from memoryhub.hosts.client.call import Call

ACTIONS = "Shell|Write|Delete"


class CursorCall(Call):
    # One name that Cursor's CLI does not know voids the whole file.
    hooks = {
        "sessionStart": ("start", ""),
        "beforeSubmitPrompt": ("prompt", ""),
        "preToolUse": ("before", ACTIONS),
        "postToolUse": ("after", ACTIONS),
        "postToolUseFailure": ("after", "Shell"),
        "preCompact": ("compact", ""),
        "afterAgentResponse": ("stop", ""),
        "stop": ("stop", ""),
        "sessionEnd": ("end", ""),
    }
    context_chars = 10_000
    reminds_before = False

    def adjust(self) -> None:
        """Cursor runs hooks in its own folder, so a window with no project has no workspace."""
        fields = self.fields
        self.project = _native(next(iter(fields.get("workspace_roots") or ()), ""))
        self.cwd = _native(fields.get("cwd") or "") or self.project
        self.session = (fields.get("conversation_id") or "") if self.project else ""
        if self.name == "afterAgentResponse":  # it only stands in for a transcript
            self.answer, self.session = fields.get("text") or "", "" if self.path else self.session

    def failure(self) -> str:
        fields = self.fields
        if self.name == "postToolUseFailure":
            is_error = fields.get("failure_type") != "permission_denied" and not fields.get("is_interrupt")
            return (fields.get("error_message") or "") if is_error else ""
        try:
            result = quick_json.loads(fields["tool_output"])
            parts = (result.get(key) for key in ("output", "stdout", "stderr"))
            return "\n".join(filter(None, parts)) if self.tool == "Shell" and result["exitCode"] else ""
        except (ValueError, LookupError, AttributeError, TypeError):
            return ""

    def output(self, context: str, notice: str, denial: str) -> dict:
        """It has no line for the user but that of a denial, and may take an answer with no verdict for one."""
        if denial:
            return {"permission": "deny", "agent_message": denial, "user_message": denial}
        verdict = {"before": {"permission": "allow"}, "prompt": {"continue": True}}.get(self.event, {})
        return verdict | ({"additional_context": context} if context else {})  # type: ignore[operator]


def _native(path: str) -> str:
    """On Windows a folder may come as /c:/work."""
    return path[1:] if path[:1] == "/" and path[2:3] == ":" else path


CALL = CursorCall
