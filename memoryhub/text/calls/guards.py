"""Whether a guard's command or path pattern matches a tool call."""

from memoryhub.text.calls.effects import CHANGES_ALL, effects, is_windows
from memoryhub.text.calls.shell import Command, joined, parse, program_name

TYPE_CHECKING = False  # importing it from `typing` would double the hook's time
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

REHEARSALS = {"--dry-run", "--help", "--version"}
# Options whose value may stand between a program and its subcommand.
_TAKES_VALUE = {
    "-C", "-c", "-f", "-F", "-n", "-p", "-R", "-w", "--prefix", "--filter", "--cwd", "--dir", "--directory", "--file",
    "--workspace", "--project", "--git-dir", "--work-tree", "--namespace", "--context", "--profile", "--registry",
    "--loglevel", "--cache",
}  # fmt: skip
_SPELLINGS = {
    "npm": {"i": "install", "add": "install", "--global": "-g", "-h": "--help"},
    "pnpm": {"i": "install"},
    "git": {"--force": "-f", "--all": "-A"},
    "git commit": {"-n": "--no-verify"},
    "git push": {"-n": "--dry-run"},
    "git clean": {"-n": "--dry-run"},
    "rm": {"--force": "-f", "--recursive": "-r", "-R": "-r"},
}


def fired(
    guards: "list[dict[str, Any]]", tool: str, arguments: object, cwd: str, root: str = ""
) -> "list[dict[str, Any]]":
    """The guards that match a call, blocking ones first. Each gains `call`: the command or the file that matched.

    `root` is the top of the checkout that `cwd` is in.
    """
    commands, paths = effects(tool, arguments, cwd)
    files = [file for path in paths if (file := within(path, cwd, root or cwd))]
    found = []
    for guard in guards:
        wanted = parse(guard.get("command") or "")[:1]
        calls = [" ".join(ran.prefix + ran.words) for ran in commands if wanted and runs(wanted[0], ran)]
        calls += [file for file in files if covers(guard.get("path") or "", file, ignore_case=is_windows(cwd))]
        if calls:
            found.append({**guard, "call": calls[0]})
    return sorted(found, key=lambda guard: guard.get("mode") != "block")


def runs(wanted: Command, ran: Command) -> bool:
    """The same program and subcommand, the other words in order, and the options anywhere."""
    if wanted.program == "pip" and ran.program.startswith("py") and ran.words[1:3] == ["-m", "pip"]:
        ran = Command(ran.prefix + ran.words[2:], [], "", "")
    if wanted.words and wanted.program != ran.program:
        return False
    if not {program_name(word) for word in wanted.prefix} <= {program_name(word) for word in ran.prefix}:
        return False
    wanted_options, wanted_words, _ = _arguments(wanted)
    options, words, leading = _arguments(ran)
    if not wanted_options <= options or (options - wanted_options) & REHEARSALS:
        return False
    first = words if ran.program in CHANGES_ALL else words[: leading + 1]
    if wanted_words and not any(_fits(wanted_words[0], word) for word in first):
        return False
    remaining = iter(words)
    return all(any(_fits(pattern, word) for word in remaining) for pattern in wanted_words)


def _arguments(command: Command) -> tuple[set[str], list[str], int]:
    """Its options, its other words, and how many of those at the front may be options' values."""
    options: set[str] = set()
    words: list[str] = []
    leading, scope, spellings = 0, command.program, _SPELLINGS.get(command.program, {})
    is_cmdlet = command.program.endswith(("-item", "-content", "-process"))
    for at, word in enumerate(command.words[1:]):
        before = command.words[at]
        if command.program == "git" and before in ("-m", "-am", "--message") and word[:1] == "-":
            continue
        word = word.lower() if is_cmdlet else spellings.get(word, word)
        if word[:1] != "-":
            if scope == "git push":  # +HEAD:main forces a push to main
                options.update(["-f"] if word[:1] == "+" else [])
                word = word.removeprefix("+").rpartition(":")[2]
            if f"{command.program} {word}" in _SPELLINGS:
                scope = f"{command.program} {word}"
                spellings = spellings | _SPELLINGS[scope]
            leading += len(words) == leading and before in _TAKES_VALUE
            words.append(word.replace("\\", "/").removeprefix("./").removesuffix("/") or word)
        elif word[1:].isalpha() and len(word) <= 5 and not is_cmdlet:
            options.update(spellings.get(f"-{letter}", f"-{letter}") for letter in word[1:])
        else:
            options.update((word, word.partition("=")[0]))
    return options, words, leading


def within(path: str, cwd: str, root: str) -> str:
    """A path from the top of the checkout, or "" if it leads outside."""
    whole = joined(cwd.replace("\\", "/"), path)
    if is_windows(root) and whole[:1] == "/" and whole[2:3] == "/":  # as Git Bash spells a drive
        whole = f"{whole[1]}:{whole[2:]}"
    parts, top = _parts(whole), _parts(root)
    start, wanted = "/".join(parts[: len(top)]), "/".join(top)
    is_inside = start.lower() == wanted.lower() if is_windows(root) else start == wanted
    return "/".join(parts[len(top) :]) if is_inside else ""


def _parts(path: str) -> list[str]:
    parts: list[str] = []
    for part in path.replace("\\", "/").split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return parts


def covers(pattern: str, file: str, *, ignore_case: bool = False) -> bool:
    """As in .gitignore: a bare name counts at any depth, and a folder covers all that is in it."""
    if ignore_case:
        pattern, file = pattern.lower(), file.lower()
    anywhere = [] if "/" in pattern.replace("\\", "/").rstrip("/") else ["**"]
    return bool(pattern) and _wildcard([*anywhere, *_parts(pattern), "**"], file.split("/"), "**", _fits)


def _fits(pattern: str, word: str) -> bool:
    return _wildcard(pattern, word, "*", lambda wanted, char: wanted in ("?", char))


def _wildcard(pattern: "Sequence[str]", items: "Sequence[str]", star: str, same: "Callable[[str, str], bool]") -> bool:
    """Only the last star is ever widened, so no pattern takes exponential time."""
    at = index = 0
    last_star = None
    while index < len(items):
        if at < len(pattern) and pattern[at] == star:
            at += 1
            last_star = at, index
        elif at < len(pattern) and same(pattern[at], items[index]):
            at, index = at + 1, index + 1
        elif last_star:
            at, index = last_star = last_star[0], last_star[1] + 1
        else:
            return False
    return all(rest == star for rest in pattern[at:])
