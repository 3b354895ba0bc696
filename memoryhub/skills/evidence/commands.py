"""Finding the shell commands in a skill, and telling whether the agent ever ran them."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum

from memoryhub.text.blocks import FENCE, lines_outside_fences
from memoryhub.text.calls.guards import REHEARSALS
from memoryhub.text.calls.shell import parse

PROGRAMS = re.compile(
    r"git|gh|make|just|cmake|bazel|p?npm|p?npx|yarn|bunx?|deno|node|tsc|eslint|prettier|jest|vitest|playwright|"
    r"python[\d.]*|py|pip[x3]?|uvx?|poetry|pdm|conda|tox|nox|pytest|ruff|mypy|black|alembic|django-admin|pre-commit|"
    r"cargo|rustup|go|gofmt|golangci-lint|mvnw?|gradlew?|java|dotnet|swift|flutter|ruby|bundle|rake|rails|php|composer|"
    r"docker(?:-compose)?|podman|kubectl|helm|terraform|ansible[\w-]*|aws|gcloud|az|systemctl|nginx|psql|mysql|sqlite3|"
    r"redis-cli|curl|wget|ssh|scp|rsync|sudo|apt(?:-get)?|brew|winget|(?:ba|z)?sh|pwsh|powershell|rm|mv|cp|chmod|tar|"
    r"grep|sed|ls|cat|mkdir"
)
_RUNS_ALONE = re.compile(r"pytest|tox|nox|mypy|jest|vitest|tsc|make")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9_.:/-]*[a-z0-9]")
_CODE_WORDS = re.compile(
    r"import|from|export|return|raise|throw|def|class|func|fn|const|let|var|new|await|async|if|for|while|with|except|"
    r"select|use|using|package|public|private|static|void|int|type|interface|extends|not|is|as|unsigned"
)
_SHELL_FENCE = re.compile(r"(?:sh|bash|zsh|shell|console|terminal|powershell|pwsh|ps1|cmd|bat)\b", re.IGNORECASE)
_BARE_BLOCK = re.compile(rf"(?: *\$ | {{4,}}(?=(?:{PROGRAMS.pattern}) [^`]*[^.。`]$))([\w.].*)")  # without a fence
_CODE_SPAN = re.compile(r"`([^`\n]{2,500})`")
_RUN = r"(?i:\b(?:run|runs|running|rerun|execute)|运行|執行|执行|運行|跑)(?:一下|一遍|一次)?[:：]? *"
_RUN_VERB = re.compile(rf"{_RUN}$")
# Without backticks, a command ends where the sentence goes on.
_GOES_ON = (
    "a|after|afterwards|again|against|and|as|at|before|but|by|every|first|for|from|if|in|inside|instead|locally|not|"
    "on|once|only|or|so|the|then|to|twice|unless|until|when|whenever|with|without"
)
_IN_PROSE = re.compile(rf"{_RUN}((?:{PROGRAMS.pattern})(?: (?!(?:{_GOES_ON})\b(?!-))(?a:[\w./=:@-]*[\w/]))+)")
_PROGRAM_WORD = re.compile(r"[\w.~][\w./\\-]*")
_PLACE = re.compile(r"(?:\b(?:in|into|under|inside)|[在到]) ?$")  # so `./docs` is a folder
_SCRIPT = re.compile(r"\.[/\\]\S+\.(?:sh|ps1|bat|cmd)|\./(?:scripts?/|bin/)?[\w-]+")
_ANGLED = re.compile(r"<(\w[\w -]{0,39})>")  # a placeholder, which a shell would take for redirections
_PLACEHOLDER = re.compile(r"<[^<>]+>|\{[^{}]+\}|\$\w+|\.\.\.|…")
_SETUP = {"cd", "export", "set", "echo", "fi", "done"}

Words = tuple[str, ...]


class Status(StrEnum):
    WORKED = "worked"
    FAILED = "failed"
    UNSEEN = "unseen"


def commands_in(body: str) -> list[str]:
    """Commands in shell fences, indented blocks and inline code, in order and without repeats."""
    lines = re.sub(r"[ \t]\\\n[ \t]*", " ", body).splitlines()
    prose = {index for index, _ in lines_outside_fences(lines)}
    found: list[str] = []
    language = ""
    for index, line in enumerate(lines):
        if index in prose and (block := _BARE_BLOCK.fullmatch(line)):
            found.append(block[1].rstrip())
        elif index in prose:
            found += _inline_commands(line)
        elif fence := FENCE.match(line):
            language = fence["language"].strip()
        elif text := line.strip().removeprefix("$ "):
            is_output = language == "console" and not line.lstrip().startswith("$ ")
            in_shell = _SHELL_FENCE.match(language) and not is_output and not text.startswith("#")
            if in_shell or (language in ("", "text") and _looks_like_command(text)):
                found.append(re.sub(r"\s#\s.*", "", text).rstrip())
    return [command for command in dict.fromkeys(found) if steps(command)]


def unmarked_commands(sentence: str) -> list[str]:
    """Well-known programs that plain prose says to run, with their arguments."""
    return _IN_PROSE.findall(_CODE_SPAN.sub("`", sentence))


def steps(command: str) -> list[Words]:
    """The simple commands of a command line. One that is followed by || is left out: its failure is hidden."""
    commands = parse(_ANGLED.sub(r"{\1}", command))
    return [tuple(each.words) for each in commands if each.words and each.then != "||" and each.program not in _SETUP]


def judge(step: Words, runs: Iterable[tuple[str, bool, int]]) -> tuple[Status, int | None]:
    """How a step fared among runs of (command line, worked, turn), and the turn that shows it."""
    exact: dict[bool, int] = {}
    similar: dict[bool, int] = {}
    for line, worked, turn in runs:
        for ran in steps(line):
            if matches(step, ran):
                (exact if ran == step else similar).setdefault(worked, turn)
    outcomes = exact or similar
    if True in outcomes:
        return Status.WORKED, outcomes[True]
    return (Status.FAILED, outcomes[False]) if outcomes else (Status.UNSEEN, None)


def matches(step: Words, ran: Words) -> bool:
    """The same program, and the step's words in order among those that ran."""
    if step[0] != ran[0] or REHEARSALS.intersection(ran).difference(step):
        return False
    remaining = iter(ran[1:])
    return all(word in remaining for word in step[1:] if not _PLACEHOLDER.search(word))


def _inline_commands(line: str) -> Iterator[str]:
    for span in _CODE_SPAN.finditer(line):
        text = span[1].strip().removeprefix("$ ")
        before = line[max(span.start() - 20, 0) : span.start()]
        if " " not in text and _PLACE.search(before):
            continue
        announced = _RUN_VERB.search(before)
        if _looks_like_command(text) or (announced and _PROGRAM_WORD.fullmatch(text.partition(" ")[0])):
            yield text


def _looks_like_command(text: str) -> bool:
    program, *rest = next(iter(steps(text)), ("",))
    if not rest:  # alone, most programs are only being named
        return bool(_SCRIPT.fullmatch(program) or _RUNS_ALONE.fullmatch(program))
    if PROGRAMS.fullmatch(program):
        return rest[0] != "="
    if not _PROGRAM_WORD.fullmatch(program) or _CODE_WORDS.fullmatch(program):
        return False
    has_flag = any(re.match(r"--?[a-zA-Z]", word) for word in rest)
    return has_flag or "/" in program or bool(_SUBCOMMAND.fullmatch(program) and _SUBCOMMAND.fullmatch(rest[0]))
