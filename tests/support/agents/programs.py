"""The agents' real programs, each in a scratch home with an environment built from nothing, on a scripted model.

`scripts/install-agents FOLDER` fetches them, and AGENT_PROGRAMS names that folder.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import deque
from pathlib import Path

from tests.support.agents.protocols import AgentModel
from tests.support.dsh import Dsh
from tests.support.model import Reply

PROJECT = Path(__file__).resolve().parents[3]


class Program:
    name = ""
    pattern = ""  # its path under node_modules
    shell = ("bash", "command")  # the tool that runs a command, and the argument that holds it
    writer = ("write", "filePath", "content")  # likewise
    subagent = ("task", {})  # the tool that starts one, and its arguments besides the prompt
    mcp_tool = "memoryhub_{}"
    history = ""  # in its home

    def __init__(self, root, cwd):
        self.home, self.cwd, self.model = root / f"{self.name} 家", cwd, AgentModel()
        self.script, self.requests = deque(), []
        self.model.default = self._reply
        (self.home / "tmp").mkdir(parents=True)
        tools = {str(Path(shutil.which(name)).parent) for name in ("git", "node", "sh")}
        self.env = {"HOME": str(self.home), "TMPDIR": str(self.home / "tmp"), "PATH": os.pathsep.join(sorted(tools))}
        self.env |= {"LANG": "C.UTF-8", "PWD": str(cwd), "SHELL": shutil.which("bash")}
        # Whatever it would fetch goes to the scripted model, which refuses.
        self.env |= {"HTTP_PROXY": self.model.url, "HTTPS_PROXY": self.model.url, "NO_PROXY": "127.0.0.1"}
        self.prepare()

    @classmethod
    def path(cls):
        return min(Path(os.environ["AGENT_PROGRAMS"], "node_modules").absolute().glob(cls.pattern))

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")

    def memoryhub(self, *arguments):
        command = [sys.executable, PROJECT / "manage.py", *arguments]
        return subprocess.run(command, env=self.env, check=True, capture_output=True, encoding="utf-8").stdout

    def runs(self, command):
        return Reply(calls=[(self.shell[0], {self.shell[1]: command, "description": "Run it"})])

    def writes(self, name):
        return Reply(calls=[(self.writer[0], {self.writer[1]: str(self.cwd / name), self.writer[2]: "x"})])

    def delegates(self, task):
        return [Reply(calls=[(self.subagent[0], {"prompt": task, **self.subagent[1]})])]

    def uses(self, tool, **arguments):
        return Reply(calls=[(self.mcp_tool.format(tool), arguments)])

    def close(self):
        self.model.close()
        shutil.rmtree(self.home, ignore_errors=True)  # some unpack 200 MB there

    def ask(self, prompt, *replies, resume=False):
        """One turn in a process of its own. Gives the body of each request that the turn made, as text."""
        self.prompt, self.script, self.requests = prompt, deque(replies), []
        command = [self.path(), *self.arguments(prompt, resume)]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8", "timeout": 240}
        done = subprocess.run(command, env=self.env, cwd=self.cwd, **options)
        self.output = done.stdout + done.stderr
        assert (done.returncode, len(self.script)) == (0, 0), self.output
        return self.requests

    def _reply(self, request):
        if not request.body.get("tools"):  # a title, or some such
            return "Aside"
        self.requests.append(text := json.dumps(request.body, ensure_ascii=False))
        reply = self.script.popleft() if self.script and self.prompt in text else "Done."  # else it is a subagent's
        return reply(text) if callable(reply) else reply


class ClaudeCode(Program):
    name, pattern, shell = "claude-code", "@anthropic-ai/claude-code-linux-*/claude", ("Bash", "command")
    writer, mcp_tool, history = ("Write", "file_path", "content"), "mcp__memoryhub__{}", ".claude/projects"
    subagent = ("Agent", {"subagent_type": "general-purpose", "description": "Count"})

    def prepare(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "unused"}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def arguments(self, prompt, resume):
        allowed = ["--permission-mode", "default", "--allowedTools", "Bash,Write,Agent,mcp__memoryhub"]
        return ["-p", prompt, *["--continue"] * resume, *allowed]


class Codex(Program):
    name, pattern, shell = "codex", "@openai/codex-linux-*/vendor/*/bin/codex", ("exec_command", "cmd")
    history = ".codex/sessions"

    def writes(self, name):
        return self.runs(f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\nEOF")

    def delegates(self, task):
        def wait(request):
            return Reply(
                calls=[("multi_agent_v1.wait_agent", {"targets": re.findall(r"agent_id\W+([\da-f-]{36})", request)})]
            )

        return [Reply(calls=[("multi_agent_v1.spawn_agent", {"message": task})]), wait]

    def uses(self, tool, **arguments):
        return Reply(calls=[(f"mcp__memoryhub.{tool}", arguments)])

    def prepare(self):
        self.write(
            ".codex/config.toml",
            f"""model = "scripted"
model_provider = "scripted"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 30000
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.model.url}/v1"
""",
        )

    def arguments(self, prompt, resume):
        # A person trusts the hooks in Codex's terminal interface. This flag is its way to do so for automation.
        return ["exec", "--dangerously-bypass-hook-trust", *["resume", "--last"] * resume, prompt]


class Gemini(Program):
    name, pattern, shell = "gemini", "@google/gemini-cli/bundle/gemini.js", ("run_shell_command", "command")
    writer, mcp_tool, history = ("write_file", "file_path", "content"), "mcp_memoryhub_{}", ".gemini/tmp"
    subagent = ("invoke_agent", {"agent_name": "generalist"})

    def prepare(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "unused"}
        self.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "general": {"enableAutoUpdate": False}}
        self.write(".gemini/settings.json", settings | {"privacy": {"usageStatisticsEnabled": False}})

    def arguments(self, prompt, resume):
        return ["--model", "gemini-2.5-flash", "--yolo", *["--resume", "latest"] * resume, "-p", prompt]


class OpenCode(Program):
    name, pattern = "opencode", "opencode-linux-*/bin/opencode"
    subagent, history = ("task", {"subagent_type": "general", "description": "Count"}), ".local/share/opencode"

    def prepare(self):
        self.env |= {f"OPENCODE_DISABLE_{what}": "1" for what in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{self.model.url}/v1"}}
        settings = {"model": "scripted/one", "provider": {"scripted": provider | {"models": {"one": {}}}}}
        self.write(".config/opencode/opencode.json", settings)
        # Before it loads any plugin it fetches its own plugin library, which ours does not use, unless it seems there.
        (self.home / ".config/opencode/node_modules").mkdir()
        self.write(
            ".config/opencode/package-lock.json", {"packages": {"": {"dependencies": {"@opencode-ai/plugin": ""}}}}
        )

    def arguments(self, prompt, resume):
        return ["run", *["--continue"] * resume, *prompt.split()]


class Copilot(Program):
    name, pattern = "copilot", "@github/copilot-linux-*/copilot"
    writer, mcp_tool, history = ("create", "path", "file_text"), "memoryhub-{}", ".copilot/session-state"
    subagent = ("task", {"agent_type": "general-purpose", "name": "count", "description": "Count"})

    def prepare(self):
        self.env |= {"COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1", "COPILOT_MODEL": "scripted"}
        self.env |= {"COPILOT_OFFLINE": "true"}

    def arguments(self, prompt, resume):
        return ["--allow-all-tools", "--no-auto-update", *["--continue"] * resume, "-p", prompt]


class DshProgram(Dsh):
    """dsh comes with the Python packages, and has tests of its own."""

    name = "dsh"

    def __init__(self, root, cwd):
        super().__init__(root / self.name)
        self.cwd, self.close = cwd, self.model.close

    def ask(self, prompt, *replies):
        self.model.say(*replies)
        with self.running() as harness:
            harness.run(prompt, session_id="only")
        return [request.text for request in self.model.requests]


PROGRAMS = (ClaudeCode, Codex, Gemini, OpenCode, Copilot)
