"""A tool call from the Markdown that SpecStory made of it. Pure."""

import html
import json
import re
from dataclasses import dataclass

from memoryhub.errors import Refusal
from memoryhub.hosts.rows import parse_row
from memoryhub.text.calls.effects import SHELL_TOOLS, tool_name

_TAG = re.compile(r'<tool-use [^>\n]{0,100}?data-tool-name="([^"\n]{1,200})"[^>\n]*>')
_LABEL = re.compile(r"(?:<details>\s*<summary>)?Tool use: \*\*([^*\n]{1,200})\*\*[ •]*")
_WRAPPING = re.compile(r"</?(?:details|summary)>|</tool-use>")
_FENCED = re.compile(r"^(`{3,})(\w*) *\n(.*?)(?:\n\1 *$|\Z)", re.MULTILINE | re.DOTALL)
_INLINE = re.compile(r"^`(.+?)` *$", re.MULTILINE | re.DOTALL)
_RAN = re.compile(r"Run command: (.+)")
_PATH = re.compile(r"(?:(?:Read|Edit|Create|Write|Delete)\w* file|File):\** `?([^`\n•]+)|\A\s*`([^`\s]+)`")
_UNLABELLED = {
    "Read file:": "read_file",
    "Listed ": "list_dir",
    "Searched codebase": "codebase_search",
    "Searched web": "web_search",
    "Searched for": "file_search",
    "Grep ": "grep",
    "Edit file:": "edit_file",
    "Deleted file": "delete_file",
}
_REFUSED = re.compile(r"Error calling tool '?([\w-]*)")
_SHELLS = ("bash", "sh", "shell", "zsh", "powershell", "cmd")
_EXIT = re.compile(r"^\W{0,4}(?:Exit code|(?:Process|Command) exited with code)\W{1,5}?(-?\d+)", re.MULTILINE | re.I)
_FAILED = re.compile(
    r"^(?:Traceback \(most recent|(?:fatal|error|Error|\w{1,40}Error)(?:\[\w+\])?: |npm (?:ERR!|error) |FAILED "
    r"|.{0,80}(?:command not found|is not recognized as|不是内部或外部命令))",
    re.MULTILINE,
)
_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|#39|#x27);")


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    result: str = ""  # often missing
    ok: bool | None = None


def call_in(block: str, *, may_be_unlabelled: bool) -> Call | None:
    if tag := _TAG.match(block):
        body = _LABEL.sub("", _WRAPPING.sub("", block[tag.end() :]), count=1)
        return _call(tag[1], body.strip(), is_escaped=True)
    if label := _LABEL.match(block):
        return _call(label[1], _WRAPPING.sub("", block[label.end() :]).strip())
    if refused := _REFUSED.match(block):
        return Call(refused[1] or "tool", "{}", block, False)
    return _unlabelled(block) if may_be_unlabelled else None


def _unlabelled(block: str) -> Call | None:
    if re.match("```(?:bash|diff) *\n", block) and block.endswith("```"):
        return _call("run_terminal_cmd" if block.startswith("```bash") else "edit_file", block)
    if block.startswith("Read file:") or (block.startswith("<details>") and block.endswith("</details>")):
        body = _WRAPPING.sub("", block).strip()
        return _call(next((name for start, name in _UNLABELLED.items() if body.startswith(start)), "tool"), body)
    return None


def _call(name: str, body: str, *, is_escaped: bool = False) -> Call:
    plain = _unescaped if is_escaped else str
    if body.startswith("Parameters:") and (call := _of_parameters(name, body)):
        return call
    if tool_name(name) in SHELL_TOOLS and (ran := _command(body)):
        command, output = map(plain, ran)
        return Call(name, _json(command=command), output, _worked(output))
    head, _, rest = body.partition("\n")
    path = _PATH.search(body[:1000])
    arguments = {"path": plain(path[1] or path[2]).strip()} if path else {}
    if diffs := [block[3] for block in _FENCED.finditer(body) if block[2] == "diff"]:
        return Call(name, _json(**arguments, diff=plain("\n".join(diffs))))
    if head.startswith(("Input", "**Input")):
        head, _, rest = body.partition("Result:")
    return Call(name, _json(**arguments or {"input": plain(head.strip())}), plain(_unfenced(rest)))


def _of_parameters(name: str, body: str) -> Call | None:
    """For a tool that it does not know, such as Copilot's, SpecStory shows the host's own record."""
    if not (fenced := _FENCED.search(body)):
        return None
    try:
        given = parse_row(fenced[3], "parameters")
        if not (command := given.child("commandLine").text("original")):
            return Call(name, json.dumps(given.values, ensure_ascii=False))
        output = _unescaped(given.child("terminalCommandOutput").text("text"))
        code = given.child("terminalCommandState").get("exitCode")
    except Refusal:
        return None
    return Call(name, _json(command=_unescaped(command)), output, _worked(output) if code is None else code == 0)


def _command(body: str) -> tuple[str, str] | None:
    """The command and its output."""
    fenced = _FENCED.search(body)
    if fenced and fenced[2] in _SHELLS:
        return fenced[3], _unfenced(body[fenced.end() :])
    above = body[: fenced.start()] if fenced else body
    if "`" in above[-4000:] and (inline := _INLINE.search(above[-4000:])):
        return inline[1], _unfenced(body[len(above) :])
    return (ran[1], _unfenced(body[ran.end() :])) if (ran := _RAN.match(body)) else None


def _unfenced(text: str) -> str:
    """Output may hold fences of its own, so the last one ends it."""
    text = text.strip().removeprefix("Result:").strip()
    if text.startswith("```") and text.endswith("```"):
        return text.partition("\n")[2].rstrip("`").strip()
    return text


def _worked(output: str) -> bool | None:
    """SpecStory seldom keeps the exit code, so this is a guess."""
    if code := _EXIT.search(output):
        return code[1] == "0"
    return not _FAILED.search(output) if output else None


def _unescaped(text: str) -> str:
    """Some parts are escaped and others are not. One that has such a character bare is not."""
    return text if re.search("[<>&]", _ESCAPE.sub("", text)) else _ESCAPE.sub(lambda m: html.unescape(m[0]), text)


def _json(**values: str) -> str:
    return json.dumps(values, ensure_ascii=False)
