"""The command or path that a rule's words forbid, or name as its occasion. Pure."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from memoryhub.errors import Refusal
from memoryhub.skills.evidence.commands import PROGRAMS, commands_in
from memoryhub.skills.guards import patterns
from memoryhub.skills.guards.patterns import Pattern
from memoryhub.text.analysis import fold

_READ_CHARS = 1000
_CODE = re.compile(r"`([^`\n]+)`")
_HELD = re.compile("\ue000(\\d+)\ue001")  # stands in for code, whose words and commas are not the sentence's
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[。！？；\n]")
_CLAUSE_END = re.compile(
    r"[,:]\s|[，：(（]| [-–—] |—|\b(?:but|so|because|and (?:always|use|run)|(?=just (?:use|run)))\b|而是|改用|因为",
    re.I,
)
_FORBIDS = re.compile(
    r"\b(?:never|don['’]?t|not|no|nobody|avoid|stop|instead of|rather than|mustn['’]t|shouldn['’]t|can['’]?t|cannot)\b|"
    r"不要|(?<![分特区區类類级級识識])[别別]|禁止|禁用|[严嚴]禁|不[能许許准得用可]|不使用|而不是|而非|勿|避免",
    re.IGNORECASE,
)
_FORBIDDEN = re.compile(
    r"\b(?:is|are) (?:strictly )?(?:forbidden|banned|not allowed|off[- ]limits|read[- ]only)\b|\balone$|"
    r"\b(?:must|should|may) (?:not|never) be\b|是?只[读讀]",
    re.IGNORECASE,
)
# What follows these is asked for, even after a "never".
_EXCEPTS = re.compile(
    r"\b(?:without|unless|until|before|after|except|forget|skip|miss|omit|outside|other than|only|when|if)\b|"
    r"忘|跳[过過]|漏|除[了非]|以外|之外",
    re.IGNORECASE,
)
_OCCASION = re.compile(r"\b(?:before|when(?:ever)?|after)\b(.*)|(.*?)(?:之?[前后後]|的?[时時])", re.IGNORECASE)
_WRITES = re.compile(
    r"\b(?:edit|touch|modif|chang|writ|delet|remov|overwrit|alter|updat|creat|add|put)|[改动動碰写寫删刪]|[编編][辑輯]",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(r"\b(?:it|them|there|(?:those|these) files)\b|[改动動碰删刪辑輯](?:它们?|里面.*)?$", re.I)
_SUBCOMMANDS = (
    "install|i|add|ci|uninstall|remove|update|upgrade|publish|test|build|run|push|pull|commit|stash|reset|rebase|"
    "merge|checkout|clean|restore|apply|destroy|delete|prune|system|compose|down|pr|get|deploy|migrate"
)
_COMMAND = re.compile(
    rf"(?<![\w./@-])(?P<program>{PROGRAMS.pattern})(?P<rest>(?: (?:{_SUBCOMMANDS}|--?[a-zA-Z][\w-]*)(?![\w-]))*)"
    r"(?![\w/-]|\.\w)",
    re.ASCII,
)
# Alone, these are words or the names of products.
_ORDINARY = re.compile(r"git|gh|make|just|go|black|bundle|swift|cat|node|java|python.*|py|php|ruby|aws|az|bash|mysql")
_OBJECT = re.compile(r" (?:the|any|our|my|your|these|those)\b")  # only some such calls are meant
_PATH = re.compile(
    r"(?<![\w./\\:*@~$-])(?:\.?[\w*.-]+[/\\][\w*./\\-]*|[\w*-]*(?:\.[a-z][\w*-]*)+|[A-Z][a-z]+file)", re.ASCII
)
_FOLDER = re.compile(r"([A-Za-z_.][\w.-]*) ?(?:folder|directory|dir\b|目[录錄]|文件[夹夾]|資料夾)", re.ASCII)
_NO_NAME = {"the", "this", "that", "a", "any", "new", "other", "root", "same", "home", "e.g", "i.e", "and/or"}
_PRODUCT = re.compile(r"(?:node|next|nuxt|vue|react|three|express|chart)\.js", re.IGNORECASE)
_IDIOMS = {
    r"\bforce[- ]?push|\bpush\w* (?:with )?--force|强推|强制推送": "git push --force",
    r"--no-verify": "git commit --no-verify",
}
_OCCASIONS = {
    r"\b(?:prs?|pull requests?)\b|[建开提]\s?pr": "gh pr create",
    r"\bcommit|提交": "git commit",
    r"\bpush|推送": "git push",
}


@dataclass(frozen=True)
class Suggestion:
    pattern: Pattern
    mode: str = "block"


def suggest(rule: str) -> Suggestion:
    """Only what it forbids is blocked: "Use pnpm, not npm" names both."""
    code: list[str] = []

    def hold(span: re.Match[str]) -> str:
        code.append(span[1].strip())
        return f"\ue000{len(code) - 1}\ue001"

    text = _CODE.sub(hold, re.sub("[\ue000\ue001]", "", rule[:_READ_CHARS]))
    clauses = [part.strip() for sentence in _SENTENCE_END.split(text) for part in _CLAUSE_END.split(sentence)]
    for mode, find in (("block", _forbidden), ("remind", _occasions)):
        for command, path in find([clause for clause in clauses if clause], code):
            with suppress(Refusal):
                if pattern := patterns.checked(command, path):
                    return Suggestion(pattern, mode)
    return Suggestion(Pattern())


def _forbidden(clauses: list[str], code: list[str]) -> Iterator[tuple[str, str]]:
    for at, clause in enumerate(clauses):
        if passive := _FORBIDDEN.search(clause):
            subject = clause[: passive.start()]
            yield _command_in(subject, code), ""
            yield "", _path_in(subject, code)
        elif marker := _FORBIDS.search(clause):
            scope, *exception = _EXCEPTS.split(clause[marker.end() :], maxsplit=1)
            if exception and re.search("以外|之外", clause):
                continue
            if _WRITES.search(scope):
                yield "", _path_in(scope, code)
                if _REFERS_BACK.search(scope.strip()):
                    yield "", _path_in(clause[: marker.start()], code) or _path_in(clauses[max(at - 1, 0)], code)
            if not exception:  # with one, the command is only its occasion
                yield _command_in(scope, code), ""


def _occasions(clauses: list[str], code: list[str]) -> Iterator[tuple[str, str]]:
    for clause in clauses:
        scope = ""
        if (marker := _FORBIDS.search(clause)) and (limit := _EXCEPTS.search(clause, marker.end())):
            scope = clause[marker.end() : limit.start()]
        if not scope.strip() and (occasion := _OCCASION.search(clause)):
            scope = _EXCEPTS.split(re.split(r"\b(?:run|always)\b", occasion[1] or occasion[2] or "")[0])[0]
        yield _command_in(scope, code) or _idiom(scope, _OCCASIONS), ""
        yield "", _path_in(scope, code) if _WRITES.search(scope) else ""


def _command_in(words: str, code: list[str]) -> str:
    for span in (code[int(number)] for number in _HELD.findall(words)):
        if PROGRAMS.fullmatch(span) or commands_in(f"`{span}`"):
            return re.sub(r" (?:<[^<>]*>|\.\.\.|…)", "", span)
    named = (
        each
        for each in _COMMAND.finditer(words)
        if each["rest"] or not _ORDINARY.fullmatch(each["program"])
        if not _OBJECT.match(words, each.end())
    )
    command = next((each[0] for each in named), "")
    return command if " -" in command else _idiom(_HELD.sub(lambda held: code[int(held[1])], words), _IDIOMS) or command


def _idiom(words: str, idioms: dict[str, str]) -> str:
    return next((command for idiom, command in idioms.items() if re.search(idiom, fold(words))), "")


def _path_in(words: str, code: list[str]) -> str:
    spans = [code[int(number)] for number in _HELD.findall(words)]
    is_folder = re.search(r"\b(?:folder|directory|under|in)\b|目[录錄]|文件[夹夾]", words)
    found = [
        span for span in spans if " " not in span and "(" not in span and (is_folder or re.search(r"[./\\]", span))
    ]
    for path in (*found, *_PATH.findall(words), *(f"{name}/" for name in _FOLDER.findall(words))):
        if (path := path.replace("\\", "/").rstrip(".")).rstrip("/").lower() not in _NO_NAME and not _PRODUCT.fullmatch(
            path
        ):
            return path + "**" if path.endswith("/") else path
    return ""
