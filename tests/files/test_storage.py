import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from memoryhub import limits
from memoryhub.errors import Conflict, Invalid, TooLarge
from memoryhub.files import storage
from memoryhub.files.paths import is_device_name, safe_name


def test_a_write_keeps_the_bom_line_ends_and_mode(tmp_path):
    path = tmp_path / "a.md"
    path.write_bytes("一\r\n".encode("utf-8-sig"))
    path.chmod(0o640)
    mode, file = path.stat().st_mode, storage.read(path)
    assert file.text == "一\n"
    storage.write(path, file.text + "二\n", expected=file.revision)
    assert (path.read_bytes(), path.stat().st_mode) == ("一\r\n二\r\n".encode("utf-8-sig"), mode)
    assert list(tmp_path.iterdir()) == [path]


def test_it_never_overwrites_what_it_has_not_read(tmp_path):
    path = tmp_path / "a.md"
    revision = storage.write(path, "ours", expected=storage.ABSENT)
    path.write_text("theirs")
    for expected in (storage.ABSENT, revision):
        with pytest.raises(Conflict):
            storage.write(path, "again", expected=expected)
    with pytest.raises(Conflict):
        storage.remove(path, expected=revision)
    assert path.read_text() == "theirs"


def test_the_lock_serialises_writers(tmp_path):
    path = tmp_path / "a.md"

    def add(_):
        with storage.locked(path):
            file = storage.read(path)
            storage.write(path, file.text + "x", expected=file.revision)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(40)))
    assert path.read_text() == "x" * 40


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [("中文".encode("gbk"), Invalid, "UTF-8"), (b"x" * (limits.MARKDOWN_FILE_BYTES + 1), TooLarge, "MB")],
    ids=["gbk", "huge"],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, data, error, cause):
    (tmp_path / "a.md").write_bytes(data)
    with pytest.raises(error, match=f"a.md.*{cause}"):
        storage.read(tmp_path / "a.md")


def test_any_text_gives_a_name_that_windows_takes():
    rng = random.Random(1)
    pieces = [*'/\\:*?"<>|. \0\n', "..", "CON", "nul", "com1", "汉", "😀", "a"]
    for _ in range(2000):
        name = safe_name("".join(rng.choices(pieces, k=rng.randrange(60))), 30)
        assert not set(name) & set('/\\:*?"<>| \0\n')
        assert len(name.encode()) <= 31 and name == name.strip(".") and not is_device_name(name)


def test_locks_exclude_each_other_and_leave_no_files(tmp_path, home):
    (counter := tmp_path / "count").write_text("0")

    def count(_number):
        with storage.locked(counter):
            with storage.locked(counter):
                seen = int(counter.read_text())
            time.sleep(0.001)
            counter.write_text(str(seen + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(100)))
    assert counter.read_text() == "100"

    (home / "locks" / ("0" * 32)).touch()
    with storage.locked(counter):
        storage.remove_stale_locks()
        assert len(list((home / "locks").iterdir())) == 1
    assert list((home / "locks").iterdir()) == []
