"""Cursor's transcripts, and the editor's chats once `editor.py` has put them in the same form."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memoryhub.hosts import editors
from memoryhub.hosts.cursor import editor
from memoryhub.hosts.folder_names import folder_named
from memoryhub.hosts.rows import Row
from memoryhub.hosts.transcript import TranscriptReader, without_elements
from memoryhub.journal.events import Conversation, Kind, Outcome

TRANSCRIPTS = "agent-transcripts"
HOST_ELEMENTS = (
    "additional_data",
    "agent_skills",
    "attached_files",
    "code_selection",
    "cursor_commands",
    "git_status",
    "hooks_context",
    "image_files",
    "manually_attached_skills",
    "open_and_recently_viewed_files",
    "rules",
    "system_notification",
    "system_reminder",
    "timestamp",
    "user_info",
)
ENDINGS = {"success": Outcome.COMPLETED, "error": Outcome.FAILED, "aborted": Outcome.INTERRUPTED}
HIDDEN_THOUGHT = "[REDACTED]"
_TIME = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d+), (\d{4}), (\d+):(\d\d)\s?([AP])M \(UTC([+-]\d+)?(?::(\d\d))?\)")
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"


class CursorReader(TranscriptReader):
    host = "cursor"

    @staticmethod
    def recognises(row: Row) -> bool:
        return row.get("role") in ("user", "assistant") and "message" in row.values and "type" not in row.values

    @staticmethod
    def typed_text(prompt: str) -> str:
        _above, opened, rest = prompt.partition("<user_query>")
        if opened and "</user_query>" in rest:
            return rest.rpartition("</user_query>")[0].strip()
        return without_elements(prompt, HOST_ELEMENTS) if prompt.lstrip().startswith("<") else prompt.strip()

    @staticmethod
    def session_at(path: Path) -> Conversation:
        """`projects/PROJECT/agent-transcripts/ID.jsonl`, or in a folder of that name."""
        path = path.absolute()
        session = Conversation(path.stem, "", saved_at=datetime.fromtimestamp(path.stat().st_mtime, UTC))
        if project := next((folder.parent for folder in path.parents if folder.name == TRANSCRIPTS), None):
            if path.parent.name == "subagents":
                session.is_subagent, session.parent = True, path.parents[1].name
            session.cwd = _folder_of(project, session.parent or session.id)
        return session

    @staticmethod
    def stores() -> list[Path]:
        return [editors.user_folder("Cursor") / "globalStorage" / editor.FILE_NAME]

    @staticmethod
    def is_store(path: Path) -> bool:
        """Each window has a file of this name too, which only lists its chats."""
        return path.name == editor.FILE_NAME and path.parent.parent.name != "workspaceStorage"

    @staticmethod
    def sessions_in(path: Path) -> Iterator[tuple[Conversation, Iterable[Row]]]:
        return editor.chats(path)

    def read_row(self, row: Row) -> None:
        self.time = row.time("timestamp") or self.time or self.session.saved_at
        if row.get("type") == "turn_ended":
            self.at.outcome = ENDINGS.get(row.text("status"), Outcome.COMPLETED)
        elif row.get("role") == "user":
            self._read_user(row)
        elif row.get("role") == "assistant":
            self._read_reply(row.child("message"))

    def _read_user(self, row: Row) -> None:
        raw = "\n".join(row.child("message").texts())
        if not (text := self.typed_text(raw)):
            self.add_injected(self.host, len(raw))
            return
        self.time = _time_in(raw) or self.time
        self.start_turn()
        self.add_prompt(text, key=row.text("bubble"), source="cursor-editor" if row.get("bubble") else "")
        self.add_injected(self.host, len(raw) - len(text))

    def _read_reply(self, message: Row) -> None:
        self.at.step = min(self.at.step + 1, self.at.place)
        for block in message.blocks():
            if block.get("type") == "thinking":
                self.add(Kind.ASSISTANT, meta={"reasoning": len(block.text("thinking"))})
            elif block.get("type") == "tool_use":
                call_id = block.text("id") or f"call-{self.at.turn}-{self.at.place}"
                self.add(Kind.TOOL_CALL, name=block.text("name"), call_id=call_id, text=block.json_text("input"))
                if "result" in block.values:
                    self.add(Kind.TOOL_RESULT, call_id=call_id, text=block.text("result"), ok=bool(block.get("ok")))
                self.at.outcome = Outcome.OPEN
            elif block.get("type") == "text" and (text := block.text("text").strip().removesuffix(HIDDEN_THOUGHT)):
                self.add(Kind.ASSISTANT, text=text.strip())
                self.at.outcome = Outcome.COMPLETED


def _folder_of(project: Path, chat: str) -> str:
    """The CLI notes it beside the chat. Failing that, the project's name is its path with hyphens."""
    for note in project.parent.parent.glob("chats/*"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            return str(json.loads((note / chat / "meta.json").read_bytes())["cwd"])
    opened = [folder for folder in editors.opened_folders() if _spelled(folder).lower() == project.name.lower()]
    return opened[0] if len(opened) == 1 else folder_named(project.name, _spelled)


def _spelled(folder: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", folder).strip("-")


def _time_in(prompt: str) -> datetime | None:
    """As in "Sunday, Jul 26, 2026, 1:06 PM (UTC+3)"."""
    if not (found := _TIME.search(prompt)):
        return None
    month, day, year, hour, minute, half, hours, minutes = found.groups("0")
    with suppress(ValueError, OverflowError):
        shown = datetime(int(year), _MONTHS.index(month) // 3 + 1, int(day), int(hour) % 12, int(minute), tzinfo=UTC)
        offset = timedelta(hours=abs(int(hours)), minutes=int(minutes)) * (-1 if hours.startswith("-") else 1)
        return shown + timedelta(hours=12 * (half == "P")) - offset
    return None
