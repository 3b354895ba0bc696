import threading
import time
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone, translation

from memoryhub.database import write_transaction
from memoryhub.errors import NotFound
from memoryhub.jobs import leases, queue, runner
from memoryhub.jobs.kinds import KINDS, Lane, Wait, job
from memoryhub.jobs.models import Job
from memoryhub.operations.pausing import jobs_paused
from memoryhub.phrases import phrase
from tests.support.api import ok

IDLE = {"due": 0, "running": 0, "waiting": 0, "failed": 0}


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def declare(db):
    def make(run, **options):
        return job("test.job", "A test job", **options)(run)

    yield make
    KINDS.pop("test.job")


def summary(api):
    return ok(api.get("jobs/summary"))


def fail(job):
    raise RuntimeError("boom")


def test_requests_merge_and_one_made_while_running_runs_again(api, declare):
    runs = []

    def run(job):
        runs.append(job.payload["n"])
        assert summary(api) == IDLE | {"running": 1}
        if len(runs) == 1:
            queue.enqueue(kind, "k", payload={"n": 3})
            assert leases.claim(Lane.FAST) is None

    kind = declare(run)
    queue.enqueue(kind, "k", payload={"n": 1})
    queue.enqueue(kind, "k", payload={"n": 2})
    assert summary(api) == IDLE | {"due": 1}
    runner.run_due()
    assert (runs, summary(api)) == ([2, 3], IDLE)


def test_a_request_that_commits_while_the_job_is_ending_is_not_lost(transactional_db, declare):
    runs, asked = [], threading.Event()

    def ask_and_commit_late():
        with write_transaction():
            queue.enqueue(kind, "k", payload={"n": 2})
            asked.set()
            time.sleep(0.5)
        connection.close()

    def run(job):
        runs.append(job.payload["n"])
        if len(runs) == 1:
            other.start()
            asked.wait()

    kind, other = declare(run), threading.Thread(target=ask_and_commit_late)
    queue.enqueue(kind, "k", payload={"n": 1})
    runner.run_due()
    other.join()
    runner.run_due()
    assert runs == [1, 2]


def test_a_failure_is_shown_and_backs_off(api, declare, clock):
    kind = declare(fail)
    queue.enqueue(kind)
    for pause in (5, 15, 45):
        assert runner.run_due() == 1
        queue.enqueue(kind)
        clock.shift(pause - 1)
        assert runner.run_due() == 0
        assert summary(api) == IDLE | {"failed": 1}
        clock.shift(1)
    assert [(each["attempts"], each["reason"]) for each in api.items("jobs")] == [(3, "RuntimeError: boom")]


def test_a_model_job_stops_until_it_is_retried(api, site, declare, clock):
    queue.enqueue(declare(fail, lane=Lane.MODEL, max_attempts=2))
    for _ in range(4):
        runner.run_due()
        clock.shift(timedelta(hours=2))
    [failed] = api.items("jobs", state="failed")
    assert (failed["attempts"], failed["next_try"]) == (2, None)
    assert "RuntimeError: boom" in site.get("/jobs/").text
    site.post("/jobs/retry")
    assert runner.run_due() == 1
    ok(api.post(f"jobs/{failed['id']}/retry"))
    assert runner.run_due() == 1


def test_a_change_of_settings_gives_a_stopped_job_one_more_try_which_a_wait_does_not_use_up(api, declare, clock):
    outcomes = [RuntimeError("boom"), Wait("Not yet."), None]

    def run(job):
        if error := outcomes.pop(0):
            raise error

    queue.enqueue(declare(run, lane=Lane.MODEL, max_attempts=1))
    runner.run_due()
    api.configure("memory", {"autoDigest": False})
    runner.run_due()
    clock.shift(timedelta(days=3))
    runner.run_due()
    assert (outcomes, summary(api)) == ([], IDLE)


def test_retry_after_is_honoured_and_the_error_is_redacted(api, declare, clock):
    secret = "sk-" + "a1B2" * 10

    def run(job):
        error = RuntimeError(f"bad key {secret}")
        error.retry_after = 300
        raise error

    queue.enqueue(declare(run))
    runner.run_due()
    clock.shift(299)
    assert runner.run_due() == 0
    assert "bad key" in Job.objects.get().reason and secret not in Job.objects.get().reason


def test_a_wait_is_no_failure_and_reads_in_the_viewers_language(api, declare):
    def run(job):
        raise Wait(phrase("There is no such user."))

    queue.enqueue(declare(run))
    runner.run_due()
    assert summary(api) == IDLE | {"waiting": 1}
    assert Job.objects.get().attempts == 0
    with translation.override("zh-hans"):
        assert Job.objects.get().reason == "没有这个用户。"
    api.configure("distill", {"minUserMessages": 2})
    assert summary(api) == IDLE | {"due": 1}


def test_a_dead_workers_job_comes_free_and_its_late_result_is_ignored(api, declare, clock):
    queue.enqueue(declare(fail))
    abandoned = leases.claim(Lane.FAST)
    assert leases.claim(Lane.FAST) is None
    clock.shift(leases.LEASE)
    assert leases.claim(Lane.FAST).pk == abandoned.pk
    runner.run(abandoned)
    assert summary(api) == IDLE | {"running": 1}
    leases.release_all()
    assert summary(api) == IDLE | {"due": 1}


def test_one_failing_job_holds_up_no_other(api, declare):
    done = []

    def run(job):
        if job.key == "bad":
            raise NotFound("gone")
        done.append(job.key)

    kind = declare(run)
    for key in ("bad", "good"):
        queue.enqueue(kind, key)
    runner.run_due()
    assert (done, summary(api)) == (["good"], IDLE | {"failed": 1})


def test_a_periodic_job_recurs_without_counting_as_waiting(api, declare, clock):
    runs = []
    queue.enqueue(declare(runs.append, every=60))
    for _ in range(5):
        runner.run_due()
        assert summary(api) == IDLE
        clock.shift(30)
    assert len(runs) == 3


def test_a_stalled_worker_gets_a_banner(site, declare, clock):
    queue.enqueue(declare(lambda job: None))
    assert "No worker" not in site.get("/sessions/").text
    clock.shift(90)
    assert "No worker" in site.get("/sessions/").text


def test_after_the_clock_is_put_back_jobs_wait_only_as_long_as_they_were_meant_to(api, declare, clock):
    ran = []
    kind = declare(lambda job: ran.append(job.key) or (job.key == "failed" and len(ran) == 1 and fail(job)))
    queue.enqueue(kind, "failed")
    runner.run_due()
    queue.enqueue(kind, "orphaned")
    leases.claim(Lane.FAST)
    queue.enqueue(kind, "due")
    queue.enqueue(kind, "later", delay=600)
    clock.shift(-timedelta(days=3))
    for seconds, expected in [(0, {"due", "failed"}), (31, {"orphaned"}), (560, set()), (10, {"later"})]:
        clock.shift(seconds)
        ran[:] = ["before"]
        queue.follow_the_clock()
        runner.run_due()
        assert set(ran[1:]) == expected


def test_a_server_starts_after_a_kill_while_jobs_were_paused(db):
    with jobs_paused():
        leases.release_all()
        assert not Job.objects.exclude(claim="").exists()
