import json
import os
import time
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memoryhub.jobs import leases, queue, runner
from memoryhub.jobs.kinds import Lane, Wait
from memoryhub.jobs.models import Job
from memoryhub.journal.models import Turn
from memoryhub.llm import calls
from memoryhub.memory import jobs
from memoryhub.memory.formats import entries
from memoryhub.memory.models import LogCursor
from tests.support.api import ok, turn
from tests.support.model import Reply

LONG = "The certificate was renewed but browsers still get the old one. " * 6
NGINX = "<!-- tags: nginx -->\n## Reload nginx after renewal\nRun `nginx -s reload` for a new certificate."
LOG = "# Log\n- 10:00【自动】why is the old certificate served → nginx needed a reload\n"
HOUR = timedelta(hours=1)


def sweep(shop, clock, after=HOUR):
    clock.shift(after + timedelta(seconds=1))
    shop.run_jobs(periodic=True)


def test_a_conversation_reaches_the_next_days_context(shop, scripted, clock):
    scripted.say("Found that nginx keeps the old certificate until it is reloaded.", NGINX)
    shop.say(LONG, "nginx needed a reload.")
    assert shop.read("2026-03-20.md").startswith("# 2026-03-20 日志（含自动流水）\n- 12:00【自动】The certificate")
    assert scripted.requests == []

    clock.shift(timedelta(minutes=11))
    shop.run_jobs()
    assert "## 会话小结 12:00 [batch:" in shop.read("2026-03-20.md")

    sweep(shop, clock, timedelta(days=1))
    assert "until it is reloaded" in scripted.last.prompt
    given = shop.context("why is the certificate stale", session="next-day")
    assert "#### Reload nginx after renewal (2026-03-20)\nRun `nginx -s reload`" in given["recall"]
    assert "### 2026-03-20\n- Found that nginx" in given["system"]
    sweep(shop, clock)
    assert len(scripted.requests) == 2


def test_a_digest_goes_to_its_own_logical_day_in_the_chosen_zone(shop):
    shop.set(timeZone="Asia/Shanghai", digestAssistantChars=11)
    shop.say("Late night\nquestion here", "a" * 20 + "b" * 20, time="2026-03-10T19:30:00Z")
    shop.say("Early morning question", number=2, time="2026-03-10T20:00:00Z")
    assert shop.read("2026-03-10.md").endswith("- 03:30【自动】Late night question here → aaaaaa…bbbb\n")
    assert "04:00" in shop.read("2026-03-11.md")
    assert shop.api.patch("settings/memory", {"timeZone": "../etc"}).status_code == 422


def test_digests_skip_the_short_the_repeated_and_the_unfinished_and_stop_at_the_cap(shop):
    shop.set(digestMaxPerDay=2)
    asked = ["ok thanks", "First real question", "First real question", "Second real question", "Third real question"]
    shop.api.ingest(turn(9, "An interrupted question", outcome="interrupted"), cwd=shop.project, session="other")
    shop.api.ingest(*asked, cwd=shop.project)
    shop.run_jobs()
    log = shop.read("2026-03-20.md")
    assert [line.split("】")[1].split(" →")[0] for line in log.split("\n")[1:-1]] == asked[1::2]
    assert "later turns got none" in shop.status()["diagnostics"]["events"][0]["message"]
    jobs.after_turns(shop.workspace, list(Turn.objects.select_related("session")))
    assert shop.read("2026-03-20.md") == log


def test_a_digest_keeps_a_windows_file_as_it_was_saved(shop):
    shop.write("2026-03-20.md", "\ufeff# Mine\r\nby hand")
    shop.say("Rename the checkout button")
    assert shop.files()["2026-03-20.md"].decode().startswith("\ufeff# Mine\r\nby hand\r\n- 12:00")


def test_turns_imported_without_model_calls_cause_none_later(shop, scripted, clock):
    shop.api.ingest(LONG, cwd=shop.project)
    Turn.objects.update(may_spend=False)
    shop.run_jobs()
    sweep(shop, clock, timedelta(days=1))
    assert "certificate" in shop.read("2026-03-20.md")
    assert scripted.requests == []


def test_a_summary_waits_for_quiet_and_enough_input_and_covers_only_what_is_new(shop, scripted, clock):
    scripted.default = "A summary."
    shop.say("Too short to summarise", session="short")
    shop.say(LONG)
    clock.shift(timedelta(minutes=9))
    shop.say("And one more thing, please", number=2)
    clock.shift(timedelta(minutes=9))
    shop.run_jobs()
    assert scripted.requests == []
    clock.shift(timedelta(minutes=2))
    shop.run_jobs()
    shop.say("Now the invoices are wrong. " * 12, number=3)
    clock.shift(timedelta(minutes=11))
    shop.run_jobs()
    assert ["certificate" in request.prompt for request in scripted.requests] == [True, False]
    assert shop.status()["summary"]["count"] == 2


def test_a_failed_summary_backs_off_and_is_tried_again(shop, scripted, clock):
    scripted.say(Reply("half a sent", cut=True), Reply(" "), "A summary.")
    shop.say(LONG)
    calls = []
    for seconds in (601, 50, 11, 100, 21):
        clock.shift(seconds)
        shop.run_jobs()
        calls.append(len(scripted.requests))
    assert calls == [1, 1, 2, 2, 3]
    assert shop.read("2026-03-20.md").endswith("A summary.\n\n")


def test_overdue_summaries_come_a_few_at_a_time_up_to_the_daily_cap(shop, scripted, clock):
    shop.set(summaryRecoverMaxBatch=2, summaryMaxPerDay=3)
    for session in "abcd":
        shop.say(session + LONG, session=session)
    shop.say(LONG, session="too-old", time="2026-03-01T10:00:00Z")
    calls = []
    for minutes in (60, 2, 2):
        clock.shift(timedelta(minutes=minutes))
        shop.run_jobs()
        calls.append(len(scripted.requests))
    assert calls == [2, 3, 3]


def test_without_a_route_one_job_waits_and_summaries_follow_once_there_is_one(shop, model, clock):
    for session in "ab":
        shop.say(session + LONG, session=session)
    shop.say(LONG, session="too-old", time="2026-03-01T10:00:00Z")
    shop.say(LONG, session="unfinished", outcome="interrupted")
    clock.shift(timedelta(minutes=11))
    shop.run_jobs()
    (waiting,) = shop.api.items("jobs")
    assert waiting["state"] == "waiting" and "No model is chosen" in waiting["reason"]

    model.default = "A summary."
    shop.api.use_model(model)
    shop.run_jobs()
    assert shop.status()["summary"]["count"] == 2
    assert shop.api.items("jobs") == []


def test_without_a_route_the_sweep_says_so(shop):
    shop.write("2026-03-02.md", LOG)
    assert shop.sweep_by_hand()["skipped"] == "no-model"
    ok(shop.api.put("providers/gone", {"protocol": "agent"}))
    shop.set(distillProvider="gone", distillModel="m")
    ok(shop.api.delete("providers/gone"))
    assert shop.sweep_by_hand()["skipped"] == "provider-not-ready"
    assert shop.status()["distill"]["dates"] == ["2026-03-02"]


def test_a_failure_keeps_the_cursor_holds_up_no_other_log_and_ends_in_one_try_a_day(shop, scripted, clock):
    shop.write("2026-03-02.md", LOG)
    scripted.default = "Sorry, I would rather chat."
    hours = []
    for hour in range(0, 80, 2):
        before = len(scripted.requests)
        sweep(shop, clock, 2 * HOUR)
        hours += [hour] * (len(scripted.requests) - before)
    assert hours == [0, 2, 4, 6, 8, 10, 12, 14, 40, 66]
    assert not shop.status()["diagnostics"]["events"][0]["ok"]
    shop.write("2026-03-03.md", "other notes\n")
    scripted.say("NOTHING", NGINX)
    sweep(shop, clock)
    assert shop.status()["distill"]["dates"] == ["2026-03-02"]
    assert shop.sweep_by_hand()["results"][0]["added"] == 1
    assert (shop.status()["distill"]["pendingDates"], shop.api.items("jobs")) == (0, [])


@pytest.mark.parametrize("sweeps", [0, 1, 10], ids=["by hand", "hourly", "given up"])
def test_each_failed_pipeline_is_in_jobs_and_runs_as_soon_as_the_key_is_mended(shop, scripted, clock, site, sweeps):
    shop.set(memoryCharThreshold=600)
    shop.write("2026-03-02.md", LOG)
    shop.write("MEMORY.md", many_entries(4))
    shop.tool("memory_save", kind="profile", text="Answers in Welsh")
    scripted.default = Reply(status=401, error="wrong key")
    for _ in range(sweeps):
        sweep(shop, clock)
    if not sweeps:
        assert len(shop.sweep_by_hand()["results"][0]["errors"]) == 2
    failed = shop.api.items("jobs", state="failed")
    assert {job["kind"] for job in failed} == {"memory.distil", "memory.profile", "memory.compact"}
    assert all("wrong key" in job["reason"] for job in failed)
    assert shop.status()["distillSchedule"]["retries"]["2026-03-02"]["attempts"] == min(sweeps or 1, 8)
    for page in ("/jobs/", "/memory/?workspace=shop-api", "/memory/automation/?workspace=shop-api"):
        assert "Log of 2026-03-02" in site.get(page).text

    scripted.say("# Me\n## Style\nWelsh.", NGINX, many_entries(4).replace(" Really, truly.", "") + NGINX)
    ok(shop.api.put("providers/scripted", {"protocol": "openai", "base_url": scripted.url, "api_key": "mended"}))
    shop.run_jobs()
    assert ("Reload nginx" in shop.read(), len(shop.proposals()), shop.api.items("jobs")) == (True, 1, [])
    assert "Welsh" in ok(shop.api.get("memory/profile"))["content"]
    assert "wrong key" not in site.get("/memory/?workspace=shop-api").text.partition("Activity")[0]


def test_a_providers_request_to_pause_is_heeded(shop, scripted, clock):
    shop.write("2026-03-02.md", LOG)
    scripted.default = Reply(status=429, headers={"Retry-After": "7200"})
    sweep(shop, clock)
    asked = len(scripted.requests)
    sweep(shop, clock)
    assert len(scripted.requests) == asked


def test_a_log_that_cannot_be_read_is_a_failed_job_until_it_is_mended(shop, scripted, clock):
    shop.write("2026-03-02.md", LOG)
    (shop.folder / "2026-03-01.md").write_bytes("证书过期".encode("gbk"))
    sweep(shop, clock)
    [failed] = shop.api.items("jobs")
    assert ("2026-03-01.md" in failed["reason"], len(scripted.requests)) == (True, 1)
    shop.write("2026-03-01.md", "证书过期")
    sweep(shop, clock)
    assert (shop.api.items("jobs"), len(scripted.requests)) == ([], 2)


def test_a_job_can_wait_for_days_at_any_call_and_then_asks_the_same_again(shop, scripted, clock, monkeypatch):
    waited, ask = [], calls.ask

    def ask_after_a_wait(route, **question):
        if question["prompt"] not in waited:
            waited.append(question["prompt"])
            raise Wait("No agent has answered yet.", timezone.now() + timedelta(days=2))
        return ask(route, **question)

    def reply(request):
        if "Candidates:" in request.prompt:
            return "# Me\n## Style\nWelsh."
        if "earlier attempt" in request.prompt:
            return many_entries(4).replace(" Really, truly.", "")
        return "NOTHING"

    monkeypatch.setattr(calls, "ask", ask_after_a_wait)
    scripted.default = reply
    shop.set(memoryCharThreshold=600, distillMaxInputChars=50)
    shop.write("2026-03-02.md", "a" * 40 + "\n" + "b" * 20 + "\n")
    shop.write("MEMORY.md", many_entries(4))
    shop.tool("memory_save", kind="profile", text="Answers in Welsh")
    sweep(shop, clock)
    assert [job["reason"] for job in shop.api.items("jobs", state="waiting")] == ["No agent has answered yet."] * 3
    shop.write("2026-03-02.md", shop.read("2026-03-02.md") + "later\n")
    shop.tool("memory_save", kind="profile", text="Uses Vim")
    for _ in range(2):
        sweep(shop, clock, timedelta(days=2))
    asked = [request.prompt for request in scripted.requests]
    assert set(waited[:3]) <= set(asked) and len(asked) == len(set(asked))
    assert len(shop.proposals()) == 1
    assert all(event["stage"] == "compact" for event in shop.status()["diagnostics"]["events"] if not event["ok"])


def test_a_workspaces_logs_are_distilled_one_at_a_time_and_none_twice(shop, scripted, clock):
    shop.write("2026-03-02.md", LOG)
    shop.write("2026-03-03.md", "other notes\n")
    queue.enqueue_all(jobs.swept([shop.workspace], [], by_hand=False))
    earlier = leases.claim(Lane.MODEL)
    assert shop.sweep_by_hand()["skipped"] == "busy"
    shop.run_jobs()
    assert scripted.requests == []
    runner.run(earlier)
    clock.shift(2)
    shop.run_jobs()
    assert ["other notes" in request.prompt for request in scripted.requests] == [False, True]


@pytest.mark.parametrize("kind", ["sweep", "sweep-now", "compact"])
def test_jobs_that_the_first_release_queued_still_run(shop, scripted, kind):
    shop.write("2026-03-02.md", LOG)
    shop.write("MEMORY.md", many_entries(4))
    scripted.say(many_entries(4).replace(" Really, truly.", "") if kind == "compact" else NGINX)
    own = shop.workspace.pk
    row = {
        "sweep": {"periodic": True},
        "sweep-now": {"key": f"1:{own}", "payload": {"user": shop.api.user.pk, "workspaces": [own]}},
        "compact": {"key": own, "workspace_id": own},
    }
    Job.objects.create(kind=f"memory.{kind}", lane="model", run_at=timezone.now(), **row[kind])
    shop.run_jobs()
    assert len(shop.proposals()) == 1 if kind == "compact" else "Reload nginx" in shop.read()
    assert shop.api.items("jobs") == []


def test_the_sweep_is_fair_across_workspaces_and_takes_the_oldest_day_first(shop, scripted, clock):
    shop.set(distillMaxBlocksPerSweep=2, distillMaxInputChars=10)
    for name, day in [("a", 1), ("a", 2), ("b", 1), ("c", 1)]:
        log = {"cwd": f"/far/{name}", "path": f"2026-03-0{day}.md", "content": f"{name}{day} notes\n" * 9}
        ok(shop.api.post("/api/wb-memory/file", log))
    for _ in range(3):
        sweep(shop, clock)
    assert [request.prompt.split("\n")[-1][:2] for request in scripted.requests] == ["a1", "b1", "c1", "a1", "b1", "c1"]


def test_todays_log_needs_enough_new_lines_and_quiet(shop, scripted):
    def pending(text, age):
        shop.write("2026-03-20.md", text)
        os.utime(shop.folder / "2026-03-20.md", (time.time() - age,) * 2)
        return bool(shop.status()["distill"]["pendingDates"])

    assert [pending(LOG, 600), pending(LOG * 9, 10), pending(LOG * 9, 600)] == [False, False, True]
    shop.set(dailyDistill=False)
    assert not pending(LOG * 9, 600)


def test_a_receipt_in_the_file_keeps_a_chunk_from_being_distilled_again(shop, scripted):
    shop.write("2026-03-02.md", LOG)
    scripted.say(NGINX)
    shop.sweep_by_hand()
    LogCursor.objects.all().delete()
    shop.sweep_by_hand()
    assert len(scripted.requests) == 1


def test_an_entry_that_differs_is_offered_as_a_correction(shop, scripted, site):
    shop.copy("memory-wb")
    shop.write("2026-03-08.md", LOG)  # from before 14 days were corrected to 35
    before = shop.files()["MEMORY.md"]
    scripted.say(
        "## Database backup retention\nNightly database backups are kept for 90 days.\n"
        "## Backups\nnightly database backups are kept for 14 days\n"
    )
    shop.sweep_by_hand()
    [proposal] = shop.proposals()
    assert (proposal["action"], shop.files()["MEMORY.md"]) == ("correct", before)
    ok(shop.api.post(f"proposals/{proposal['id']}/approve"))
    recalled = shop.context("database backup retention")["recall"]
    assert ("90 days" in recalled, "35 days" in recalled) == (True, False)
    ok(shop.api.post(f"proposals/{proposal['id']}/undo"))
    assert shop.files()["MEMORY.md"] == before
    shop.write("MEMORY.md", shop.read().replace("35 days", "36 days"))
    assert shop.api.post(f"proposals/{proposal['id']}/approve").status_code == 409


def test_a_correction_to_a_long_section_replaces_one_fact_and_keeps_the_rest(shop):
    shop.copy("memory-en")
    text = "The thermal printer prints blank shipping labels unless the density is `300dpi`."
    assert shop.tool("memory_save", title="Blank labels", text=text)["result"] == "proposed"
    ok(shop.api.post(f"proposals/{shop.proposals()[0]['id']}/approve"))
    body = entries.parse(shop.read()).current[-1].body
    assert ["300dpi" in body, "203dpi" in body, "Gift cards" in body, "8177" in body] == [True, False, True, True]


def test_the_opposite_of_an_entry_is_not_a_repeat_and_can_be_kept_beside_it(shop, site):
    shop.write("MEMORY.md", "## Package manager\nNever install packages with pnpm.\n")
    assert shop.tool("memory_save", title="Docs site", text="Install packages with pnpm.")["result"] == "proposed"
    proposal = shop.proposals()[0]["id"]
    site.post(f"/memory/proposals/{proposal}/keep-both")
    ok(shop.api.post(f"proposals/{proposal}/approve"))
    assert [entry.title for entry in entries.parse(shop.read()).current] == ["Package manager", "Docs site"]


def many_entries(count):
    return "# M\n\n" + "".join(
        f"<!-- date: 2026-01-{n + 1:02} -->\n## Topic{n}\nRun `tool{n}` on port 81{n:02}.{' Really, truly.' * 9}\n\n"
        for n in range(count)
    )


def test_cold_entries_leave_recall_but_not_search_and_can_come_back(shop, scripted, clock):
    shop.set(memoryCharThreshold=1500)
    shop.write("MEMORY.md", many_entries(10))
    sweep(shop, clock)
    assert len(shop.read()) <= 1200
    assert shop.read("archive/MEMORY.bak-2026-03-20.md") == many_entries(10)
    assert shop.context("topic0")["recall"].count("tool0") == 0
    assert shop.tool("memory_search", q="topic0")["hits"][0]["source"] == "cold"

    cold = ok(shop.get("cold"))
    assert shop.post("cold", id=cold["entries"][0]["id"], revision="stale").status_code == 409
    ok(shop.post("cold", id=cold["entries"][0]["id"], revision=cold["revision"]))
    shop.set(memoryCharThreshold=1000)
    shop.sweep_by_hand()
    assert "tool0" in shop.context("topic0")["recall"]
    assert "tool0" not in shop.read("MEMORY-archive.md")


def test_markers_count_towards_no_size(shop, scripted, clock):
    def sizes():
        return shop.status()["memory"]["chars"], ok(shop.post("gc", dry_run=True))["memCheck"]["size"]

    size = len(many_entries(30))
    shop.set(memoryCharThreshold=size)
    shop.write("MEMORY.md", many_entries(30))
    ok(shop.post("memories", action="migrate", revision=ok(shop.get("memories"))["revision"]))
    sweep(shop, clock)
    assert (sizes(), shop.status()["cold"]["count"], scripted.requests) == ((size, size), 0, [])
    shop.set(memoryCharThreshold=size - 1)
    sweep(shop, clock)
    assert [entry["chars"] for entry in ok(shop.get("cold"))["entries"]] == [len(many_entries(1)) - 6] * 7


@pytest.mark.parametrize("path", ["route", "page", "tool", "distillation"])
def test_a_correction_keeps_the_tags_and_importance(shop, scripted, site, path):
    title, new = "Session store", "Sessions are kept on port 6380."
    shop.write("MEMORY.md", f"<!-- tags: valkey,ci/cd / importance: high -->\n## {title}\n{new.replace('80', '79')}\n")
    form = {"action": "correct", "reason": "Moved", "title": title, "body": new}
    key, form["revision"] = entries.parse(shop.read()).entries[0].key, ok(shop.get("memories"))["revision"]
    if path == "route":
        ok(shop.post("memories", id=key, **form))
    elif path == "page":
        site.post("/memory/entries/act?workspace=shop-api", {"key": key, **form})
    else:
        if path == "tool":
            shop.tool("memory_save", title=title, text=new)
        else:
            shop.write("2026-03-02.md", LOG)
            scripted.say(f"<!-- tags: ports / importance: medium -->\n## {title}\n{new}")
            shop.sweep_by_hand()
        ok(shop.api.post(f"proposals/{shop.proposals()[0]['id']}/approve"))
    [entry] = entries.parse(shop.read()).current
    assert (entry.metadata.tags[:2], entry.metadata.importance) == (("valkey", "ci/cd"), "high")
    assert "6380" in shop.context("restart valkey")["recall"]


def test_without_a_model_nothing_is_moved_until_someone_asks(shop, clock):
    shop.set(memoryCharThreshold=1500)
    shop.write("MEMORY.md", many_entries(10))
    sweep(shop, clock)
    assert shop.read() == many_entries(10)
    assert shop.sweep_by_hand()["results"][0]["archived"] == 4


def test_a_compaction_is_checked_proposed_and_applied_with_a_backup(shop, scripted, clock):
    shop.set(memoryCharThreshold=600)
    shop.write("MEMORY.md", many_entries(4))
    short = many_entries(4).replace(" Really, truly.", "")
    scripted.say(short.replace("`tool1`", "it").replace("8102", "it"), short)
    sweep(shop, clock)
    assert "tool1, 8102" in scripted.last.prompt
    [proposal] = shop.proposals()
    assert shop.read() == many_entries(4)
    sweep(shop, clock, timedelta(days=1))
    assert len(scripted.requests) == 2

    shop.tool("memory_save", title="Newer", text="Saved while it waited.")
    before = shop.read()
    ok(shop.api.post(f"proposals/{proposal['id']}/approve"))
    assert ("Really" in shop.read(), "Saved while it waited." in shop.read()) == (False, True)
    assert shop.read("archive/MEMORY.bak-2026-03-21.md") == before


def test_prose_in_place_of_entries_is_refused_and_not_asked_for_again_that_day(shop, scripted, clock):
    shop.set(memoryCharThreshold=600, compactRetryFeedback=False)
    shop.write("MEMORY.md", many_entries(4))
    scripted.default = "These notes are about some tools."
    sweep(shop, clock)
    sweep(shop, clock)
    assert (len(scripted.requests), shop.proposals(), shop.status()["compact"]["ok"]) == (1, [], False)


def test_candidates_are_merged_and_one_that_arrives_meanwhile_is_kept(shop, scripted, home):
    folder = home / "profiles" / str(shop.api.user.pk)
    ok(shop.api.put("memory/profile", {"content": "---\nowner: me\n---\n# Me\n## Style\nTerse.\n"}))
    shop.tool("memory_save", kind="profile", text="Answers in Welsh")

    def merge(request):
        with (folder / "USER-CANDIDATES.md").open("a", encoding="utf-8") as file:
            file.write("- Uses Vim\n")
        return "# Me\n## Style\nTerse, in Welsh."

    scripted.say("Sure, I have merged them!", merge)
    shop.sweep_by_hand()
    assert ok(shop.api.get("memory/profile"))["content"].endswith("Terse.\n")
    shop.sweep_by_hand()
    profile = ok(shop.api.get("memory/profile"))
    assert profile["content"] == "---\nowner: me\n---\n# Me\n## Style\nTerse, in Welsh.\n"
    assert profile["candidates"] == ["- Uses Vim"]
    assert (folder / "USER.md.bak").read_text().endswith("Terse.\n")
    assert "Welsh" in (folder / "USER-CANDIDATES.log").read_text()


@pytest.fixture
def untidy(shop):
    shop.copy("memory-wb")
    old = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp() * 1000)
    names = ["2026-03-19.md", "2026-01-05.md", "PINNED.md", "archive/2024-01-01.md", f".trash/{old}/gone.md"]
    for name in [*names, "archive/MEMORY.lifecycle-1000000000000-0123456789ab.md"]:
        shop.write(name, name)
    return shop


def test_cleanup_previews_then_archives_and_trashes(untidy):
    before = untidy.files()
    preview = ok(untidy.post("gc", dry_run=True))
    assert untidy.files() == before
    assert preview["memCheck"]["expired"] == ["运费模板缓存"]
    done = ok(untidy.post("gc"))
    assert (done["logGc"]["moved"], done["trashGc"]["cleaned"], done["archiveGc"]["cleaned"]) == (1, 1, 2)
    after = untidy.files()
    assert len(set(before) - set(after)) == 4
    assert after["archive/2026-01-05.md"] == b"2026-01-05.md"
    assert after["PINNED.md"] == before["PINNED.md"]
    trashed = sorted(data for name, data in after.items() if name.startswith(".trash"))
    assert trashed == [b"archive/2024-01-01.md", b"archive/MEMORY.lifecycle-1000000000000-0123456789ab.md"]


def test_cleanup_obeys_its_switch_and_zero_keeps_for_ever(untidy):
    before = untidy.files()
    untidy.set(gcEnabled=False)
    assert ok(untidy.post("gc"))["skipped"] == "disabled"
    untidy.set(gcEnabled=True, trashRetentionDays=0, archiveRetentionDays=0, logRetentionDays=400)
    ok(untidy.post("gc"))
    assert untidy.files() == before


def test_a_damaged_bookkeeping_file_is_reported_and_left_alone(shop):
    shop.copy("memory-wb")
    shop.write("heat.json", "{oops")
    shop.context("database backup")
    assert "heat.json is damaged" in json.dumps(shop.sweep_by_hand())
    assert shop.read("heat.json") == "{oops"
