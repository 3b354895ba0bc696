"""One odd file, name or clock costs only itself."""

import logging
import os
import sys
import zipfile

import pytest

from benchmarks.drill import OrdinaryServer
from memoryhub.logs import RedactingFormatter
from tests.operations.helpers import succeeds
from tests.support.api import CWD, ok, turn
from tests.support.server import Server, eventually

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the names and rights are Linux's")
GBK = os.fsdecode("规则".encode("gbk"))
SKILL = "---\nname: {}\ndescription: Use it for releases.\n{}\n---\n\n- Tag the release.\n"
ODD_KEYS = [
    "flag: !!bool maybe",
    "when: !!timestamp soon",
    "blob: !!binary /w==",
    "metadata: {1: .nan, null: !!set {a, b}, 2026-01-01: x}",
    'whenToUse: "\\ud800 \\0"',
    f"big: 0x{'f' * 5000}",
    "loop: &a [*a]",
]
# The server's clock is the real one plus the seconds in a file.
SHIFTED_CLOCK = """
import pathlib, threading, time, time_machine
def follow(traveller, file=pathlib.Path(__file__).with_name("shift"), shift=0):
    while True:
        wanted = int(file.read_text() or shift)
        traveller.shift(wanted - shift)
        shift = wanted
        time.sleep(0.05)
threading.Thread(target=follow, args=[time_machine.travel(time.time()).start()], daemon=True).start()
"""


@on_linux
def test_odd_files_stop_neither_a_page_nor_a_backup(stopped_server, migrated, project, tmp_path):
    stopped_server.copy_database(migrated)
    with OrdinaryServer(stopped_server.folder, stopped_server.env) as server:
        slug = server.ingest("Why does the release fail?", cwd=project)["workspace"]
        server.settle()
        skills, memory, knowledge = project / ".agents/skills", project / ".workbuddy/memory", server.home / "knowledge"
        named = {"sound": "", GBK: "", "closed": "", **{f"odd-{n}": key for n, key in enumerate(ODD_KEYS)}}
        for name, key in named.items():
            (skills / name).mkdir(parents=True)
            (skills / name / "SKILL.md").write_text(SKILL.format(name.replace(GBK, "gbk"), key), "utf-8")
        for folder in (skills / "sound", memory, knowledge):
            (folder / "closed").mkdir(parents=True)
            (folder / f"{GBK}.md").write_text("## Release\nOn Tuesdays.\n", "utf-8")
        for number, key in enumerate(ODD_KEYS):
            (knowledge / f"odd-{number}.md").write_text(SKILL.format("odd", f"cwd: {project}\n{key}"), "utf-8")
        closed = [folder / "closed" for folder in (skills, skills / "sound", memory, knowledge)]
        for folder in closed:
            folder.chmod(0)
        try:
            assert server.spawn("reindex").wait(120) == 0, server.output()
            listed = ok(server.get("skills", cwd=project, owner="all"))
            assert "sound" in [skill["name"] for skill in listed["items"]]
            assert len(listed["problems"]) == 2
            server.context("release", project)
            server.client.get(server.login_link(), follow_redirects=True)
            pages = ["/", "/skills/", "/skills/health", "/memory/", "/memory/files/", "/knowledge/", "/search/"]
            pages += [f"/skills/{slug}/project/{name}/" for name in named if name not in (GBK, "closed")]
            pages += ["/api/v1/doctor", "/api/v1/skills/health", "/api/v1/skills/export", "/api/v1/lessons"]
            pages += ["/api/v1/knowledge/problems", "/api/wb-memory/files"]
            answers = {page: server.get(page, workspace=slug, q="release").status_code for page in pages}
            assert {page: status for page, status in answers.items() if status != 200} == {}, server.output()
            assert server.settle()["failed"] == 0

            assert server.spawn("backup", tmp_path / "site.zip").wait(120) == 0, server.output()
        finally:
            for folder in closed:
                folder.chmod(0o755)
    assert server.output().count("is not UTF-8. Rename it.") >= 4
    assert all(f"Cannot read {folder}" in server.output() for folder in closed)
    with zipfile.ZipFile(tmp_path / "site.zip") as archive:
        assert f"projects/{slug}/.agents/skills/sound/SKILL.md" in archive.namelist()


def test_a_turn_numbered_by_unix_time_is_found_after_a_restore(server, tmp_path):
    server.configure("knowledge", {"salience": {"minScore": 0}})
    numbers = [1_790_000_000, 2**31 - 2]
    server.ingest(*(turn(number, f"Why quokkas {number}?") for number in numbers))
    server.settle()
    succeeds(server.run("backup", tmp_path / "site.zip"))
    restored = Server(tmp_path / "restored")
    succeeds(restored.run("restore", tmp_path / "site.zip"))
    succeeds(restored.run("reindex"))
    with restored:
        assert (
            sorted(hit["turn"] for hit in ok(restored.get("knowledge/search", cwd=CWD, q="quokkas"))["hits"]) == numbers
        )
        assert restored.items("knowledge/problems") == []


def test_work_goes_on_when_the_clock_is_put_back(stopped_server, migrated, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SHIFTED_CLOCK, "utf-8")
    (shift := tmp_path / "shift").write_text("0")
    stopped_server.copy_database(migrated)
    stopped_server.env["PYTHONPATH"] += os.pathsep + str(tmp_path)
    server = stopped_server.start()
    server.ingest("Hello")
    server.settle()
    shift.write_text(str(-3 * 24 * 3600))
    (server.home / "knowledge").mkdir(exist_ok=True)
    (server.home / "knowledge/by-hand.md").write_text("# Quokkas\n\nThey are fed at noon.\n", "utf-8")
    eventually(lambda: "The clock was put back" in server.output(), what="the sweep")
    eventually(lambda: ok(server.get("knowledge/search", cwd=CWD, q="quokkas"))["hits"], what="the scan")
    assert [each["ok"] for each in server.items("doctor") if each["text"].startswith("Clock")] == [False]


def test_a_line_break_in_a_name_forges_no_log_line():
    name = "shop\n2026-01-01 00:00:00 INFO forged\r\x1b[2K\u2028"
    try:
        raise OSError(name)
    except OSError:
        with_traceback = sys.exc_info()
    for details in (None, with_traceback):
        record = logging.LogRecord("memoryhub", logging.WARNING, "", 0, "Cannot read %s", (name,), details)
        first, *rest = RedactingFormatter().format(record).splitlines()
        assert first.startswith("Cannot read shop") and "\x1b" not in first
        assert bool(rest) == bool(details) and all(line.startswith("  | ") for line in rest)


@on_linux
def test_odd_links_and_a_cloned_skill_stop_neither_copies_nor_a_backup_nor_forgetting(server, project):
    skills, owned = project / ".agents/skills", "distilled-by: dsh-distill"
    (skills / "cloned/.git").mkdir(parents=True)
    (skills / "cloned/.git/HEAD").write_text("ref: refs/heads/main")
    (skills / "cloned/SKILL.md").write_text(SKILL.format("cloned", owned))
    (skills / "loop").symlink_to("loop")
    (project / "docs/linked").mkdir(parents=True)
    (project / "docs/linked/SKILL.md").write_text(SKILL.format("linked", ""))
    (skills / "linked").symlink_to("../../docs/linked")
    (project / "docs/M.md").write_text("## Kiln\nThe kiln uses 7412.\n")
    (project / ".workbuddy/memory").mkdir(parents=True)
    (project / ".workbuddy/memory/MEMORY.md").symlink_to("../../docs/M.md")
    server.configure("distill", {"claudeSkills": "always"})
    ok(server.post("lessons", {"cwd": str(project), "text": "Ask Green Ibis first.", "skill": "asking"}))
    server.settle()
    assert {path.parent.name for path in project.glob(".claude/skills/*/SKILL.md")} == {"asking", "cloned"}

    succeeds(server.run("backup", archive := project.parent / "backup.zip"))
    with zipfile.ZipFile(archive) as saved:
        assert b"7412" in saved.read("projects/shop-api/.workbuddy/memory/MEMORY.md")
        assert b"linked" in saved.read("projects/shop-api/.agents/skills/linked/SKILL.md")
    assert "loop" in str(ok(server.post("forget", {"text": "Green Ibis"}))["unreachable"])
    assert "Ibis" not in (skills / "asking/SKILL.md").read_text()
