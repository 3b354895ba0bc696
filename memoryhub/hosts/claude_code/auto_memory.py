"""The notes that Claude Code writes for itself, in `projects/PROJECT/memory/`: an index, and a file for each."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from memoryhub.errors import Refusal
from memoryhub.files import storage
from memoryhub.hosts import logs
from memoryhub.hosts.client import checkout
from memoryhub.hosts.folder_names import folder_named
from memoryhub.notes import Note, NoteKind
from memoryhub.text import front_matter

INDEX = "memory.md"
_KINDS: dict[str, NoteKind] = {"feedback": "rule", "user": "profile", "project": "fact", "reference": "fact"}
_LINK_LINE = re.compile(r"^[ \t]*[-*+][ \t]+\**\[[^\]\n]*\]\([^)\n:]*\.md\).*\n?", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(r"^```.*?(?:^```|\Z)|^##? +([^\n]+)\n?", re.MULTILINE | re.DOTALL)
_REASONS = re.compile(r"(?:^\W{0,4}|\*\*)(?:Why|How to apply|原因)\W{0,3}[:：]", re.MULTILINE | re.IGNORECASE)
_RULE_CHARS = 600


def holds_notes(path: Path) -> bool:
    """In its own place, or in a folder that a user has moved it to."""
    folder = path.absolute().parent
    if folder.name == "memory" and (folder.parent.name == ".claude" or folder.parent.parent.name == "projects"):
        return True
    with suppress(Refusal):
        return (folder / "MEMORY.md").is_file() and _type(_split(storage.read(path).text)[0]) in _KINDS
    return False


def project_of(path: Path) -> str:
    above = path.absolute().parent.parent
    if above.name == ".claude":
        return "" if above.parent == Path.home() else str(above.parent)
    if not re.match(r"-|[A-Za-z]--", above.name):
        return checkout.top(str(above))
    folders = (logs.first_folder(log) for log in sorted(above.glob("*.jsonl")))
    return next(filter(None, folders), "") or folder_named(above.name, lambda text: re.sub("[^A-Za-z0-9]", "-", text))


def read(path: Path, text: str) -> list[Note]:
    keys, body = _split(text)
    if path.name.lower() == INDEX:  # older versions kept everything in it
        sections = _sections(_LINK_LINE.sub("", body))
        return [Note.fitted("fact", title or path.stem, part, path.name) for title, part in sections if part]
    description = str(keys.get("description") or "").strip()
    heading = re.match(r"\s*#+ +(.+)\n?", body)
    body = body[heading.end() if heading else 0 :].strip() or description
    title = heading[1] if heading else re.sub(r"[-_]+", " ", str(keys.get("name") or path.stem))
    kind = _KINDS.get(_type(keys), "fact")
    if kind != "fact":
        # The statement comes first, then its reasons. One that is too long to stand as an item is kept whole.
        statement = _REASONS.split(body, maxsplit=1)[0].strip().removeprefix("**Rule:**")
        short = next(
            (each for each in (statement, description) if 0 < len(each) <= _RULE_CHARS and "```" not in each), ""
        )
        kind, body = (kind, " ".join(short.split())) if short else ("fact", body)
    return [Note.fitted(kind, title, body, path.name)] if body else []


def _split(text: str) -> tuple[dict[str, Any], str]:
    """A model writes the block, and often leaves a colon in a description unquoted."""
    try:
        return front_matter.split(text)
    except Refusal:
        if not (parts := re.match(r"\s*---+ *\n(.*?)^---+ *$(.*)", text, re.DOTALL | re.MULTILINE)):
            raise
        return dict(re.findall(r"^[ \t]*(\w+): +(.+)$", parts[1], re.MULTILINE)), parts[2]


def _type(keys: dict[str, Any]) -> str:
    nested = keys["metadata"] if isinstance(keys.get("metadata"), dict) else {}
    return str(keys.get("type") or nested.get("type")).strip().lower()


def _sections(text: str) -> list[tuple[str, str]]:
    headings = [match for match in _HEADING.finditer(text) if match[1]]
    starts = [("", 0), *((match[1].strip(), match.end()) for match in headings)]
    ends = [*(match.start() for match in headings), len(text)]
    parts = ((title, text[start:end].strip()) for (title, start), end in zip(starts, ends, strict=True))
    return [(title, part) for title, part in parts if re.search(r"^[ \t]*[^#\s]", part, re.MULTILINE)]
