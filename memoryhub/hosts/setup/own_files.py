"""A whole file of ours among the user's, such as a skill. Once they edit it, it is theirs and stays as it is."""

from pathlib import Path
from zlib import crc32

from memoryhub.hosts.record import Host, SettingsFile
from memoryhub.llm.agent import SKILL_FILE, SKILL_NAME


class OwnFile(SettingsFile):
    def __init__(self, path: Path, text: str, comment: str) -> None:
        """`comment` is how the file's language writes one, around `{}`."""
        super().__init__(path)
        self.comment = comment
        self.text = self._stamped(text.strip())

    def has_ours(self, text: str) -> bool:
        return text == self._stamped(text.rstrip().rpartition("\n")[0].strip())

    def with_ours(self, text: str) -> str:
        return self.text if not text.strip() or self.has_ours(text) else text

    def without_ours(self, text: str) -> str:
        return "" if self.has_ours(text) else text

    def _stamped(self, body: str) -> str:
        return f"{body}\n\n{self.comment.format(f'Written by memoryhub connect: {crc32(body.encode()):08x}')}\n"


def learning_skill(host: Host) -> OwnFile:
    """The skill "learn from my sessions". Every host reads a `skills` folder in its home."""
    return OwnFile(host.home / "skills" / SKILL_NAME / "SKILL.md", SKILL_FILE.read_text("utf-8"), "<!-- {} -->")


def settings_files(host: Host) -> list[SettingsFile]:
    return [*host.settings_files(host), learning_skill(host)]
