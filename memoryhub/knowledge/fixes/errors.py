"""What a command's output says went wrong, in a form that is the same under other paths, line numbers and ids. Pure."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, islice

from memoryhub.journal.learning import GUARD_MARK
from memoryhub.text.cleaning import cut_middle, one_line

_OUTPUT_CHARS, _LINE_CHARS, _SHOWN_CHARS, _LINES, _CAUSES = 30_000, 400, 240, 30, 6
_NARROWEST = 40  # columns of a terminal

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|</?tool_use_error>")
_EXIT = re.compile(
    r"^\W{0,3}(?:error: )?(?:(?:process|command|shell) )?"
    r"(?:exit(?:ed)?(?: with)?(?: exit)?[ _]?(?:code|status)|return ?code|退出代?码)"
    r"[\"\s:：=]{0,4}(-?\d{1,10})\W{0,3}$",
    re.IGNORECASE | re.MULTILINE,
)
# An error by its form. The wider list of words below is trusted only where no line has such a form.
_ERROR = re.compile(
    r"(?:(?i:\berror|\bfatal|\bpanic)|\w(?:Error|Exception)|错误)(?: ?\[\w+\]| [A-Z]+\d+| \(\w+\))? ?[:：]"
    r"|^(?:ERROR|E:|\[ERROR\]|npm (?:ERR!|error)|error|assert|symbol:) |\bERR_[A-Z_]{4}"
    r"|\.\w{1,4}:\d+(?::\d+)?: (?!warning|note|in |\w+Error$)|(?i:command not found|no such file or directory"
    r"|permission denied|is not recognized as)|不是内部或外部命令|无法将.{1,80}项识别为"
)
_TROUBLE = re.compile(
    r"\b(?:errors?|fail(?:ed|ure)?|cannot|can't|could ?n[o']t|unable to|not (?:found|installed|allowed|permitted|set"
    r"|supported|running|a valid)|no (?:such|module|match\w*|rule|space)|unknown|unrecognized|invalid|missing|denied"
    r"|refused|rejected|timed out|already (?:exists|in use)|does not exist|(?:are|is) (?:ignored|required|locked)"
    r"|deprecated|segmentation fault|out of memory|unauthorized|forbidden)\b|错误|失败|无法|找不到|拒绝|不存在|未找到",
    re.IGNORECASE,
)
# Warnings, passed tests, stack frames, quoted source, an echoed prompt, and what only says that something failed.
_ASIDE = re.compile(
    r"^(?:at |File \"|raise |throw |except |hint:|note:|help:|[>+$|✓✔√]|\d+ *[|│]|(?:\(\S+\) )?PS \S+>"
    r"|Command: |Failed: )"
    r"|(?i:\bwarn(?:ing)?\b)|Warning:|\(pass\)|\bPASS(?:ED)?\b|console\.error|Error Context:|\(none\)"
    r"|(?i:exit(?:ed)?(?: with)?(?: exit)? (?:code|status)|exited (?:with )?\(?\d"
    r"|(?<!port )\b\d+ (?:errors?|fail(?:ed|ures?)?)\b"
    r"|complete log of this run|command (?:failed|finished with error)|build failed"
    r"|failed to (?:compile|push some refs)"
    r"|could not compile|aborting due to|unhandled errors?|found no collectors|tests? (?:suite )?failed"
    r"|sibling tool call|tool use was rejected|denied this tool)"
    r"|\*\*\* \[.*\] Error \d|^npm \S+ (?:code \d|errno|syscall|path|command|location|workspace|Lifecycle)"
)
_PREFIX = re.compile(  # of a task runner, a logger, pytest or a shell
    r"^(?:\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]?\s+|\[?\d\d:\d\d:\d\d\]?\s+|E {2,}|[@\w/-]+:[\w:-]+: (?=\S)"
    r"|@[\w/-]+ [\w:-]+: |(?:\(eval\)|(?:/usr)?(?:/bin/)?(?:ba|z|da)?sh|--):(?: line)? ?(?:\d+: )?|Output: |Stderr: )"
)
_COUNT = re.compile(r"(?<![\w.])(?<!port )[1-9]\d{0,5} (?:errors?|fail(?:ed|ing|ures?)?)\b|^FAIL\b", re.MULTILINE)
_HEADER = re.compile(r"^((?:\w+ )?error(?: [a-z]+){0,2}:)\s*\n\s*", re.IGNORECASE | re.MULTILINE)  # the cause follows
_FAILED_TEST = re.compile(r"^(?:(?:FAILED|ERROR) \S+\.py\S*(?: - |$)|(?:--- FAIL:|FAIL:?|\(fail\)|●) .*)")
_TRACEBACK = "Traceback (most recent call last)"
_SEGMENT = r"[^\s'\"`“”‘’()\[\]<>,;:/\\]+"
_PATH = re.compile(
    rf"(?<=['\"“‘])(?:[A-Za-z]:|~)?[/\\][^'\"”’]+(?=['\"”’])"
    rf"|(?<![^\s'\"`“‘(\[<=,:：])(?!@)(?:[A-Za-z]:(?=[/\\])|{_SEGMENT})?(?:[/\\]+{_SEGMENT})+[/\\]?"
    rf"|(?<![\w./\\-])[\w.-]+\.[a-z]{{1,5}}(?=:\d|\(\d+,|: line )"
)
_URL = re.compile(r"\b(?:https?|wss?|ssh)://([\w.-]+)\S*")
_POSITION = re.compile(r":\d|\(\d+,|:? line \d|['\"]?, line |::")
_WHERE = re.compile(r"(?:\b(?:from|at|in|by|open directory) ['\"]?|\()$")
_ABSENT = re.compile(
    r"(?i)no such|not (?:f[io]u?nd|exist|match|load)|no match|no required module|resolve|can't open|找不到|不存在"
)
_LIBRARY = re.compile(r"(?:(?:module|package|resolve|import) ['\"]?|fatal error: )[a-z]", re.IGNORECASE)
_ID = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]+\b|(?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{6,}\b"
    r"|\b(?:req|request|job|run|trace|session|task|tmp)[_-](?=[a-z]*\d)[a-z0-9]{4,}\b|"
    r"(?:(?<=id[ =:])|(?<=id: ))[\w-]*\d[\w-]*"
    r"|(?<![a-z0-9])(?=(?:[a-z]*\d+[a-z]){3})[a-z0-9]{8,}\b|\d{4}-\d\d-\d\dt[\d:._]+z?"
)
# The group keeps those that name something: an error's code, a library's version, the port of a service that is down.
_NUMBER = re.compile(
    r"((?:error|errno|code|status|http(?:/[\d.]+)?)\W{0,3}\d+|\.so(?:\.\d+)+|econnrefused \S{1,50}:\d{1,4}\b)"
    r"|(?<![a-z\d])\d+(?:[.,:]\d+)*(?:m?s\b)?"
)
_COMPARISON = re.compile(r"\bassert|\bexpect\(|\bexpected\b.*\b(?:got|was|to)\b", re.IGNORECASE)
_BARE = re.compile(r"(?:\w*error|fail(?:ed)?|exception|assert(?:ion)?|expect(?:ed)?|received|to[a-z]+|path|\W|\d)*+")


@dataclass(frozen=True)
class Error:
    line: str  # the one that names the cause, as it was printed
    causes: tuple[str, ...]  # digests of that line and of the next few like it, without their particulars
    is_evident: bool  # it would be an error even if the command had not been reported as failed

    @property
    def signature(self) -> str:
        return self.causes[0]

    def is_like(self, causes: list[str] | tuple[str, ...]) -> bool:
        """Many errors open alike, so what follows must agree too. Either may have been cut short."""
        ours, theirs = set(self.causes), set(causes)
        return self.signature == causes[0] and (ours <= theirs or theirs <= ours)


def exit_code(output: str) -> int | None:
    """As hosts write it into a result's text."""
    codes = _EXIT.findall(_plain(output))
    return int(codes[-1]) if codes else None


def counts_failures(output: str) -> bool:
    return bool(_COUNT.search(_plain(output)))


def find(output: str) -> Error | None:
    """None if the output does not say what failed: nothing could tell that error from another."""
    if (ours := output.find(GUARD_MARK)) >= 0:
        output = output[:ours].rpartition("\n")[0]
    text = _HEADER.sub(r"\1 ", _plain(output))
    text = text[max(text.rfind(_TRACEBACK), 0) :]
    lines = [_PREFIX.sub("", line.strip()[:_LINE_CHARS]).strip() for line in text.split("\n")]
    tests = [line for line in lines if _FAILED_TEST.match(line)]
    lines = [_FAILED_TEST.sub("", line) for line in lines if not _ASIDE.search(line)]
    for pattern in (_ERROR, _TROUBLE):
        found = list(islice((line for line in lines if pattern.search(line)), _LINES))
        if found and _COMPARISON.search(found[0]):  # all tests fail alike, so which one it was is part of the error
            found[:0] = tests[:_LINES]
        forms = {form: line for line in found if not _BARE.fullmatch(form := general_form(line))}
        if forms:
            causes = tuple(hashlib.sha256(form.encode(errors="replace")).hexdigest()[:16] for form in forms)
            return Error(one_line(next(iter(forms.values())), _SHOWN_CHARS), causes[:_CAUSES], pattern is _ERROR)
    return None


def general_form(line: str) -> str:
    """Names, error codes and the name of a missing file stay, since they tell one error from another."""
    names_a_file = bool(_ABSENT.search(line))
    line = _URL.sub(r"\1", line.replace("file://", ""))

    def path(found: re.Match[str]) -> str:
        is_place = _POSITION.match(line, found.end()) or _WHERE.search(line[: found.start()][-16:])
        if not names_a_file or is_place:
            return "path"
        is_library = any(each.end() == found.start() + 1 for each in _LIBRARY.finditer(line)) and ":" not in found[0]
        return found[0] if is_library else re.split(r"[/\\]", found[0].rstrip("/\\"))[-1]

    form = _ID.sub("0", _PATH.sub(path, line).lower())
    form = re.sub(r"(?<=path)(?::\d+|\(\d+,\d+\))+|\bline \d+", "", form)
    if not _COMPARISON.search(form):  # there, the values are the error
        form = _NUMBER.sub(lambda found: found[1] or "0", form)
    return one_line(form)


def _plain(output: str) -> str:
    if output.startswith("{"):
        with suppress(ValueError, RecursionError):  # some hosts report streams and exit code as an object
            fields = json.loads(output).items()
            output = "\n".join(value if isinstance(value, str) else f"{key}: {value}" for key, value in fields)
    lines = _COLOUR.sub("", cut_middle(output, _OUTPUT_CHARS)).splitlines()
    # Output that was read off a terminal is broken at its width, within words too.
    width = max(map(len, lines), default=0)
    full = [len(line) == width >= _NARROWEST and line[-1] not in "=_-]|│" for line in lines]
    is_wrapped = len({line[:10] for line in compress(lines, full)}) >= 3
    return "".join(line if is_wrapped and goes_on else f"{line}\n" for line, goes_on in zip(lines, full, strict=True))
