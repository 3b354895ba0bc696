"""What git leaves in a file when a merge needs a person."""

import re
from pathlib import Path

from memoryhub.errors import Conflict, Invalid
from memoryhub.phrases import phrase
from memoryhub.text.blocks import lines_outside_fences

_MARKER = re.compile(r"(?:<{7,}|={7,}|>{7,})(?: .*)?")
_TOPIC = re.compile(r"conflict|merg|rebas|冲突|合并", re.IGNORECASE)


def has_markers(text: str) -> bool:
    """Two kinds of marker make a conflict. In a code block of a text about merging, they are an example."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return False
    lines = text.split("\n")
    if any(_TOPIC.search(line) for line in lines if not _MARKER.fullmatch(line)):
        lines = [line for _index, line in lines_outside_fences(lines)]
    return len({line[0] for line in lines if _MARKER.fullmatch(line)}) > 1


def refuse_markers(text: str) -> None:
    """For a text that is about to be saved."""
    if has_markers(text):
        raise Invalid(phrase("The text holds merge-conflict markers. Take them out, or indent them."))


def require_merged(path: Path, text: str) -> str:
    """Returns `text`, which is that of the file at `path`."""
    if has_markers(text):
        message = phrase("%(path)s has an unresolved merge conflict, so it is left alone. Resolve it.", path=path)
        raise Conflict(message)
    return text
