import io
from datetime import timedelta

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.utils import timezone

from memoryhub.hosts import status
from tests.support.model import Reply


def problems(*arguments):
    output = io.StringIO()
    with pytest.raises(CommandError, match="Problems found"):
        call_command("doctor", *arguments, stdout=output)
    return output.getvalue()


def test_a_sound_setup_passes(hub, run, user_home):
    (user_home / ".gemini").mkdir()
    (user_home / ".gemini/settings.json").write_text("// Never connected, so its comments are no problem\n{}")
    for host in ("dsh", "claude-code", "codex"):
        run("connect", host, "--url", hub.url, "--token", hub.token)
    output = run("doctor")
    for line in ("Token: accepted", "Worker: ", "dsh: connected", "Claude Code: connected", "Codex: connected"):
        assert f"[ok] {line}" in output
    assert "Codex: it has not called memoryhub yet.\n     Start Codex and trust" in output


def test_a_wrong_token_is_named(hub):
    assert "does not accept the token" in problems("--url", hub.url, "--token", "mh_wrong")


def test_a_stopped_server_is_named(stopped_server):
    assert "memoryhub serve" in problems("--url", stopped_server.url, "--token", "mh_any")


def test_damaged_settings_are_named_with_their_fix(hub, run, user_home):
    for host in ("dsh", "claude-code", "codex"):
        run("connect", host, "--url", hub.url, "--token", hub.token)
    (user_home / "dsh/memoryhub/memoryhub.mjs").write_text("// an older one")
    (user_home / "claude/settings.json").write_text("{")
    with (user_home / "codex/config.toml").open("a") as config:
        config.write("[features]\nhooks = false\n")
    output = problems()
    assert "out of date: memoryhub.mjs" in output
    assert "memoryhub connect dsh" in output
    assert "settings.json cannot be parsed" in output
    assert "Remove features.hooks = false" in output


def test_a_missing_worker_is_named(api, monkeypatch):
    monkeypatch.setattr(status, "ROLL_CALL_SECONDS", 0)
    worker = api.items("doctor")[0]
    assert (worker["ok"], worker["text"]) == (False, "Worker: takes no jobs.")


def test_a_route_whose_calls_fail_is_named(api, model, run_jobs, monkeypatch):
    monkeypatch.setattr(status, "ROLL_CALL_SECONDS", 0)
    api.use_model(model)
    assert "Model route: scripted/scripted-1." in [item["text"] for item in api.items("doctor") if item["ok"]]
    model.default = Reply(status=401)
    api.ingest("Always use tabs.", "Never use spaces.", "Thanks.")
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        run_jobs()
        failed = [item["text"] for item in api.items("doctor") if not item["ok"]]
    assert any(text.startswith("Model route scripted/scripted-1: ") for text in failed)
    assert any(text.startswith("Jobs: ") for text in failed)
