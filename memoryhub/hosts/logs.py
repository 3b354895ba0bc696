"""Reads the hosts' log files: JSON lines, plain or in zstd frames, and the stores that some keep in their place."""

import io
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO

import zstandard
from django.utils.translation import gettext

from memoryhub import limits
from memoryhub.errors import Invalid, Refusal, TooLarge
from memoryhub.hosts import formats
from memoryhub.hosts.reader import Reader
from memoryhub.hosts.rows import Row, parse_row
from memoryhub.journal.events import Conversation
from memoryhub.phrases import phrase

ROWS_TO_RECOGNISE = 200
DAMAGED_LINES = 10_000


class NotALog(Invalid):
    """The file is sound, but it is no host's conversation."""


@dataclass
class Log:
    conversation: Conversation
    skipped_lines: list[str] = field(default_factory=list)  # why each was left out
    folders: set[str] = field(default_factory=set)  # that the agent worked in


def read_log(path: Path) -> Log:
    with _reading():
        damage: list[str] = []
        with closing(_rows(path, damage)) as rows:
            reader = formats.recognise(islice(rows, ROWS_TO_RECOGNISE))
        if reader is None and damage:
            raise Invalid(phrase("%(cause)s A log has one object on each line.", cause=damage[0]))
        if reader is None:
            raise NotALog(phrase("It holds no conversation in a known format (%(hosts)s).", hosts=formats.TITLES))
        log = Log(reader.session_at(path))
        _read(log, reader, _rows(path, log.skipped_lines))
    if not log.conversation.events:
        raise NotALog(phrase("It holds no turn: the session is empty, or a Claude Code subagent's."))
    if not log.conversation.id:
        raise Invalid(phrase("It does not name its session and folder. Is its first line missing?"))
    return log


def read_store(reader: type[Reader], path: Path) -> Iterator[Log]:
    """The sessions that have a turn."""
    with _reading():
        for session, rows in reader.sessions_in(path):
            _read(log := Log(session), reader, rows)
            if log.conversation.events:
                yield log


def edition(path: Path) -> tuple[tuple[str, str], int] | None:
    with suppress(Refusal), _reading(), closing(_rows(path, [])) as rows:  # `read_log` reports it
        if (header := next(rows, None)) and (reader := formats.recognise([header])):
            return reader.edition(header)
    return None


def first_folder(path: Path) -> str:
    with suppress(Refusal), _reading(), closing(_rows(path, [])) as rows:
        return next(filter(None, (row.text("cwd") for row in islice(rows, ROWS_TO_RECOGNISE))), "")
    return ""


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(phrase("Cannot read it: %(cause)s.", cause=error.strerror)) from None
    except zstandard.ZstdError:
        raise Invalid(phrase("Its zstd data is damaged.")) from None


def _read(log: Log, reader: type[Reader], rows: Iterable[Row]) -> None:
    def watched() -> Iterator[Row]:
        for row in rows:
            if isinstance(folder := row.get("cwd"), str) and folder:
                log.folders.add(folder)
            if len(log.skipped_lines) > DAMAGED_LINES:
                raise _too_damaged(log.skipped_lines)
            yield row

    log.conversation = reader(log.conversation).read(watched(), log.skipped_lines)


def _rows(path: Path, skipped: list[str]) -> Generator[Row, None, None]:
    where = gettext("line %(number)s")
    with path.open("rb") as file:
        for number, line in enumerate(_lines(file), 1):
            if number > limits.IMPORT_FILE_LINES:
                raise TooLarge(phrase("It has over %(count)s lines.", count=limits.IMPORT_FILE_LINES))
            if line.isspace() and number > 1:
                continue
            try:
                row = parse_row(line, where % {"number": number})
            except TooLarge:
                skipped.append(phrase("Line %(number)s has too many parts.", number=number))
                continue
            except Invalid:
                row = None
            # Other encodings would be stored garbled for good. A line torn within a character is merely damaged.
            if (row or number == 1) and not _is_decoded(line):
                raise Invalid(phrase("Line %(number)s is not UTF-8 text. Save the file as UTF-8.", number=number))
            if row:
                yield row
            # A last line with no end is torn: the host is still writing, or was killed.
            elif line.strip() and (line.endswith("\n") or number == 1):
                skipped.append(phrase("Line %(number)s is not a JSON object.", number=number))
                if len(skipped) > DAMAGED_LINES:
                    raise _too_damaged(skipped)


def _is_decoded(line: str) -> bool:
    try:
        return line.isascii() or bool(line.encode())
    except UnicodeEncodeError:
        return False


def _too_damaged(skipped: list[str]) -> Invalid:
    return Invalid(
        phrase("Over %(count)s lines are damaged. The first: %(cause)s", count=DAMAGED_LINES, cause=skipped[0])
    )


def _lines(file: io.BufferedReader) -> Iterator[str]:
    stream: IO[bytes] = file
    if file.peek(4).startswith(zstandard.FRAME_HEADER):
        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    text, total = io.TextIOWrapper(stream, "utf-8-sig", errors="surrogateescape"), 0
    while line := text.readline(limits.IMPORT_LINE_BYTES):
        total += len(line)
        if len(line) == limits.IMPORT_LINE_BYTES or total > limits.IMPORT_FILE_BYTES:
            line_limit, file_limit = (
                size // limits.MEGABYTE for size in (limits.IMPORT_LINE_BYTES, limits.IMPORT_FILE_BYTES)
            )
            raise TooLarge(
                phrase(
                    "It is too large: a line may hold %(line)s MB and a file %(file)s MB.",
                    line=line_limit,
                    file=file_limit,
                )
            )
        yield line
