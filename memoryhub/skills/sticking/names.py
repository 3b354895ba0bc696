"""The files and scripts that a lesson names. Pure."""

import hashlib
import re
from dataclasses import dataclass
from functools import lru_cache

from memoryhub.skills.evidence.commands import commands_in, steps, unmarked_commands
from memoryhub.text.likeness import denies

_MOST = 20
_PATH = re.compile(r"(?<![\w./\\:*@~$<{%-])[\w.-]+(?:[/\\][\w.-]+)*[/\\]?(?![\w./\\*<{-])", re.ASCII)
_WIDE_PATH = re.compile(r"`([\w.-]+(?:[/\\][\w.-]+)*[/\\]?)`")
_CREATES = re.compile(
    r"\b(?:creat|generat|sav|writ|output|ignor|delet|remov)|创建|新建|生成|保存|写|输出|删除|忽略", re.I
)
_RUNNERS = {"npm": "package.json", "pnpm": "package.json", "yarn": "package.json", "bun": "package.json"}
_RUNNERS |= {"make": "Makefile", "just": "justfile"}


@dataclass(frozen=True)
class Name:
    text: str  # as people would write it
    path: str  # from the top of the checkout
    script: str = ""  # within that file
    is_needed: bool = False  # the lesson cannot be followed without it

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.path}\n{self.script}".encode()).hexdigest()[:16]


@lru_cache(maxsize=4096)
def names_in(lesson: str) -> tuple[Name, ...]:
    """Some are no files at all, as "Node.js" is not. Only the checkout can tell."""
    found = {}
    for step in (step for command in (*commands_in(lesson), *unmarked_commands(lesson)) for step in steps(command)):
        words = [word for word in step[1:] if word != "run" and not word.startswith("-") and "=" not in word]
        if step[0] in _RUNNERS and words:
            found[_RUNNERS[step[0]], words[0]] = Name(" ".join(step), _RUNNERS[step[0]], words[0])
    is_needed = not denies(lesson) and not _CREATES.search(_PATH.sub(lambda word: _unless_path(word[0]), lesson))
    for text in (*_WIDE_PATH.findall(lesson), *_PATH.findall(lesson)):
        text = text.rstrip(".")
        parts = [part for part in text.replace("\\", "/").split("/") if part not in ("", ".")]
        if parts and ".." not in parts and not _unless_path(text):
            is_file_below = len(parts) > 1 and "." in parts[-1]
            found.setdefault(("/".join(parts), ""), Name(text, "/".join(parts), is_needed=is_needed and is_file_below))
    return tuple(found.values())[:_MOST]


def _unless_path(word: str) -> str:
    return "" if re.search(r"[/\\]|\.[A-Za-z]|^[A-Z][a-z]+file$", word) else word
