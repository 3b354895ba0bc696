"""Cutting a SpecStory file into messages, and a message into blocks. Pure.

Nothing in it is escaped, and agents often read these very files. So a speaker's line or a `---` counts only outside
fences, tool calls and thoughts; and as those are sometimes cut short, only outside one that is seen to end.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_SPEAKER = re.compile(r"_\*\*(User|Assistant|Agent)( - sidechain)?(?: \((.{0,300})\))?\*\*_\s*")
_FENCE = re.compile(r"(`{3,})([^`]*)")
_ELEMENTS = {"<tool-use ": "</tool-use>", "<think>": "</think>"}
_MESSAGE_ID = re.compile(r"<!-- message-id: \S+ -->\s*")


@dataclass
class Message:
    speaker: str  # "User", "Agent", or blank for the text above the first
    label: str = ""  # the model and the time, as far as they are given
    is_sidechain: bool = False
    lines: list[str] = field(default_factory=list)
    breaks: set[int] = field(default_factory=set)  # the lines before which a block starts

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip().removesuffix("---").strip()

    def blocks(self) -> Iterator[str]:
        """What stands between `---` lines; each tool call and thought is one by itself."""
        starts = sorted({0, *self.breaks})
        for start, end in zip(starts, [*starts[1:], len(self.lines)], strict=True):
            if (block := "\n".join(self.lines[start:end]).strip()) not in ("", "---"):
                yield block


def messages(text: str) -> list[Message]:
    lines = text.split("\n")
    fences, elements = _fence_ends(lines), _element_ends(lines)
    found, at = [Message("")], 0
    while at < len(lines):
        line, message = lines[at], found[-1]
        if speaker := _SPEAKER.fullmatch(line):
            found.append(Message("User" if speaker[1] == "User" else "Agent", speaker[3] or "", bool(speaker[2])))
            at += 1
            continue
        end = elements.get(at) or fences.get(at) or at + 1
        if at in elements or line.rstrip() == "---":
            message.breaks |= {len(message.lines), len(message.lines) + end - at}
        if not _MESSAGE_ID.fullmatch(line):
            message.lines += lines[at:end]
        at = end
    return found


def _fence_ends(lines: list[str]) -> dict[int, int]:
    """For each line that may open a fence, the line after its end."""
    ends: dict[int, int] = {}
    later: list[tuple[int, int]] = []  # the next fence line of each length or more, nearest last
    for at in reversed(range(len(lines))):
        if not (fence := _FENCE.fullmatch(lines[at].rstrip())):
            continue
        while later and later[-1][1] < len(fence[1]):
            later.pop()
        if later and (fence[2] or not _ends_a_message(lines, at)) and _closes(lines, later[-1][0]):
            ends[at] = later[-1][0] + 1
        later.append((at, len(fence[1])))
    return ends


def _closes(lines: list[str], at: int) -> bool:
    following = "".join(lines[at + 1 : at + 2]).strip()
    return not lines[at].strip().strip("`") and (not following or following.startswith("</"))


def _ends_a_message(lines: list[str], at: int) -> bool:
    following = next((line.strip() for line in lines[at + 1 : at + 4] if line.strip()), "")
    return following == "---" or following.startswith("</") or bool(_SPEAKER.fullmatch(following))


def _element_ends(lines: list[str]) -> dict[int, int]:
    ends: dict[int, int] = {}
    for opening, closing in _ELEMENTS.items():
        unclosed: list[int] = []
        for at, line in enumerate(lines):
            if line.startswith(opening):
                unclosed.append(at)
            if unclosed and line.rstrip().endswith(closing):
                ends[unclosed.pop()] = at + 1
    return ends
