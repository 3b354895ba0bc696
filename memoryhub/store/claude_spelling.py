"""A skill's copy in `.claude/skills`: Claude Code reads `when_to_use`, where dsh and our originals have `whenToUse`."""

from contextlib import suppress
from dataclasses import replace

from memoryhub.errors import Invalid
from memoryhub.store.copies import Original
from memoryhub.text import front_matter

_FILE = "SKILL.md"


def text_for_claude_code(text: str) -> str:
    with suppress(Invalid):
        plain = text.removeprefix("\ufeff").replace("\r\n", "\n")
        keys, body = front_matter.split(plain)
        nested = keys["metadata"] if isinstance(keys.get("metadata"), dict) else {}
        if (when := keys.get("whenToUse") or nested.get("whenToUse")) and "when_to_use" not in keys:
            return front_matter.update(plain, keys | {"when_to_use": when}, body)
    return text


def for_claude_code(original: Original) -> Original:
    return replace(
        original, files={**original.files, _FILE: text_for_claude_code(original.files[_FILE].decode()).encode()}
    )
