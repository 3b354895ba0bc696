import os

import pytest

from tests.operations.cluster import running_cluster
from tests.operations.helpers import metrics_of
from tests.operations.traffic import Traffic
from tests.support.api import ok
from tests.support.server import eventually

pytestmark = pytest.mark.skipif(
    not (os.environ.get("DATABASE_URL") and os.environ.get("TEST_REDIS_URL")),
    reason="needs DATABASE_URL and TEST_REDIS_URL: use scripts/with-services",
)


@pytest.mark.slow
def test_two_web_processes_and_two_workers_act_as_one(tmp_path):
    with running_cluster(tmp_path, os.environ["TEST_REDIS_URL"]) as cluster:
        first, second = cluster.webs
        traffic = Traffic(cluster.webs, tmp_path / "project")
        with traffic.flowing():
            eventually(lambda: len(traffic.turns) >= 60 and len(traffic.approvals) >= 2, 240, "enough traffic")
        assert traffic.faults() == []
        assert all(process.poll() is None for process in [cluster.beat, *cluster.workers])

        metrics_of(second)  # a scrape stores that process's own counts
        assert metrics_of(first)["memoryhub_request_seconds_count", "ingest", "2xx"] == 2 * len(traffic.turns)

        mark = f"mark{min(traffic.turns)}x"
        assert mark in second.get("knowledge/search", cwd=traffic.project, q=mark).text
        report = ok(first.post("forget", {"text": mark}))
        assert "PostgreSQL" in [each["where"] for each in report["unreachable"]]
        assert mark not in str(ok(second.get("knowledge/search", cwd=traffic.project, q=mark)))
