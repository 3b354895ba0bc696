"""benchmarks/drill.py, kept short."""

import os
import shutil
import sys

import pytest

from benchmarks import drill
from tests.operations.traffic import Traffic

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are made with Linux's means")
on_sqlite = pytest.mark.skipif(bool(os.environ.get("DATABASE_URL")), reason="this drill is of the single process")


@on_sqlite
@pytest.mark.slow
def test_one_server_lives_through_every_fault(tmp_path):
    def in_a_row(server, traffic):
        drill.killed_in_a_model_call(server, traffic)
        drill.kills(server, traffic, count=2)
        for fault in (drill.full_disk, drill.read_only_project, drill.missing_project, drill.deleted_index):
            fault(server, traffic)

    assert drill.run_on_one_process(in_a_row, tmp_path)[1] == []


@on_sqlite
@pytest.mark.slow
def test_a_merge_lives_through_a_kill(tmp_path):
    assert drill.run_on_one_process(drill.killed_in_merges, tmp_path, count=1)[1] == []


@pytest.mark.skipif(
    not (os.environ.get("DATABASE_URL") and shutil.which("redis-server")), reason="needs DATABASE_URL and redis-server"
)
@pytest.mark.slow
def test_a_cluster_lives_through_a_restart_of_redis(tmp_path):
    assert drill.run_on_a_cluster(drill.redis_restarted, tmp_path)[1] == []


@on_sqlite
def test_the_drill_notices_damage(server, tmp_path):
    traffic = Traffic([server], tmp_path / "project")
    traffic.ingest()
    traffic.save_entry()
    traffic.write_lesson()
    traffic.answer_task()
    assert traffic.faults() == []
    shutil.rmtree(traffic.project / ".agents/skills")
    [document] = server.home.glob("knowledge/*/*.md")
    document.write_text(document.read_text("utf-8").replace("answer1x", "it"), "utf-8")
    [log] = traffic.project.glob(".workbuddy/memory/2*.md")
    log.write_text(log.read_text("utf-8") * 2 + "- half a li", "utf-8")
    log.with_name("MEMORY.md").unlink()
    assert traffic.faults() == [
        "turn 1 is 2 times in the daily logs",
        "entry2x is 0 times in memory",
        "lesson3x is ['retired'] and 0 times in the skills",
        "answer1x is 0 times in the documents",
        f"half-written: {log}",
    ]
