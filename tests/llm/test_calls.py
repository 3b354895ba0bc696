import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memoryhub.jobs.kinds import Wait
from memoryhub.llm import calls, usage
from memoryhub.llm.failures import ModelFailure
from memoryhub.llm.replies import extract_json
from tests.support.api import ok
from tests.support.model import Reply
from tests.support.server import eventually

both_protocols = pytest.mark.parametrize("protocol", ["openai", "anthropic"])


def ask(**changes):
    options = {"plugin": "memory", "purpose": "Test", "workspace": None, "system": "Be brief.", "prompt": "Hello"}
    return calls.ask(calls.find_route(), **options | {"max_tokens": 100, "timeout": 30} | changes)


def last_call(api):
    return api.items("usage/calls")[0]


@both_protocols
def test_it_asks_and_records_the_call(api, model, workspace, protocol):
    api.use_model(model, protocol)
    model.say(Reply('<think>Hm.</think>Sure: {"a": 1}', think="private", usage=(120, 30)))

    assert ask(parse=extract_json, workspace=workspace) == {"a": 1}

    assert (model.last.system, model.last.prompt, model.last.body["max_tokens"]) == ("Be brief.", "Hello", 100)
    assert model.last.path == {"openai": "/chat/completions", "anthropic": "/v1/messages"}[protocol]
    assert "not-a-key" in model.last.headers["authorization" if protocol == "openai" else "x-api-key"]
    expected = {
        "plugin": "memory",
        "workspace": workspace.slug,
        "input_tokens": 120,
        "output_tokens": 30,
        "outcome": "ok",
    }
    assert last_call(api).items() >= expected.items()
    report = ok(api.get("usage"))
    assert report["today"] == {"used": 150, "cap": 1_000_000, "reached": False}
    assert report["days"][-1]["by_plugin"] == {"memory": 150}


@both_protocols
@pytest.mark.parametrize(
    ("reply", "outcome", "says"),
    [
        (Reply("  \n"), "blank", "blank"),
        (Reply("<think>And so"), "blank", "blank"),
        (Reply('{"a": 1}', cut=True), "cut", "100 tokens"),
        (Reply('{"a": 1}', ending="aborted"), "broken", "provider broke off.*aborted"),
        (Reply("{}", ending="insufficient_system_resource"), "broken", "provider broke off"),
        (Reply("No JSON here."), "invalid", "no valid JSON"),
        (Reply(body="<html>Welcome</html>"), "invalid", "Welcome"),
        (Reply(body='{"choices": [], "content": 3}'), "invalid", "expected format"),
        (Reply(status=401, error="Bad key not-a-key"), "rejected", r"API key.*Bad key \[REDACTED\]"),
        (Reply(status=402), "rejected", "no credit"),
        (Reply(status=503), "rejected", "overloaded"),
        (Reply(status=307, headers={"Location": "/v2/messages"}), "rejected", "Redirects"),
        (Reply("{}", drop=True), "unreachable", "connection"),
    ],
)
def test_a_bad_reply_is_a_visible_failure(api, model, protocol, reply, outcome, says):
    api.use_model(model, protocol)
    model.say(reply, "{}")

    with pytest.raises(ModelFailure, match=says):
        ask(parse=extract_json)

    assert len(model.requests) == 1
    assert [call["outcome"] for call in ok(api.get("usage"))["failing"]] == [outcome]
    ask(parse=extract_json)
    assert usage.failing_routes() == []


@pytest.mark.parametrize("reply", [Reply("late", delay=60), Reply("queued", trickle=60)])
def test_the_deadline_is_for_the_whole_call(api, model, reply):
    api.use_model(model)
    model.say(reply)
    with pytest.raises(ModelFailure, match="in time"):
        ask(timeout=0.3)
    call = last_call(api)
    assert (call["outcome"], call["estimated"], call["output_tokens"]) == ("timeout", True, 0)
    assert call["input_tokens"] > 0


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"retry-after-ms": "1500", "Retry-After": "2"}, 1.5),
        ({"Retry-After": "Wed, 01 Jan 2031 00:01:00 GMT"}, 60),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "Wed, 01 Jan 99999 00:01:00 GMT"}, None),
    ],
)
def test_it_passes_on_retry_after(api, model, headers, seconds):
    api.use_model(model)
    model.say(Reply(status=429, headers=headers))
    with time_machine.travel("2031-01-01 00:00+00:00", tick=False), pytest.raises(ModelFailure) as failure:
        ask()
    assert failure.value.retry_after == seconds
    assert usage.calls_in(None).get().tokens == 0


def test_it_drops_options_that_a_server_turns_down(api, model):
    api.use_model(model)
    model.say(Reply(status=400, error="Use max_completion_tokens"), Reply(status=400, error="No response_format"))
    model.say(Reply(status=400, error='"tiny" does not support thinking'), "{}")
    assert ask(json_mode=True) == "{}"
    assert "response_format" in model.requests[0].body
    assert set(model.last.body) == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(("preset", "more"), [("llama-cpp", {"schema": {"type": "object"}}), ("deepseek", {})])
def test_json_is_asked_for_in_the_form_that_the_provider_enforces(api, model, preset, more):
    api.use_model(model)
    api.put("providers/scripted", {"protocol": "openai", "base_url": model.url, "preset": preset})
    model.say("{}")
    ask(json_mode=True)
    assert model.last.body["response_format"] == {"type": "json_object", **more}


def test_prompt_and_reply_are_redacted(api, model):
    api.use_model(model)
    model.say("Log in with password=hunter2 there.")
    assert ask(prompt="my password is Xk9mQ2vL") == "Log in with password=[REDACTED] there."
    assert model.last.prompt == "my password is [REDACTED]"


def test_a_call_without_counts_is_estimated(api, model):
    api.use_model(model)
    model.say(Reply(body='{"choices": [{"message": {"content": "12345678"}}]}'))
    ask()
    assert (last_call(api)["estimated"], last_call(api)["output_tokens"]) == (True, 2)


def test_the_cap_makes_work_wait_until_it_is_raised_or_the_day_ends(api, model):
    api.use_model(model)
    api.configure("models", {"dailyTokenCap": 1000})
    model.default = Reply("OK.", usage=(900, 50))
    ask()
    with pytest.raises(Wait, match="1,000") as wait:
        ask()
    assert len(model.requests) == 1
    assert usage.budget().reached

    api.configure("models", {"dailyTokenCap": 1500})
    assert not usage.budget().reached
    ask()
    assert timezone.now() < wait.value.until <= timezone.now() + timedelta(hours=25)
    with time_machine.travel(wait.value.until + timedelta(seconds=1)):
        ask()
        assert usage.budget().used == 950


def test_the_cap_holds_under_concurrent_calls(server, model):
    server.use_model(model)
    server.configure("models", {"dailyTokenCap": 24_000})  # room for three connection tests
    gate = threading.Event()
    model.default = Reply("ready", usage=(5000, 2000), gate=gate)
    with ThreadPoolExecutor(8) as pool:
        tests = [pool.submit(server.post, "providers/scripted/test", model="m") for _ in range(8)]
        try:
            eventually(lambda: sum(test.done() for test in tests) >= 5, timeout=40)
        finally:
            gate.set()
    assert sum(ok(test.result())["ok"] for test in tests) == len(model.requests) == 3
    assert ok(server.get("usage"))["today"]["used"] == 21_000


def test_a_route_to_a_missing_provider_waits_and_does_not_fall_back(api, model):
    api.use_model(model)
    route = calls.find_route("elsewhere", "big")
    with pytest.raises(Wait, match="elsewhere"):
        calls.embed(route, plugin="knowledge", purpose="Test", workspace=None, texts=["a"], timeout=5)
    assert model.requests == model.other_requests == []


def test_a_reply_is_dropped_if_something_was_forgotten_meanwhile(api, model):
    def parse_while_forgetting(text):
        usage.calls_in(None).update(outcome="interrupted")
        return text

    api.use_model(model)
    model.say(Reply("Stale.", usage=(10, 5)))
    with pytest.raises(Wait, match="dropped"):
        ask(parse=parse_while_forgetting)
    assert (last_call(api)["outcome"], usage.budget().used, usage.failing_routes()) == ("interrupted", 15, [])


def test_embeddings_are_metered(api, model):
    api.use_model(model)
    model.embed = lambda text: [len(text), 1]
    options = {"plugin": "knowledge", "purpose": "Test", "workspace": None, "timeout": 30}
    assert calls.embed(calls.find_route(), texts=["abc", "abcdefgh"], **options) == [[3, 1], [8, 1]]
    assert last_call(api)["input_tokens"] == 4
    model.embed = lambda text: []
    with pytest.raises(ModelFailure, match="expected format"):
        calls.embed(calls.find_route(), texts=["abc"], **options)


def test_a_proxy_is_used_though_a_socks_one_is_set_too_and_a_bad_one_is_named(api, model, monkeypatch):
    api.use_model(model)
    ok(api.put("providers/scripted", {"protocol": "openai", "base_url": "http://model.invalid", "api_key": ""}))
    monkeypatch.setenv("http_proxy", model.url)
    monkeypatch.setenv("all_proxy", model.url.replace("http", "socks5"))
    assert ask() == "OK."
    assert model.last.path == "http://model.invalid/chat/completions"
    monkeypatch.setenv("all_proxy", model.url.replace("http", "socks"))
    with pytest.raises(ModelFailure, match="proxy URL"):
        ask()
    assert last_call(api)["outcome"] == "unreachable"
