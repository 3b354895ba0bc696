"""Small repairs and cuts that keep text storable and bounded."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """NULs and lone surrogates, which databases and UTF-8 refuse, become U+FFFD."""
    return text.replace("\0", "\ufffd") if text.isascii() else _UNSTORABLE.sub("\ufffd", text)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def cut_middle(text: str, limit: int) -> str:
    """At most `limit` characters: the start and the end, with a mark that says how much is gone."""
    if len(text) <= limit:
        return text
    room = max(limit - len(_cut_mark(len(text))), 0)
    head = room * 2 // 3
    return (text[:head] + _cut_mark(len(text) - room) + text[len(text) - (room - head) :])[:limit]


def estimate_tokens(text: str) -> int:
    """Roughly one token per CJK character and per four others."""
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    return wide + (max(len(text) - wide, 0) + 3) // 4


def _cut_mark(count: int) -> str:
    return f"\n[… {count} characters cut …]\n"
