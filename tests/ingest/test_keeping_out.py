"""What never reaches the journal, whoever sends it."""

import json

import pytest

from memoryhub.config import secrets
from memoryhub.config.models import Fingerprint
from memoryhub.workspaces.models import Role
from tests.operations.test_forget import asked, stored
from tests.support.api import CWD, ok, turn

SECRET = "Tq7" + "@marmot" + "X2"
URL = "postgres://app:" + SECRET.replace("@", "%40") + "@db/shop"


def on_disk(home):
    return " ".join(f"{path.name} {path.read_text()}" for path in home.rglob("*.md")).lower()


@pytest.mark.parametrize("later", [False, True])
def test_a_secret_that_was_given_away_is_masked_wherever_it_comes_again(api, run_jobs, home, later):
    api.configure("knowledge", {"salience": {"minScore": 0}})
    tool = {"name": "bash", "arguments": {"command": "cat tq7-marmotx2.txt"}, "result": SECRET.upper()}
    bare = turn(2, f"{SECRET} 试试这个", f"Tried {SECRET}.", tools=[tool])
    if later:
        api.ingest(f"Connect to {URL}", session="first")
    api.ingest(bare, turn(3, f"Connect to {URL}" if not later else "Thanks."))
    api.context(f"why does {SECRET} fail")
    api.tool("memory_save", text=f"The database takes {SECRET} now.")
    run_jobs()
    assert asked(api)[0] == "[REDACTED] 试试这个"
    assert "marmot" not in stored() + on_disk(home) and "试试" in on_disk(home)
    api.ingest(SECRET, cwd="/no-such-folder/other")
    assert asked(api, cwd="/no-such-folder/other") == [SECRET]


@pytest.mark.parametrize("how", ["prompt", "note"])
def test_so_is_one_that_a_prompt_or_a_note_gave_away(api, home, how):
    api.context(f"Connect to {URL}") if how == "prompt" else api.tool("memory_save", text=f"Connect to {URL}")
    api.tool("memory_save", text=f"Staging takes {SECRET} for ann.")
    api.ingest(f"$DUMP -uroot -p{SECRET} shop")
    assert asked(api) == ["$DUMP -uroot -p[REDACTED] shop"] and "marmot" not in stored() + on_disk(home)


@pytest.mark.parametrize("word", ["postgres", "test-token", "shop_user", "12345678", "argon2id", "HMAC-SHA256"])
def test_a_password_that_is_also_a_word_is_masked_only_where_it_is_one(api, word):
    api.ingest(f"postgres://app:{word}@db/shop", f"Restart {word} now")
    assert asked(api) == ["postgres://app:[REDACTED]@db/shop", f"Restart {word} now"]


def test_only_the_newest_secrets_are_kept_and_none_applies_with_redaction_off(api, monkeypatch):
    monkeypatch.setattr(secrets, "MOST_SPELLINGS", 3)
    api.ingest(*(f"DB_PASSWORD=Tq{number}marmotX2" for number in range(3)), session="many")
    api.ingest(f"DB_PASSWORD=Tq9marmot{'X2'}", session="last")
    api.ingest("Tq9marmotX2")
    assert asked(api) == ["[REDACTED]"] and Fingerprint.objects.count() == 3
    api.configure("knowledge", {"redact": {"enabled": False}})
    api.ingest("Tq9marmotX2", session="off")
    assert asked(api, "off") == ["Tq9marmotX2"]


def test_private_text_is_dropped_at_every_way_in(api, run_jobs, home):
    text = "The rota is on the wiki. <private>My salary is secret.</private>"
    api.ingest(turn(1, text, text, tools=[{"name": "write", "arguments": {"content": text}, "result": text}]))
    api.context(text)
    api.tool("memory_save", text=text)
    api.tool("knowledge_note", title="Rota", finding=text)
    api.tool("lesson_propose", text=text)
    run_jobs()
    assert asked(api)[0].strip() == "The rota is on the wiki."
    assert "salary" not in stored() + on_disk(home)


def test_a_marked_folder_is_kept_out_of_the_api_too(api, project):
    (project / ".memoryhub-ignore").touch()
    inside = {"session": {"id": "hidden", "cwd": str(project / "src")}, "turns": [turn(1, "my salary")]}
    assert ok(api.post("ingest", inside))["accepted"] == 0
    other = {"session": {"id": "open", "cwd": CWD}, "turns": [turn(1)]}
    assert ok(api.post("ingest/batch", {"sessions": [inside, other]}))["accepted"] == 1
    assert api.context("my salary", project)["system"] == ""
    saved = api.post("tools/memory_save", {"cwd": str(project), "args": {"text": "my salary"}})
    assert saved.status_code == 403 and ".memoryhub-ignore" in saved.json()["error"]
    assert "salary" not in stored() and len(api.items("workspaces")) == 1


def test_doctor_tells_a_viewer_that_nothing_is_recorded(member, workspace, monkeypatch):
    monkeypatch.setattr("memoryhub.hosts.status.ROLL_CALL_SECONDS", 0)
    said = {role: json.dumps(member(role.name, workspace, role).items("doctor")) for role in Role}
    assert [role for role, text in said.items() if "you are a viewer" in text] == [Role.VIEWER]
