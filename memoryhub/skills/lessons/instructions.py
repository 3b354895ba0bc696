"""What a project tells its agents already. These files are read and never written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from memoryhub.config.redaction import redactor_for
from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.files.paths import inside
from memoryhub.skills.document import Document
from memoryhub.skills.library.shelves import gather
from memoryhub.skills.statements import states
from memoryhub.text import blocks
from memoryhub.text.analysis import RUN
from memoryhub.text.blocks import Block, Kind
from memoryhub.text.claims import tokens_in
from memoryhub.text.cleaning import storable
from memoryhub.text.likeness import compare, same
from memoryhub.text.sentences import split_sentences
from memoryhub.workspaces.models import Workspace

# In any letter case.
_PATTERNS = (
    "claude.md",
    "claude.local.md",
    ".claude/claude.md",
    ".claude/rules/**/*.md",
    "agents.md",
    "agents.override.md",
    "gemini.md",
    ".cursorrules",
    ".cursor/rules",
    ".cursor/rules/**/*.md",
    ".cursor/rules/**/*.mdc",
    ".github/copilot-instructions.md",
    ".github/instructions/**/*.md",
    ".*/skills/*/skill.md",
    "skills/*/skill.md",
)
_SUFFIXES = (".md", ".mdc", ".markdown")
_MOST_FILES = 200
_MOST_CHARS = 100_000  # of one file
# A heading or a lead-in that forbids all that its list names.
_FORBIDS = re.compile(
    r"[\W_]*(?:(?:you |things to |what )?(?:must |should )?"
    r"(?:do not|don['’]?ts?|never|not|avoid|forbidden|prohibited|banned|not allowed|anti-?patterns?)"
    r"(?: (?:to|do|any of|the following|these|things|patterns|actions|practices))*(?P<verb> (?:use|run|edit|commit))?"
    r"|(?:严格|绝对)?(?P<zh>禁止|严禁|不要|不得|避免|不允许)(?:事项|行为|操作|以下|做|的)*(?P<zh_verb>使用|运行|修改|提交)?)[\W_]*",
    re.IGNORECASE,
)
_CROSSES, _TICKS = "❌✗✘🚫⛔", "✅✓✔"


@dataclass(frozen=True)
class Instruction:
    file: str  # within the project
    text: str  # one statement, redacted


def read(workspace: Workspace) -> list[Instruction]:
    """Distilled skills and their copies are left out: their items are lessons."""
    redact, texts = redactor_for(workspace), dict[str, str]()
    for skill in gather([workspace], with_user=False)[0]:
        if not skill.owned and not skill.error:
            texts[skill.shelf.shown(skill.file.path)] = skill.document.body
    for path in islice(_paths(workspace.root), _MOST_FILES):
        with suppress(Refusal):
            target = inside(workspace.root, path)
            # Links come with any clone, and one to .env must not reach a model.
            if target.suffix.lower() in _SUFFIXES or target.name == path.name:
                texts[path.relative_to(workspace.root).as_posix()] = _body(storage.read(target).text)
    return [
        Instruction(file, statement)
        for file, text in texts.items()
        for statement in _statements(redact(storable(text[:_MOST_CHARS])))
    ]


def stating(instructions: list[Instruction], lesson: str) -> Instruction | None:
    return next((each for each in instructions if any(same(lesson, piece) for piece in _pieces(each.text))), None)


def against(instructions: list[Instruction], lesson: str) -> list[Instruction]:
    return [each for each in instructions if any(compare(lesson, piece).conflicts for piece in _pieces(each.text))]


def _paths(root: Path) -> Iterator[Path]:
    for pattern in _PATTERNS:
        caseless = "".join(f"[{letter}{letter.upper()}]" if letter.isalpha() else letter for letter in pattern)
        with suppress(OSError):
            yield from sorted(path for path in root.glob(caseless) if path.is_file())


def _body(text: str) -> str:
    try:
        document = Document.parse(text)
    except Refusal:  # Cursor's own front matter, such as `globs: *.ts`, is not YAML
        return text.split("\n---", 1)[-1]
    return "" if document.owned else document.body


@lru_cache(maxsize=256)
def _statements(text: str) -> list[str]:
    return list(_read(blocks.read(text)))


def _read(siblings: Sequence[Block], inherited: str = "") -> Iterator[str]:
    """An item under "Don't:" gets those words, without which it would say the opposite."""
    heading = lead_in = inherited
    for block in siblings:
        if block.kind is Kind.HEADING:
            heading = lead_in = _ban_in(block.text)
        elif block.kind is Kind.ITEM:
            heading, (first, *rest) = "", block.children or [block]  # a heading forbids only its first list
            if not (ban := _ban_in(first.text)) and first.kind is Kind.PARAGRAPH:
                yield from [_banned(first.text, lead_in)] if states(first) else []
            yield from _read(rest if first.kind is Kind.PARAGRAPH else block.children, ban)
        elif block.kind is Kind.PARAGRAPH and (ban := _ban_in(block.text)):
            lead_in = ban
        else:
            if block.kind is Kind.PARAGRAPH:
                lead_in = "" if block.text.rstrip("*_").endswith((":", "：")) else heading
            yield from (_banned(each.text, "") for each in blocks.walk([block]) if states(each))


def _ban_in(lead_in: str) -> str:
    if not (match := _FORBIDS.fullmatch(lead_in[:80])):
        return ""
    return f"不要{match['zh_verb'] or ''} " if match["zh"] else f"Never{match['verb'] or ''} "


def _banned(item: str, ban: str) -> str:
    if item.startswith(tuple(_CROSSES)):
        item, ban = item.lstrip(_CROSSES + " \ufe0f"), ban or ("不要 " if RUN.search(item) else "Never ")
    opening = next(iter(split_sentences(item[:200])), "") if ban else ""
    stands_alone = item.startswith(tuple(_TICKS)) or not {"NOT", "RATHER", "ALWAYS"}.isdisjoint(tokens_in(opening))
    return item if stands_alone else ban + item


@lru_cache(maxsize=8192)
def _pieces(statement: str) -> set[str]:
    return {statement, *split_sentences(statement)}
