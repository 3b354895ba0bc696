"""Memory files that another program kept. What they say is proposed, never taken as it stands."""

import re
from pathlib import Path

from memoryhub.errors import Invalid
from memoryhub.files import storage
from memoryhub.hosts.claude_code import auto_memory
from memoryhub.notes import Note
from memoryhub.phrases import phrase

_HIDDEN = re.compile(r"\A\s*---+ *\n.*?^---+ *$|<!--.*?(?:-->|\Z)|^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+")
# What a template leaves to be filled in: a label alone, or with a hint in italics or brackets.
_UNFILLED = re.compile(
    r"(?:[^:：]{0,40}[:：]\**)?\s*(?:[_*][^_*]*[_*]|[(（][^()（）]*[)）]|未知|unknown|n/a)?|[-=_*]{3,}", re.IGNORECASE
)


def holds_notes(path: Path) -> bool:
    return path.suffix.lower() == ".md" and (_is_profile(path) or auto_memory.holds_notes(path))


def project_of(path: Path) -> str:
    return str(path.absolute().parents[1]) if _is_profile(path) else auto_memory.project_of(path)


def read(path: Path) -> list[Note]:
    if not (file := storage.read(path)).exists:
        raise Invalid(phrase("Cannot read it: %(cause)s.", cause=phrase("there is no such file")))
    return _profile(file.text, path.name) if _is_profile(path) else auto_memory.read(path, file.text)


def _is_profile(path: Path) -> bool:
    return path.name.lower() == "user.md" and path.absolute().parent.name == ".workbuddy"


def _profile(text: str, source: str) -> list[Note]:
    """A note for each item or paragraph. An item keeps the words that lead into its list."""
    facts: list[list[str]] = [[]]
    lead_in: list[str] = []
    is_prose = False
    for line in _HIDDEN.sub("", text).split("\n"):
        if item := _ITEM.match(line):
            if is_prose and "".join(facts[-1]).endswith((":", "：")):
                lead_in = facts.pop()
            facts.append([*lead_in, *line[item.end() :].split()])
        elif not line.strip() or line.startswith("#"):
            facts.append([])
            lead_in = []
        else:
            facts[-1] += line.split()
        is_prose = not item
    lines = dict.fromkeys(" ".join(words) for words in facts)
    return [Note.fitted("profile", "", line, source) for line in lines if not _UNFILLED.fullmatch(line)]
