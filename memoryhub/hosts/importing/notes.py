"""Memory files that another program kept. What they say is proposed, never taken as it stands."""

import re
from pathlib import Path

from memoryhub.errors import Invalid
from memoryhub.files import storage
from memoryhub.hosts.claude_code import auto_memory
from memoryhub.notes import Note
from memoryhub.phrases import phrase

_HIDDEN = re.compile(r"\A\s*---+\n.*?^---+$|<!--.*?(?:-->|\Z)|^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+")
# What a template leaves to be filled in: a label alone, or a hint in italics.
_UNFILLED = re.compile(r"(?:[^:：]{0,40}[:：]\**)?\s*(?:[_*][^_*]*[_*])?|[-=_*]{3,}")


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
    """A note for each item or paragraph."""
    facts: list[list[str]] = [[]]
    for line in _HIDDEN.sub("", text).split("\n"):
        if (item := _ITEM.match(line)) or not line.strip() or line.startswith("#"):
            facts.append([])
        if not line.startswith("#"):
            facts[-1] += line[item.end() if item else 0 :].split()
    lines = dict.fromkeys(" ".join(words) for words in facts)
    return [Note.fitted("profile", "", line, source) for line in lines if not _UNFILLED.fullmatch(line)]
