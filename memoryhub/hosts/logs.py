"""Finds and reads the hosts' log files: JSON lines, plain or in zstd frames."""

import io
import json
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO

import zstandard

from memoryhub import limits
from memoryhub.errors import Invalid, Refusal, TooLarge
from memoryhub.hosts import formats
from memoryhub.hosts.rows import Row
from memoryhub.journal.events import Conversation
from memoryhub.phrases import phrase

LOG_NAME = re.compile(r".+\.(jsonl|zstd?)", re.IGNORECASE)
UNDECODED = re.compile("[\udc80-\udcff]")
ROWS_TO_RECOGNISE = 200
ID_CHARS = 200


class NotALog(Invalid):
    """The file is sound, but it is no host's conversation."""


@dataclass
class Log:
    conversation: Conversation
    skipped_lines: list[str] = field(default_factory=list)  # why each was left out


def find_logs(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, and the logs whose session is also there in a newer format, with other seqs."""
    files = list(dict.fromkeys(file for path in paths for file in _files_in(path)))
    headers = {file: header for file in files if (header := _edition(file))}
    newest = dict(sorted(headers.values(), key=lambda header: header[1]))
    older = {file for file, (session, version) in headers.items() if version < newest[session]}
    return [file for file in files if file not in older], sorted(older)


def read_log(path: Path) -> Log:
    try:
        damage: list[str] = []
        with closing(_rows(path, damage)) as rows:
            reader = formats.recognise(islice(rows, ROWS_TO_RECOGNISE))
        if reader is None and damage:
            raise Invalid(phrase("%(cause)s A log has one object on each line.", cause=damage[0]))
        if reader is None:
            raise NotALog(phrase("It holds no conversation in a known format (%(hosts)s).", hosts=formats.TITLES))
        skipped: list[str] = []
        log = Log(reader(Conversation("", "")).read(_rows(path, skipped), skipped), skipped)
    except OSError as error:
        raise Invalid(phrase("Cannot read it: %(cause)s.", cause=error.strerror)) from None
    except zstandard.ZstdError:
        raise Invalid(phrase("Its zstd data is damaged.")) from None
    session = log.conversation
    if not session.events:
        raise NotALog(phrase("It holds no turn: the session is empty, or a Claude Code subagent's."))
    if not (0 < len(session.id) <= ID_CHARS and session.cwd):
        raise Invalid(phrase("It does not name its session and folder. Is its first line missing?"))
    return log


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("*") if LOG_NAME.fullmatch(file.name) and file.is_file())


def _edition(path: Path) -> tuple[tuple[str, str], int] | None:
    """`read_log` reports a file that cannot be read."""
    with suppress(OSError, zstandard.ZstdError, Refusal), closing(_rows(path, [])) as rows:
        if (header := next(rows, None)) and (reader := formats.recognise([header])):
            return reader.edition(header)
    return None


def _rows(path: Path, skipped: list[str]) -> Generator[Row, None, None]:
    with path.open("rb") as file:
        for number, line in enumerate(_lines(file), 1):
            where = phrase("line %(number)s", number=number)
            try:
                row = Row(json.loads(line), where)
            except (ValueError, RecursionError, Invalid):
                row = None
            # Other encodings would be stored garbled for good. A line torn within a character is merely damaged.
            if (row or number == 1) and UNDECODED.search(line):
                raise Invalid(phrase("Line %(number)s is not UTF-8 text. Save the file as UTF-8.", number=number))
            if row:
                yield row
            # A last line with no end is torn: the host is still writing, or was killed.
            elif line.strip() and (line.endswith("\n") or number == 1):
                skipped.append(phrase("Line %(number)s is not a JSON object.", number=number))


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
