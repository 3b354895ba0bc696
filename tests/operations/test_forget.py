import json
import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from memoryhub.jobs import leases, queue
from memoryhub.jobs.kinds import Lane
from memoryhub.jobs.models import Job
from memoryhub.journal.models import Event, Session, Turn, TurnNote
from memoryhub.operations import pausing
from memoryhub.operations.jobs import expire
from memoryhub.operations.retention import EXPIRED
from memoryhub.phrases import freeze, phrase
from memoryhub.review.models import Proposal
from memoryhub.store.erasing.rows import Rows
from memoryhub.workspaces.models import Role
from tests.support.api import CWD, ok, turn

TEXT = "Blue Heron 7731"
OTHER = "/no-such-folder/billing"


def stored():
    tables = apps.get_models(include_auto_created=True)
    rows = {table._meta.label: list(table._base_manager.order_by("pk").values()) for table in tables}
    return json.dumps(rows, default=str, ensure_ascii=False).lower()


def asked(api, session="s1", cwd=CWD):
    return [each["user"] for each in api.items("turns", session=session, cwd=cwd)]


def tell(api, **where):
    tool = {"name": "bash", "arguments": {"command": f'grep "{TEXT}" notes'}, "result": f"notes: {TEXT}", "ok": True}
    return api.ingest(turn(1, f"Who is {TEXT}?", f"{TEXT} is a client.", tools=[tool]), turn(2, "Thanks."), **where)


def test_a_preview_changes_nothing_and_counts_what_forgetting_then_changes(api):
    tell(api)
    before = stored()
    preview = ok(api.post("forget", {"text": TEXT, "dry_run": True}))
    assert stored() == before
    assert preview["changed"] == {"journal events": 4, "turns": 1, "session titles": 1}
    done = ok(api.post("forget", {"text": TEXT}))
    assert (done["dry_run"], done["changed"]) == (False, preview["changed"])
    assert "heron" not in json.dumps([preview, done]).lower()


def test_a_text_goes_from_every_table_and_the_rest_stays(api, workspace):
    tell(api)
    TurnNote.objects.create(turn=Turn.objects.get(number=1), text=f"{TEXT} pays late.")
    Proposal.objects.create(
        workspace=workspace, plugin="distill", name="blue-heron-7731", content=TEXT, data={"draft": TEXT}
    )
    queue.enqueue(expire, "failed", workspace=workspace, delay=60)
    Job.objects.filter(key="failed").update(stored_reason=freeze(phrase("Cannot read %(name)s.", name=TEXT)))
    ok(api.put("providers/local", {"protocol": "agent"}))
    api.configure("models", {"provider": "local", "model": TEXT})
    api.configure("models", {"provider": None, "model": None})
    ok(api.post("forget", {"text": TEXT}))
    assert not re.findall(".{,200}heron.{,40}", stored())
    assert asked(api) == ["Who is [REDACTED]?", "Thanks."]
    assert json.loads(Event.objects.get(kind="tool_call").text) == {"command": 'grep "[REDACTED]" notes'}
    assert Job.objects.get(key="failed").reason == "Cannot read [REDACTED]."


def test_only_whole_words_go_unless_asked_and_a_preview_quotes_them(api, site):
    api.ingest("Ask Mark about the benchmark, Mark says.")
    preview = ok(api.post("forget", {"text": "mark", "dry_run": True}))
    excerpt = next(each for each in preview["excerpts"] if each["place"] == "turns")
    assert (excerpt["before"], excerpt["after"]) == ("Ask ", " about the benchmark, [REDACTED] says.")
    assert "Ask Mark" in site.get(excerpt["url"]).text
    assert "Longer words" in [each["where"] for each in preview["unreachable"]]
    ok(api.post("forget", {"text": "mark"}))
    api.ingest("Mark marks it.", session="later")
    assert asked(api) == ["Ask [REDACTED] about the benchmark, [REDACTED] says."]
    assert asked(api, "later") == ["[REDACTED] marks it."]
    ok(api.post("forget", {"text": "mark", "whole_words": False}))
    assert asked(api, "later") == ["[REDACTED] [REDACTED]s it."]


def test_a_message_that_arrives_between_the_search_and_the_write_is_kept(api, monkeypatch):
    tell(api)
    write = Rows._write

    def late(rows, *given):
        if rows.model is Turn:
            Turn.objects.filter(number=1).update(user_messages=[f"Who is {TEXT}?", "And since when?"])
        write(rows, *given)

    monkeypatch.setattr(Rows, "_write", late)
    ok(api.post("forget", {"text": TEXT}))
    assert asked(api)[0] == "Who is [REDACTED]?\n\nAnd since when?"


def test_a_forgotten_text_stays_out_until_it_is_allowed_again(api):
    ok(api.post("forget", {"text": TEXT}))
    tell(api, session="later", cwd=OTHER)
    assert "heron" not in stored()
    [record] = api.items("forget/records")
    assert (record["kind"], record["user"], record["kept_out"]) == ("text", "owner", True)
    ok(api.post(f"forget/records/{record['id']}/lift"))
    tell(api)
    assert asked(api)[0] == f"Who is {TEXT}?"


def test_a_session_goes_with_its_subagents_and_does_not_come_back(api, workspace):
    tell(api, session="private-one")
    tell(api, session="helper", parentSession="private-one", origin="subagent")
    api.ingest("Keep this.", session="kept")
    Proposal.objects.create(workspace=workspace, content=TEXT).turns.set(Turn.objects.filter(session__key="helper"))
    report = ok(api.post("forget", {"session": "private-one"}))
    assert [each["id"] for each in report["sessions"]] == ["private-one", "helper"]
    assert tell(api, session="private-one")["forgotten"] == 1
    assert [each["id"] for each in api.items("sessions")] == ["kept"]
    assert "heron" not in stored() and "private-one" not in stored()
    assert ok(api.post("forget", {"session": "private-one"}))["total"] == 0
    ok(api.post(f"forget/records/{api.items('forget/records')[0]['id']}/lift"))
    assert tell(api, session="private-one")["accepted"] == 2


def test_names_that_hold_the_text_are_listed_as_out_of_reach(api, project):
    api.ingest("Hello.", session="about-heron-7731", cwd=project)
    api.ingest("Hello.", cwd="/no-such-folder/heron-7731")
    ok(api.put("providers/local", {"protocol": "agent"}))
    api.configure("models", {"provider": "local", "model": "heron-7731"})
    places = [each["where"] for each in ok(api.post("forget", {"text": "heron-7731"}))["unreachable"]]
    assert {"about-[REDACTED]", "[REDACTED]", "models: model", str(project / ".git")} <= set(places)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({}, 422),
        ({"text": TEXT, "session": "s1"}, 422),
        ({"text": ""}, 422),
        ({"text": " the "}, 422),
        ({"text": "鹭"}, 422),
        ({"text": "-----"}, 422),
        ({"text": "redact"}, 422),
        ({"text": TEXT, "dryRun": True}, 422),
        ({"text": "x" * 10_001}, 413),
        ({"session": "unknown"}, 404),
        ({"text": TEXT, "cwd": OTHER}, 404),
    ],
)
def test_an_unclear_request_is_refused_and_changes_nothing(api, body, status):
    tell(api)
    before = stored()
    response = api.post("forget", body)
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert stored() == before


def test_only_admins_forget_and_only_in_their_own_workspaces(api, member, workspace):
    tell(api)
    tell(api, session="elsewhere", cwd=OTHER)
    admin, reviewer = member("ada", workspace, Role.ADMIN), member("rui", workspace, Role.REVIEWER)
    assert reviewer.post("forget", {"text": TEXT, "dry_run": True}).status_code == 403
    assert reviewer.post("forget", {"text": TEXT, "cwd": CWD}).status_code == 403
    assert admin.post("forget", {"session": "elsewhere"}).status_code == 404
    ok(admin.post("forget", {"text": TEXT}))
    tell(api, session="later", cwd=OTHER)
    assert asked(api)[0] == "Who is [REDACTED]?"
    assert asked(api, "elsewhere", OTHER)[0] == asked(api, "later", OTHER)[0] == f"Who is {TEXT}?"

    ok(api.post("forget", {"text": "Another text"}))
    site_wide, theirs = api.items("forget/records")
    assert admin.items("forget/records") == [theirs] and reviewer.items("forget/records") == []
    assert admin.post(f"forget/records/{site_wide['id']}/lift").status_code == 404


def test_the_page_previews_before_it_forgets(api, site):
    tell(api)
    form = {"kind": "session", "value": "s1", "scope": "all"}
    assert 'value="s1"' in site.get("/forget/?session=s1").text
    assert "This would change" in site.post("/forget/", form).text
    assert Session.objects.exists()
    assert "Kept out" in site.post("/forget/", form | {"confirmed": "1"}).text
    assert not Session.objects.exists()


def test_no_job_starts_during_a_pause_and_a_dead_holder_ends_it(db, run_jobs, time_machine):
    queue.enqueue(expire)
    with pausing.jobs_paused():
        assert run_jobs() == 0
        time_machine.move_to(timezone.now() + leases.LEASE + timedelta(seconds=1))
        assert run_jobs() == 2
        assert not Job.objects.filter(kind=leases.PAUSE).exists()


def test_nothing_is_forgotten_under_a_job_that_is_still_writing(api, monkeypatch):
    monkeypatch.setattr(pausing, "_QUICK_JOBS_SECONDS", 0.1)
    tell(api)
    queue.enqueue(expire)
    leases.held.discard(leases.claim(Lane.FAST).claim)
    assert api.post("forget", {"text": TEXT}).status_code == 503
    assert asked(api)[0] == f"Who is {TEXT}?"
    assert not Job.objects.filter(kind=leases.PAUSE).exists()


def test_old_tool_output_expires_only_once_retention_is_set(api, site, run_jobs):
    def output():
        return list(Event.objects.filter(kind="tool_result").order_by("seq").values_list("text", flat=True))

    tools = [{"name": "bash", "arguments": "ls", "result": "a.txt"}]
    api.ingest(turn(1, tools=tools, time=timezone.now() - timedelta(days=31)), turn(2, tools=tools))
    run_jobs(periodic=True)
    assert output() == ["a.txt", "a.txt"]
    assert site.post("/forget/retention", {"days": "a week"}).status_code == 422
    site.post("/forget/retention", {"days": "30"})
    run_jobs()
    assert output() == [EXPIRED, "a.txt"]
    assert asked(api) == ["Why does the build fail?"] * 2
