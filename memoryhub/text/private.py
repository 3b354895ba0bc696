"""Dropping what a person marked with <private> and </private>."""

import json
import re

from memoryhub.text.redaction.json_text import edit_strings, is_json

_MENTIONS = re.compile("<(?i:private)"), re.compile(r"\\(?i:u003cprivate)")  # apart, each has a start to look for
_TAG = re.compile(r"(?i)<(/?)private\s*>")


def without_private(text: str) -> str:
    """A tag that is never closed takes the rest of the text, or of its string in JSON."""
    if not any(mention.search(text) for mention in _MENTIONS):
        return text
    return edit_strings(text, _in_string) if is_json(text) else _outside_tags(text)


def _in_string(literal: str) -> str:
    value = json.loads(literal)
    return literal if (kept := without_private(value)) == value else json.dumps(kept, ensure_ascii=False)


def _outside_tags(text: str) -> str:
    kept, depth, position = [], 0, 0
    for tag in _TAG.finditer(text):
        if tag[1]:
            depth, position = max(depth - 1, 0), tag.end() if depth else position
        elif not (text.endswith("`", 0, tag.start()) and text.startswith("`", tag.end())):  # only spoken of
            kept += [] if depth else [text[position : tag.start()]]
            depth += 1
    return "".join(kept if depth else [*kept, text[position:]])
