"""The Markdown in which SpecStory saves other hosts' chats. It is no host itself: there is nothing to connect."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from memoryhub import limits
from memoryhub.errors import Invalid, TooLarge
from memoryhub.hosts.client import checkout
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.rows import Row
from memoryhub.hosts.specstory import markdown, tools
from memoryhub.hosts.transcript import TranscriptReader, digest, without_elements
from memoryhub.journal.events import Conversation, Kind, Outcome
from memoryhub.phrases import phrase

FOLDER = Path(".specstory", "history")
_MARK = re.compile(rb"^\W{0,3}" + markdown.HEADER.encode(), re.MULTILINE | re.IGNORECASE)
_SESSION = re.compile(r"<!-- (?:([^<>\n]{1,40}) )?Session ([\w.:-]{1,200})", re.IGNORECASE)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ _T](\d\d)[:-](\d\d)(?:[:-](\d\d)(?!\d))?(Z|[+-]\d\d:?\d\d(?!\d))?")
_HOST_NAMES = {"vscode": "copilot", "vs code": "copilot"}
_BUTTONS = re.compile(r'@agent (?:Try Again|Continue: ".*"|重试|继续[:：] ?".*")')  # Copilot's, which no one typed
_TELLING_CHARS = 200  # two chats whose replies are this long and the same have one origin


class SpecStoryReader(TranscriptReader):
    host = "specstory"

    def __init__(self, session: Conversation) -> None:
        super().__init__(session)
        self.session.host = session.host
        saved = HOSTS[session.host].reader if session.host in HOSTS else None
        self.typed = saved.typed_text if saved and issubclass(saved, TranscriptReader) else str.strip
        self.so_far, self.replied = "", 0

    @staticmethod
    def recognises(row: Row) -> bool:
        return False

    @staticmethod
    def typed_text(prompt: str) -> str:
        return prompt

    @staticmethod
    def is_store(path: Path) -> bool:
        if path.suffix.lower() != ".md":
            return False
        with suppress(OSError), path.open("rb") as file:
            return path.parent.parts[-2:] == FOLDER.parts or bool(_MARK.search(file.read(2000)))
        return path.parent.parts[-2:] == FOLDER.parts

    @staticmethod
    def sessions_in(path: Path) -> Iterator[tuple[Conversation, Iterable[Row]]]:
        head, *said = markdown.messages(text := _text_of(path))
        said = [message for message in said if not message.is_sidechain]
        if not said:
            return
        named, name_time = _SESSION.search(head.text), _TIME.match(path.name)
        # A name's time is in UTC, also where it does not say so. A heading's is then the user's own.
        start = _time_in(head.text, zoned=True) or _time_in(path.name) or _time_in(head.text)
        start = start or datetime.fromtimestamp(path.stat().st_mtime, UTC)
        # A chat is saved again under a new name when it gets a title.
        id = named[2] if named else digest(name_time[0].rstrip("Z") if name_time else path.stem, said[0].text)
        session = Conversation(id, _project_of(path), _host_of((named and named[1]) or ""), is_rewritten=True)
        may_be_unlabelled = "Markdown v" not in head.text and "Tool use: **" not in text and "<tool-use " not in text
        yield session, _rows(said, start, may_be_unlabelled)

    def read_row(self, row: Row) -> None:
        """A row is a prompt with all the replies to it."""
        prompt, blocks = self.typed(row.text("prompt")), row.values["blocks"]
        replies = [block for _time, block in blocks if isinstance(block, str) and not block.startswith("<think>")]
        self.time = time = row.values["time"]
        self.replied += sum(map(len, replies))
        # A fork has the same turns and may have other times. A short exchange may just have happened twice.
        told_at = "" if self.replied >= _TELLING_CHARS else row.text("label") or time.isoformat()
        self.so_far = digest(self.so_far, prompt, *replies)
        if prompt and not _BUTTONS.fullmatch(prompt):
            self.start_turn()
            self.add(Kind.USER, text=prompt, meta={"mark": f"{self.host}:{digest(self.so_far, told_at)}"})
        for time, block in blocks:
            self.time = time
            self._read_block(block)

    def finish(self) -> None:
        """A saved chat is not going on, whatever it ends in."""
        self.end_turn(Outcome.INTERRUPTED if self.at.outcome is Outcome.OPEN else self.at.outcome)

    def _read_block(self, block: str | tools.Call) -> None:
        if not self.at.reply:
            self.at.reply, self.at.step = 1, self.at.step + 1
        if isinstance(block, tools.Call):
            call_id = f"call-{self.at.turn}-{self.at.place}"
            self.add(Kind.TOOL_CALL, name=block.name, call_id=call_id, text=block.arguments)
            self.add(Kind.TOOL_RESULT, call_id=call_id, text=block.result, ok=block.ok)
            self.at.reply, self.at.outcome = 0, Outcome.OPEN
        elif text := without_elements(block, ["think"]):
            self.add(Kind.ASSISTANT, text=text)
            self.at.outcome = Outcome.COMPLETED
        else:
            self.add(Kind.ASSISTANT, meta={"reasoning": len(block)})


def _rows(said: list[markdown.Message], time: datetime, may_be_unlabelled: bool) -> list[Row]:
    rows: list[Row] = []
    for message in said:
        time = max(time, _time_in(message.label) or time)  # some are stale, and older than the chat
        if message.speaker == "User":
            rows.append(Row({"prompt": message.text, "label": message.label, "time": time, "blocks": []}, "message"))
        elif rows:
            calls = ((block, tools.call_in(block, may_be_unlabelled=may_be_unlabelled)) for block in message.blocks())
            rows[-1].values["blocks"] += [(time, call or block) for block, call in calls]
    return rows


def _text_of(path: Path) -> str:
    if path.stat().st_size > limits.IMPORT_LINE_BYTES:
        megabytes = limits.IMPORT_LINE_BYTES // limits.MEGABYTE
        raise TooLarge(phrase("%(name)s is larger than %(limit)s MB. Split it.", name=path.name, limit=megabytes))
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(phrase("%(name)s is not UTF-8 text. Save it as UTF-8.", name=path.name)) from None


def _project_of(path: Path) -> str:
    """Out of its place, the checkout that it lies in, if any."""
    folder = path.parent.resolve()
    above = next((each.parent for each in (folder, *folder.parents) if each.name == FOLDER.parts[0]), None)
    return str(above) if above else checkout.top(str(folder))


def _host_of(name: str) -> str:
    names = {**{host.title.lower().removesuffix(" cli"): host.name for host in HOSTS.values()}, **_HOST_NAMES}
    return next((host for start, host in names.items() if name.lower().startswith(start)), SpecStoryReader.host)


def _time_in(text: str, *, zoned: bool = False) -> datetime | None:
    if not (found := _TIME.search(text)) or (zoned and not found[5]):
        return None
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(f"{found[1]}T{found[2]}:{found[3]}:{found[4] or '00'}{found[5] or 'Z'}")
        return time.astimezone(UTC) if 1970 < time.year < 2999 else None
    return None
