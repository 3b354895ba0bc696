import shutil
from pathlib import Path

import pytest
import zstandard

from memoryhub import limits
from memoryhub.errors import Invalid, TooLarge
from memoryhub.hosts.importing.finding import find_files
from memoryhub.hosts.logs import NotALog, read_log

DATA = Path(__file__).parent / "data"
SAMPLES = [DATA / "dsh/zh-conventions.v4.jsonl", *sorted((DATA / "transcripts").glob("*.jsonl"))]


def in_frames(data):
    lines = data.splitlines(keepends=True)
    return b"".join(zstandard.compress(b"".join(lines[at : at + 3])) for at in range(0, len(lines), 3))


SAVED_AS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "no last newline": bytes.rstrip,
    "torn last line": lambda data: data + '{"type": "user/message", "text": "退'.encode()[:-1],
    "zstd frames": in_frames,
    "torn last frame": lambda data: in_frames(data) + zstandard.compress(b'{"type": "turn/start"}\n' * 3)[:-6],
}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_log_reads_the_same_however_it_was_saved(sample, form, tmp_path):
    (path := tmp_path / "log").write_bytes(SAVED_AS[form](sample.read_bytes()))
    assert read_log(path) == read_log(sample)


def test_a_damaged_line_is_named_and_the_rest_is_read(tmp_path):
    first, rest = SAMPLES[1].read_bytes().split(b"\n", 1)
    (path := tmp_path / "log").write_bytes(first + b'\n{"torn": "\xe9\x80\n' + rest)
    log = read_log(path)
    assert log.skipped_lines == ["Line 2 is not a JSON object."]
    assert log.conversation == read_log(SAMPLES[1]).conversation


@pytest.mark.parametrize(
    ("data", "refusal", "cause"),
    [
        (b"", NotALog, "known format"),
        (b'{"display": "a prompt"}\n', NotALog, "known format"),
        (b"\x00\x01 binary", Invalid, "Line 1"),
        (b"[" * 100_000, Invalid, "one object on each line"),
        (zstandard.FRAME_HEADER + b"\xff" * 50, Invalid, "zstd"),
        (b'{"type": "turn/start", "seq": 1, "data": {"turn": 1}}\n', Invalid, "first line"),
        (b'{"type": "session", "version": 4}\n{"type": "turn/start"}\n', Invalid, r"line 2\.seq"),
    ],
    ids=["empty", "other", "binary", "deep", "zstd", "headless", "field"],
)
def test_a_bad_file_says_why(data, refusal, cause, tmp_path):
    (path := tmp_path / "log").write_bytes(data)
    with pytest.raises(refusal, match=cause):
        read_log(path)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_another_encoding_is_refused_rather_than_stored_garbled(encoding, tmp_path):
    (path := tmp_path / "log").write_text(SAMPLES[0].read_text("utf-8"), encoding)
    with pytest.raises(Invalid, match="Save the file as UTF-8"):
        read_log(path)


@pytest.mark.parametrize(("limit", "filler"), [("IMPORT_LINE_BYTES", b"x"), ("IMPORT_FILE_LINES", b"\n")])
def test_a_file_that_unpacks_past_the_limit_is_refused(limit, filler, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 1000)
    (path := tmp_path / "log").write_bytes(zstandard.compress(filler * 5000))
    with pytest.raises(TooLarge):
        read_log(path)


def test_only_the_newest_format_of_a_session_is_taken(tmp_path):
    shutil.copytree(DATA / "dsh", tmp_path / "logs")
    (tmp_path / "logs/notes.txt").write_text("not a log")
    files, older = find_files([tmp_path, tmp_path / "logs/stepwise.v4.jsonl"])
    assert [file.name for file in older] == ["en-conventions.v0.jsonl", "en-conventions.v3.jsonl"]
    assert len(files) == 7
