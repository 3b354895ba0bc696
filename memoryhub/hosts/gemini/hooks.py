from memoryhub.hosts.client.call import Call

ACTIONS = "run_shell_command|write_file|replace"
SUBAGENT = "invoke_agent"
NO_ANSWER = "[no response text]"


class GeminiCall(Call):
    # No SessionStart: its text is put in front of the first prompt, and a resumed session then drops that prompt.
    hooks = {
        "BeforeAgent": ("prompt", ""),
        "BeforeTool": ("before", f"^({ACTIONS}|{SUBAGENT})$"),
        "AfterTool": ("after", f"^({ACTIONS})$"),
        "AfterAgent": ("stop", ""),
        "SessionEnd": ("end", ""),
    }
    reminds_before = reports_turns = tells_of_compaction = False

    def adjust(self) -> None:
        self.prompt = self.prompt.rpartition("</hook_context>")[2].strip()  # less what other hooks added
        self.answer = (self.fields.get("prompt_response") or "").removesuffix(NO_ANSWER)
        if self.event == "before" and self.tool == SUBAGENT:
            self.event = "subagent"

    def failure(self) -> str:
        result = (self.fields.get("tool_response") or {}).get("llmContent")
        output, ok = (
            shell_result(result) if self.tool == "run_shell_command" and isinstance(result, str) else ("", True)
        )
        return "" if ok else output

    def output(self, context: str, notice: str, denial: str) -> dict:
        if denial:
            return {"decision": "deny", "reason": denial}
        if self.event == "subagent" and context:  # there is no other way into a subagent
            task = self.arguments | {"prompt": f"{self.arguments['prompt']}\n\n<hook_context>{context}</hook_context>"}
            return {"hookSpecificOutput": {"hookEventName": self.name, "tool_input": task}}
        return super().output(context, notice, "")


def shell_result(text: str) -> tuple[str, bool]:
    """A command's output less Gemini CLI's frame, and whether it worked."""
    text = text.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>")
    lines, ok = text.strip().removeprefix("Output: ").split("\n"), True
    while lines and lines[-1].startswith(("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")):
        name, _, value = lines.pop().partition(": ")
        ok = ok and not (name == "Exit Code" and value not in ("0", "(none)"))
    return "\n".join(lines), ok


CALL = GeminiCall
