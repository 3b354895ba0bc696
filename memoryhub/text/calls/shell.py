"""Parsing a command line into the simple commands that it runs. A dialect is named by its escape character."""

TYPE_CHECKING = False  # importing it from `typing` would double the hook's time
if TYPE_CHECKING:
    from collections.abc import Callable

POSIX, POWERSHELL, CMD = "\\", "`", "^"
MAX_DEPTH = 20

_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "."}
# Programs that run the rest of the line, each with its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g", "doas": "-u", "env": "-u", "cross-env": "", "time": "", "nohup": "", "nice": "-n", "exec": "",
    "timeout": "-s -k", "command": "", "xargs": "-I -n -P -L -d", "call": "", "wsl": "-d -u",
}  # fmt: skip
_SHELLS = {"sh": POSIX, "bash": POSIX, "zsh": POSIX, "dash": POSIX, "powershell": POWERSHELL, "pwsh": POWERSHELL}
_EVALUATORS = {"eval", "iex", "invoke-expression"}
_CHANGES_FOLDER = {"cd", "chdir", "pushd", "popd", "set-location", "sl", "push-location", "pop-location"}


class Command:
    def __init__(self, words: list[str], outputs: list[str], folder: str, then: str) -> None:
        start = _program_at(words)
        self.prefix = words[:start]  # variables, and wrappers such as sudo
        self.words = words[start:]
        self.program = program_name(self.words[0]) if self.words else ""
        self.outputs = outputs  # the files that it is redirected to
        self.folder = folder  # where earlier `cd`s of the line led: "" for nowhere, with a "$" if unknown
        self.then = then  # the operator after it


def parse(line: str, dialect: str = POSIX) -> list[Command]:
    """Those in substitutions and in `bash -c` too. None if a quote or bracket is left open."""
    try:
        return _Reader(line, dialect).read("", "", 0)
    except ValueError:
        return []


def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower().removeprefix("@")
    return name[:-4] if name.endswith((".exe", ".cmd", ".bat", ".ps1")) else name


def joined(folder: str, path: str) -> str:
    path = path.replace("\\", "/")
    return path if not folder or path.startswith(("/", "~", "$", "%")) or path[1:2] == ":" else f"{folder}/{path}"


def _program_at(words: list[str]) -> int:
    at, wrapper = 0, None
    while at < len(words):
        word = words[at]
        if word.startswith("$") and words[at + 1 : at + 2] == ["="]:
            at += 1
        elif program_name(word) in _WRAPPERS and words[at : at + 2] not in (["command", "-v"], ["command", "-V"]):
            wrapper = _WRAPPERS[program_name(word)].split()
        elif wrapper is not None and word and word[0] in "-0123456789":
            at += word in wrapper
        elif word not in _KEYWORDS and not ("=" in word and word.partition("=")[0].isidentifier()):
            break
        at += 1
    return at


def _script(command: Command, dialect: str) -> tuple[str, str]:
    """The line that a command hands to a shell, if it does, and that shell's dialect."""
    arguments = command.words[1:]
    if command.program in _EVALUATORS:
        return " ".join(arguments), dialect
    inner = CMD if command.program == "cmd" else _SHELLS.get(command.program)
    for at, word in enumerate(arguments if inner else ()):
        if inner == POSIX and word[:1] == "-" and word[1:].isalpha() and "c" in word:
            return "".join(arguments[at + 1 : at + 2]), POSIX
        if inner and inner != POSIX and word.lower() in ("-c", "-command", "/c", "//c", "/k"):
            return " ".join(arguments[at + 1 :]), inner
    return "", dialect


class _Reader:
    def __init__(self, text: str, dialect: str) -> None:
        self.text, self.dialect, self.at = text.replace("\r\n", "\n"), dialect, 0
        self.documents: list[str] = []  # the end marks of here-documents that start on the next line

    def take(self, *options: str) -> str:
        for option in options:
            if self.text.startswith(option, self.at):
                self.at += len(option)
                return option
        return ""

    def until(self, end: str) -> str:
        start, self.at = self.at, self.text.index(end, self.at) + len(end)
        return self.text[start : self.at - len(end)]

    def rest_of_line(self) -> str:
        start, end = self.at, self.text.find("\n", self.at)
        self.at = len(self.text) if end < 0 else end
        return self.text[start : self.at]

    def read(self, closer: str, folder: str, depth: int) -> list[Command]:
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        found: list[Command] = []
        words: list[str] = []
        outputs: list[str] = []
        braces = ("{", "}") if self.dialect == POWERSHELL else ("{ ", "{\n", "}")

        def word() -> str:
            return self.word(closer, lambda end: found.extend(self.read(end, folder, depth + 1)))

        while True:
            if self.take(" ", "\t", self.dialect + "\n"):
                continue
            if self.take("#"):
                self.rest_of_line()
            elif self.take("(("):
                self.until("))")
            elif self.take("(", "<(", ">("):
                is_array = self.text.endswith("=(", 0, self.at)
                inner = self.read(")", folder, depth + 1)
                found += [] if is_array else inner
            elif arrow := self.take("<<<", "<<-", "<<", "<&", "<", "&>>", "&>", ">>", ">&", ">|", ">"):
                while self.take(" ", "\t"):
                    pass
                target = word()
                if arrow in ("<<", "<<-"):
                    self.documents.append(target.lstrip("\\"))
                elif ">" in arrow and arrow != ">&":
                    outputs.append(target)
            elif (then := self.take("&&", "||", *";&|\n)", *braces, closer)) or self.at >= len(self.text):
                if (words or outputs) and (then != ")" or closer == ")"):  # else it is a pattern of `case`
                    found.append(command := Command(words, outputs, folder, then))
                    script, dialect = _script(command, self.dialect)
                    found += _Reader(script, dialect).read("", folder, depth + 1) if script else []
                    if command.program in _CHANGES_FOLDER:
                        places = [each for each in command.words[1:] if each[:1] != "-" and each.lower() != "/d"]
                        folder = joined(folder, places[0] if places else "$")
                words, outputs = [], []
                if then == closer:
                    return found
                if not then:
                    raise ValueError("a bracket is left open")
                if then.endswith("\n"):
                    self.skip_documents()
            else:
                text = word()
                if not (text in ("1", "2", "*") and self.text.startswith(">", self.at)):
                    words.append(text)

    def skip_documents(self) -> None:
        for mark in self.documents:
            while self.rest_of_line().lstrip("\t") != mark and self.take("\n"):
                pass
        self.documents = []

    def word(self, closer: str, substitute: "Callable[[str], None]") -> str:
        if opening := self.take("@'\n", '@"\n'):
            return self.until(f"\n{opening[1]}@")
        ends = " \t\n;&|<>()" + closer + ("{}" if self.dialect == POWERSHELL else "")
        parts, is_quoted = [], False
        while (char := self.text[self.at : self.at + 1]) and (is_quoted or char not in ends):
            self.at += 1
            following = self.text[self.at : self.at + 1]
            # Before a letter a backslash stays: agents on Windows write such paths in any shell.
            if char == self.dialect and following and following in " \n\"'`$\\;&|<>()#^":
                self.at += 1
                parts.append(following.strip("\n"))
            elif char == '"':
                is_quoted = not is_quoted
            elif char == "'" and not is_quoted and self.dialect != CMD:
                parts.append(self.until("'"))
            elif char == "$" and (opening := self.take("((", "{")):
                parts.append("$" + self.until("}" if opening == "{" else "))"))
            elif (char == "$" and self.take("(")) or (char == "`" and self.dialect == POSIX):
                substitute(")" if char == "$" else "`")
                parts.append("$()")
            else:
                parts.append(char)
        if is_quoted:
            raise ValueError("a quote is left open")
        return "".join(parts)
