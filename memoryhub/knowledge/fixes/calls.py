"""Any host's tool call as a command or an edit, and whether one command is another try at the same thing. Pure."""

import json
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from memoryhub.knowledge.fixes import errors
from memoryhub.text.calls.effects import SHELL_TOOLS, command_line, effects, tool_name
from memoryhub.text.calls.shell import Command, program_name

Words = tuple[str, ...]

_CHANGE_KEYS = (("old_string", "new_string"), ("old_str", "new_str"), ("oldString", "newString"))
_SETS_UP = re.compile(r"|cd|pushd|popd|set-location|export|set|unset|source|activate|chcp")
_LOOKS = re.compile(
    r"(?:ls|ll|dir|cat|bat|head|tail|less|e?grep|rg|findstr|find|fd|tree|wc|sort|uniq|cut|awk|jq|tr|tee|diff|stat"
    r"|file|pwd|which|where|whoami|type|echo|printf|printenv|date|sleep|true|test|\[|ps|pgrep|lsof|netstat|ss|du|df|nl"
    r"|for|done|fi|(?:get|select|test|write|format|out|where|measure)-\w+|start-sleep|sed(?!.* -i)|command -v"
    r"|(?:(?:ba|z)?sh|pwsh|powershell|cmd) (?:\S+ ){0,3}?(?i:-l?c|-command|/c)"  # the parser also gives what they run
    r"|git (?:status|log|diff|show|blame|grep|ls-\w+|rev-\w+|check-ignore|remote -v|stash list|worktree list"
    r"|branch(?: -[arv]+| --show-current)?$)|docker (?:compose )?(?:ps|logs|images|inspect)"
    r"|kubectl (?:get|describe|logs)|(?:python -m |uv )?(?:p?npm|yarn|pip|brew|go) (?:ls|list|show|view|info|why"
    r"|freeze|version))(?: |$)|.* (?:--help|--version|--dry-run)(?: |$)|(?!pytest)\S+ -[hvV]$"
)
_VERSIONED = re.compile(r"(pip|python)[\d.]+|py")
_SELECTS = re.compile(r"-k$|--(?:test\S*pattern|grep|filter|deselect|ignore(?:=|$)|collect-only)", re.IGNORECASE)
_RUNNERS = {"python", "node", "npx", "bunx", "uvx", "bash", "sh", "zsh", "pwsh", "powershell", "yarn", "pnpm", "bun"}
_RUNS = {"run", "exec", "dlx", "x"}
_MOST_PAIRS = 400  # of two calls' commands. Past that, only the very same command is another try
_COSMETIC = re.compile(r"-[vq]+$|--(?:verbose|quiet|silent|tb|(?:no-)?color|reporter|debug)\b")


@dataclass(frozen=True)
class Call:
    seq: int
    name: str
    arguments: str
    cwd: str = ""
    ok: bool | None = None
    output: str | None = None  # None: no result came

    @cached_property
    def _effects(self) -> tuple[list[Command], list[str]]:
        return effects(self.name, self.arguments, self.cwd)

    @cached_property
    def command(self) -> str:
        line = command_line(self.arguments).strip() if tool_name(self.name) in SHELL_TOOLS else ""
        with suppress(ValueError):
            if line.startswith("'"):  # given as words, such as ["bash", "-lc", "make"]
                words = shlex.split(line)
                return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
        return line

    @property
    def files(self) -> list[str]:
        """Those that it edits, other than by a command worth quoting."""
        commands, paths = self._effects
        return paths if all(each.program == "apply_patch" for each in commands) else []

    @property
    def change(self) -> tuple[str, str]:
        """What an edit replaced and with what, where its host says."""
        for keys in _CHANGE_KEYS:
            with suppress(ValueError, LookupError, TypeError):
                old, new = (str(json.loads(self.arguments)[key]) for key in keys)
                return old, new
        return "", ""

    @cached_property
    def work(self) -> list[Words]:
        """Its simple commands, but for those that only look at something or prepare the shell."""
        return [] if self.files else [_words(each) for each in self._effects[0] if _works(each)]

    @property
    def acts(self) -> bool:
        """Whether it may have changed anything, the shell included."""
        commands, paths = self._effects
        prepares = commands and all(_SETS_UP.fullmatch(each.program) for each in commands)
        return bool(self.work or prepares or set(paths) - {"/dev/null", "nul"})

    @cached_property
    def error(self) -> errors.Error | None:
        return errors.find(self.output or "")

    @cached_property
    def failed(self) -> bool:
        output = self.output or ""
        if self.ok is False or (code := errors.exit_code(output)):
            return True
        # After a pipe or a semicolon, the status is the last command's.
        is_hidden = self.work and ((self.ok is None and code is None) or not _works(self._effects[0][-1]))
        return bool(is_hidden and ((self.error and self.error.is_evident) or errors.counts_failures(output)))

    @property
    def substance(self) -> set[str]:
        """Its words, without those that only change what is printed."""
        words = {word for each in self._effects[0] for word in (*each.prefix, *(each.words if _matters(each) else ()))}
        return {word for word in words if not _COSMETIC.match(word)}

    def retries(self, earlier: "Call") -> bool:
        """Whether this does all that the earlier one was to do, perhaps with other flags or through a wrapper."""
        said = earlier.error.line.lower() if earlier.error else ""
        changed = set(earlier.work) - set(self.work)
        if len(changed) * len(self.work) > _MOST_PAIRS:
            return False
        return all(any(_does(ran, wanted, said) for ran in self.work) for wanted in changed)

    def drops_the_cause(self, earlier: "Call") -> bool:
        """Whether the earlier one's error names a program or a flag that this does without."""
        named = set(re.findall(r"[\w-]+", earlier.error.line if earlier.error else ""))
        return bool(named & (earlier._programs_and_flags - self._programs_and_flags))

    @property
    def _programs_and_flags(self) -> set[str]:
        return {word for each in self._effects[0] for at, word in enumerate(each.words) if not at or word[:1] == "-"}


def file_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def _program(word: str) -> str:
    name = program_name(word)
    return (found[1] or "python") if (found := _VERSIONED.fullmatch(name)) else name


def _words(command: Command) -> Words:
    return (_program(command.program), *command.words[1:])


def _matters(command: Command) -> bool:
    return not _LOOKS.match(" ".join(_words(command))) and command.words != ["cd", "."]


def _works(command: Command) -> bool:
    return not _SETS_UP.fullmatch(command.program) and _matters(command)


def _does(ran: Words, wanted: Words, error: str) -> bool:
    if any(_SELECTS.match(word) and word not in wanted for word in ran):
        return False  # fewer tests passing proves nothing
    names_the_program = rf"\b(?:{re.escape(wanted[0])}|use {re.escape(ran[0])})\b"
    if ran[1:] and ran[1:] == wanted[1:] and re.search(names_the_program, error):
        return True
    subjects = [file_name(word) for word in wanted if not word.startswith("-")]
    matched = 0
    for at, (before, word) in enumerate(zip(("", *ran), ran, strict=False)):
        if matched < len(subjects) and subjects[matched] == (file_name(word) if matched else _program(word)):
            if not matched and not _runs_the_rest(ran[:at]):
                return False
            matched += 1
        elif matched and not word.startswith("-") and not before.startswith("--"):
            return False
    return bool(subjects) and matched == len(subjects)


def _runs_the_rest(words: Words) -> bool:
    """As `uv run` and `python -m` do, but not `rm` or `pip uninstall`."""
    is_runner = bool(words) and words[0] in _RUNNERS and all(word.startswith("-") for word in words[1:])
    return not words or is_runner or not _RUNS.isdisjoint(words)
