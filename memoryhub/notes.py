"""What another program's memory file says, on its way from `import` to the plugin that proposes it."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from memoryhub.text.cleaning import cut_middle, one_line, storable

NoteKind = Literal["rule", "fact", "profile"]


@dataclass(frozen=True)
class Note:
    """Not yet redacted."""

    TITLE_CHARS: ClassVar[int] = 1000
    TEXT_CHARS: ClassVar[int] = 100_000  # far more than a plugin keeps, so that it redacts before the cut that counts
    AT_ONCE: ClassVar[int] = 40

    kind: NoteKind
    title: str
    text: str
    source: str  # the file's name

    @classmethod
    def fitted(cls, kind: NoteKind, title: str, text: str, source: str) -> Self:
        title, source = (one_line(storable(each), cls.TITLE_CHARS) for each in (title, source))
        return cls(kind, title, cut_middle(storable(text), cls.TEXT_CHARS), source)
