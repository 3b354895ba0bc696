"""What git leaves in a file when a merge needs a person."""

import re
from pathlib import Path

from memoryhub.errors import Conflict
from memoryhub.phrases import phrase

_LINE = re.compile(r"^(?:(?P<marker><{7,}|={7,}|>{7,})(?: .*)?|[ \t]*(?P<fence>`{3,}|~{3,})(?P<rest>[^`\n]*))$", re.M)
_TOPIC = re.compile(r"conflict|merg|rebas|冲突|合并", re.IGNORECASE)


def has_markers(text: str) -> bool:
    """Two kinds of marker make a conflict. In a code block of a text about merging, they are an example."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return False
    kinds, fence, has_examples = set(), "", bool(_TOPIC.search(_LINE.sub("", text)))
    for line in _LINE.finditer(text):
        if line["marker"]:
            if not (fence and has_examples):
                kinds.add(line["marker"][0])
        elif not fence:
            fence = line["fence"]
        elif line["fence"].startswith(fence) and not line["rest"].strip():
            fence = ""
    return len(kinds) > 1


def require_merged(path: Path, text: str) -> str:
    """Returns `text`, which is that of the file at `path`."""
    if has_markers(text):
        message = phrase("%(path)s has an unresolved merge conflict, so it is left alone. Resolve it.", path=path)
        raise Conflict(message)
    return text
