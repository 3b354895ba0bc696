"""Windows refuses to replace or delete an open file. Other systems get the same refusal from a stand-in."""

import os
import threading
from contextlib import contextmanager

import pytest

from memoryhub.errors import Conflict, Unavailable
from memoryhub.files import sharing, storage
from memoryhub.hosts.client import state


@pytest.fixture
def held(monkeypatch):
    readers, replace = [], os.replace

    def replace_as_windows(source, target):
        if any(not reader.closed and reader.name == str(target) for reader in readers):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    if os.name != "nt":
        monkeypatch.setattr(os, "replace", replace_as_windows)

    @contextmanager
    def hold(path, seconds):
        with path.open("rb") as reader:
            readers.append(reader)
            (timer := threading.Timer(seconds, reader.close)).start()
            yield reader
            timer.cancel()

    return hold


def test_a_write_waits_for_a_reader(tmp_path, held):
    (path := tmp_path / "a.json").write_text("{}")
    with held(path, 0.1):
        storage.write(path, "new", expected=storage.read(path).revision)
    assert path.read_text() == "new"
    with held(path, 0.1):
        state.save(str(path), {"sent": 1})
    assert state.load(str(path)) == {"sent": 1}


def test_a_reader_that_stays_costs_the_write_and_nothing_else(tmp_path, held, monkeypatch):
    monkeypatch.setattr(sharing, "PAUSES", (0, 0))
    (path := tmp_path / "a.md").write_text("old")
    with held(path, 60), pytest.raises(Unavailable, match=r"a\.md"):
        storage.replace(path, b"new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_what_an_editor_saves_during_the_wait_stays(tmp_path, held, monkeypatch):
    (path := tmp_path / "a.md").write_text("old")
    with held(path, 60) as editor, pytest.raises(Conflict):
        monkeypatch.setattr(sharing.time, "sleep", lambda _seconds: (editor.close(), path.write_text("theirs")))
        storage.write(path, "ours", expected=storage.read(path).revision)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]
