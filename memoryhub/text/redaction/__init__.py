"""Masks secrets in text. docs/redaction.md says what counts as one."""

from collections.abc import Iterable, Iterator

from .json_text import Literal, confine_to_values, escaped_literals, is_json
from .patterns import UserPatterns, check_pattern, masks_ordinary_text
from .scanner import find_secrets, may_hold_secret
from .spans import Edit, apply_edits, merge_edits
from .values import is_distinctive, is_unmistakable

__all__ = ["DEFAULT_MASK", "Redactor", "check_pattern", "masks_ordinary_text"]

DEFAULT_MASK = "[REDACTED]"

_ESCAPE_DEPTH = 4
_PASSES = 4
_REPEATED_SECRETS = 32


class Redactor:
    """A `str -> str` filter. A second pass changes nothing, and JSON stays JSON."""

    def __init__(self, mask: str = DEFAULT_MASK, patterns: Iterable[str] = (), enabled: bool = True) -> None:
        self.mask = mask or DEFAULT_MASK
        self.enabled = enabled
        self._patterns = UserPatterns(patterns)

    def __call__(self, text: str, seen: set[str] | None = None) -> str:
        """`seen` gains the masked values that are worth looking for in other texts."""
        if not self.enabled:
            return text
        # A mask can change how the text beside it reads, so go on until nothing is left.
        for _ in range(_PASSES):
            edits = self._edits(text, _ESCAPE_DEPTH, set() if seen is None else seen)
            if not edits:
                break
            text = apply_edits(text, edits)
        return text

    def _edits(self, text: str, depth: int, seen: set[str]) -> list[Edit]:
        if not self._patterns and not may_hold_secret(text):
            return []
        literals = escaped_literals(text) if depth else []
        found = [Edit(start, end, self.mask) for start, end in find_secrets(text, skip=[s.span for s in literals])]
        values = (text[start:end] for start, end, _mask in found)
        seen.update(value for value in values if self.mask not in value and is_unmistakable(value))
        found += [edit for literal in literals for edit in self._edits_within(literal, depth, seen)]
        found += self._repeats(text, found)
        found += [Edit(start, end, self.mask) for start, end in self._patterns.find(text)]
        edits = merge_edits(text, found, self.mask)
        if edits and is_json(text):
            return confine_to_values(text, edits, self.mask)
        return edits

    def _edits_within(self, literal: Literal, depth: int, seen: set[str]) -> Iterator[Edit]:
        return literal.lift(self._edits(literal.decoded(), depth - 1, seen))

    def _repeats(self, text: str, found: list[Edit]) -> list[Edit]:
        """A value that was given away as a secret once is one wherever else the text has it."""
        values = dict.fromkeys(text[edit.start : edit.end] for edit in found if 8 <= edit.end - edit.start <= 200)
        distinctive = [value for value in values if is_distinctive(value) and self.mask not in value]
        known = {edit.start for edit in found}
        repeats = []
        for value in distinctive[:_REPEATED_SECRETS]:
            start = text.find(value)
            while start >= 0:
                if start not in known:
                    repeats.append(Edit(start, start + len(value), self.mask))
                start = text.find(value, start + len(value))
        return repeats
