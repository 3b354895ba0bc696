"""The commands that a tool call runs and the files that it writes, whichever host made it."""

from memoryhub.text.calls.shell import POSIX, POWERSHELL, Command, joined, parse

# Tools' names, in lower case and without underscores.
SHELL_TOOLS = {
    "bash", "shell", "sh", "powershell", "pwsh", "execcommand", "shellcommand", "localshell", "runshellcommand",
    "runterminalcmd", "runterminalcommand", "runinterminal", "executecommand", "terminal",
}  # fmt: skip
WRITE_TOOLS = {
    "write", "edit", "multiedit", "notebookedit", "create", "delete", "replace", "patch", "applypatch", "writefile",
    "editfile", "createfile", "deletefile", "writetofile", "searchreplace", "strreplace", "strreplaceeditor",
    "strreplacebasededittool", "replacestringinfile", "inserteditintofile",
}  # fmt: skip
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file")
_FOLDER_KEYS = ("workdir", "cwd", "dir_path", "directory", "working_directory")
_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
# Programs that change all the files that they name, only the last, or only the first.
CHANGES_ALL = {
    "rm", "rmdir", "mv", "touch", "tee", "mkdir", "truncate", "del", "erase", "rd", "move", "remove-item", "move-item",
}  # fmt: skip
_CHANGES_LAST = {"cp", "ln", "rsync", "copy", "xcopy", "copy-item"}
_CHANGES_FIRST = {"set-content", "add-content", "clear-content", "out-file", "new-item", "rename-item", "tee-object"}
# Options whose value is no file that gets changed, or is where a copy goes. Some are of one program only.
_NAMES_NO_FILE = {
    "-value", "-encoding", "-itemtype", "-erroraction", "-exclude", "--exclude", "--exclude-from", "--include",
    "--files-from", "touch -r", "touch -d", "touch -t", "truncate -s", "mkdir -m", "sed -e", "sed -f", "perl -e",
}  # fmt: skip
_NAMES_TARGET = {"-destination", "--target-directory", "cp -t", "ln -t"}


def is_windows(path: str) -> bool:
    return path[1:2] == ":" or path.startswith("\\\\")


def tool_name(tool: str) -> str:
    return tool.lower().replace("_", "")


def effects(tool: str, arguments: object, cwd: str = "") -> tuple[list[Command], list[str]]:
    """`arguments` is an object, its JSON, or the bare command or patch. Paths are absolute or start from `cwd`."""
    name = tool_name(tool)
    if name not in SHELL_TOOLS and name not in WRITE_TOOLS:
        return [], []
    fields = _fields(arguments)
    if name in WRITE_TOOLS:
        if name in ("patch", "applypatch"):
            return [], [path for text in fields.values() if isinstance(text, str) for path in _patched(text)]
        return [], [] if fields.get("command") == "view" else _texts(fields, _PATH_KEYS)
    line = command_line(fields)
    # On Windows, some hosts' "bash" is PowerShell.
    dialects = [POSIX, POWERSHELL] if is_windows(cwd) else [POSIX]
    if name in ("powershell", "pwsh") or (is_windows(cwd) and name != "bash"):
        dialects = [POWERSHELL, POSIX]
    commands = next(filter(None, (parse(line, dialect) for dialect in dialects)), [])
    paths = []
    for command in commands:
        changed = _patched(line) if command.program == "apply_patch" else _changed(command)
        paths += [joined(command.folder, path) for path in command.outputs + changed if path.lower() != "nul"]
    folder = next(iter(_texts(fields, _FOLDER_KEYS)), "")
    return commands, [joined(folder, path) for path in paths if "$" not in path]


def command_line(arguments: object) -> str:
    fields = _fields(arguments)
    line = fields.get("command") or fields.get("cmd")
    if isinstance(line, list):
        return " ".join("'" + str(word).replace("'", "'\"'\"'") + "'" for word in line)
    return line if isinstance(line, str) else ""


def _fields(arguments: object) -> dict[str, object]:
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        import json

        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return {"command": arguments}
    return arguments if isinstance(arguments, dict) else {"command": arguments}


def _texts(fields: dict[str, object], keys: tuple[str, ...]) -> list[str]:
    return [value for key in keys if isinstance(value := fields.get(key), str) and value]


def _patched(patch: str) -> list[str]:
    return [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_PATCH_HEADS)]


def _changed(command: Command) -> list[str]:
    program, words = command.program, command.words
    if program == "git" and words[1:2] in (["rm"], ["mv"]) and "--cached" not in words:
        program, words = words[1], words[1:]
    files, targets = [], []
    for at, word in enumerate(words[1:]):
        option = {words[at].lower(), f"{program} {words[at]}"}
        if word and word[0] != "-" and not option & _NAMES_NO_FILE:
            files.append(word)
            targets += [word] if option & _NAMES_TARGET else []
    if program in ("sed", "perl") and any(map(_edits_in_place, words)):
        return files if {"-e", "-f"} & set(words) else files[1:]
    if program in _CHANGES_LAST:
        return targets or files[1:][-1:]
    return files if program in CHANGES_ALL else files[:1] if program in _CHANGES_FIRST else []


def _edits_in_place(word: str) -> bool:
    return word[:1] == "-" and word[1:].lstrip("07Enprsz").startswith(("i", "-in-place"))
