"""What real providers do, as the scripted server was taught to."""

import gzip
import random
import tracemalloc
from datetime import timedelta

import pytest
import time_machine
import zstandard
from django.utils import timezone

from memoryhub.jobs.kinds import KINDS, JobKind, Lane, Wait
from memoryhub.jobs.queue import enqueue
from memoryhub.llm import calls, client, fitting
from memoryhub.llm.failures import ModelFailure
from memoryhub.llm.presets import preset_for
from memoryhub.llm.protocols import Question
from tests.llm.test_calls import ask, last_call
from tests.support.api import ok
from tests.support.model import Reply

LONG = "START " + " ".join(f"word{number}" for number in range(3000)) + " END"


@pytest.fixture
def provide(api, model):
    def save(name="m", protocol="openai", **fields):
        ok(api.put("providers/p", {"protocol": protocol, "base_url": model.url, **fields}))
        api.configure("models", {"provider": "p", "model": name})

    return save


def limits(model):
    return [request.body["max_tokens"] for request in model.requests]


@pytest.mark.parametrize(
    ("preset", "protocol", "name", "sent"),
    [
        ("openai", "openai", "gpt-6-luna", {"reasoning_effort": "low", "max_completion_tokens": 4196}),
        ("anthropic", "anthropic", "claude", {"output_config": {"effort": "low"}, "max_tokens": 4196}),
        ("deepseek", "openai", "deepseek-flash", {"thinking": {"type": "disabled"}, "max_tokens": 100}),
        ("deepseek", "anthropic", "deepseek-flash", {"thinking": {"type": "disabled"}}),
        ("ollama", "openai", "qwen3", {"reasoning_effort": "none", "max_tokens": 100}),
        ("ollama", "openai", "gpt-oss:20b", {"reasoning_effort": "low", "max_tokens": 4196}),
    ],
)
def test_a_thinking_model_answers_the_first_call(provide, model, preset, protocol, name, sent):
    provide(name, protocol, preset=preset)
    model.thinks = 2500
    assert ask() == "OK."
    assert [request.body.items() >= sent.items() for request in model.requests] == [True]


@pytest.mark.parametrize(
    ("name", "url", "preset"),
    [
        ("mine", "https://api.deepseek.com/anthropic", "deepseek"),
        ("mine", "http://localhost:11434/v1", "ollama"),
        ("mine", "http://127.0.0.1:9931/v1", "llama-cpp"),
        ("Ollama", "http://gpu.example:1234/v1", "ollama"),
        ("mine", "http://gpu.example:8080/v1", "other"),
        ("mine", "", "other"),
    ],
)
def test_a_provider_saved_without_a_preset_gets_that_of_its_address_or_name(name, url, preset):
    assert preset_for("", name, url).name == preset


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_an_unknown_model_that_turns_out_to_think_gets_room_from_then_on(provide, model, protocol):
    provide(protocol=protocol)
    model.thinks = 2500
    assert ask() == ask(prompt="Another") == "OK."
    assert limits(model) == [100, 8392, 4196]


def test_a_cut_call_is_never_repeated_unchanged_and_leads_to_its_limit(provide, model, site):
    provide()
    model.default = Reply("On and on", cut=True)
    for _ in range(8):
        with pytest.raises(ModelFailure, match="Raise the limit"):
            ask()
    link = b'href="/settings/memory/#set-distillMaxTokens"'
    assert site.get("/models/").content.count(link) == 3  # the banner, and both calls
    assert b'id="set-distillMaxTokens"' in site.get("/settings/memory/").content
    model.default = "OK."
    ask(max_tokens=500)
    assert limits(model) == [100, 200, 500]


def test_a_silently_truncated_prompt_fails_until_the_context_size_is_given(api, provide, model):
    provide()
    model.context = 4096
    assert "read only 2050" in ok(api.post("providers/p/test", model="m"))["message"]
    for _ in range(2):
        with pytest.raises(ModelFailure, match="read only 2050"):
            ask(prompt=LONG)
    assert (len(model.requests), last_call(api)["outcome"]) == (2, "overflow")

    provide(context_tokens=4096)
    assert ask(prompt=LONG) == "OK."
    assert (model.last.system, model.last.prompt[:5], model.last.prompt[-3:]) == ("Be brief.", "START", "END")
    assert last_call(api)["shortened"]
    with pytest.raises(ModelFailure, match="does not fit"):
        ask(prompt=LONG, whole=True)
    model.say({"rules": ["Use pnpm."]}, {"rules": []})
    verdicts = [ok(api.post("providers/p/test", model="m"))["message"] for _ in range(2)]
    assert ("found the rule" in verdicts[0], "failed a test review" in verdicts[1]) == (True, True)


def test_ollamas_smallest_context_is_noticed_too(provide, model):
    provide(preset="ollama")
    model.context = 2048
    with pytest.raises(ModelFailure, match="read only 1026"):
        ask(prompt=LONG)


def test_a_reply_far_past_its_limit_is_refused(provide, model):
    provide()
    model.say("token=a " * 30_000)
    with pytest.raises(ModelFailure, match="far longer"):
        ask()


def test_a_fitted_question_keeps_its_instructions_and_stays_within_the_context():
    chance = random.Random(1)
    for _ in range(200):
        prompt = "".join(chance.choice(["word ", "汉字"]) * chance.randrange(2000) for _ in range(4))
        context, question = chance.randrange(1024, 9000), Question("m", "Be brief.", prompt, chance.randrange(1, 9000))
        sent = fitting.fitted(question, context)
        assert (sent.system, sent.prompt[:100]) == (question.system, prompt[:100])
        assert sent.max_tokens >= min(question.max_tokens, context // 3)
        assert fitting.tokens_in(sent) + sent.max_tokens <= context


@pytest.mark.parametrize(("fields", "allowed"), [({"preset": "ollama"}, 1), ({"calls_at_once": 2}, 2)])
def test_calls_past_the_number_at_a_time_wait_here(provide, model, fields, allowed):
    provide(**fields)

    def another(text):
        with pytest.raises(Wait, match="busy"):
            ask(parse=another)
            raise Wait("busy further in")

    ask(parse=another)
    assert len(model.requests) == allowed
    assert ask() == "OK."


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (400, "Your credit balance is too low to access the Anthropic API."),
        (400, "You have reached your specified workspace API usage limits."),
        (429, {"message": "No more.", "details": {"error_code": "enforced_spend_limit_reached"}}),
    ],
)
def test_no_credit_pauses_and_saving_retries_what_gave_up(api, provide, model, run_jobs, monkeypatch, status, error):
    provide(protocol="anthropic")
    model.default = Reply(status=status, error=error)
    monkeypatch.setitem(KINDS, "test.ask", JobKind("test.ask", "Ask", lambda job: ask(), Lane.MODEL, 2, None))
    enqueue(KINDS["test.ask"])
    made = []
    for minutes in (0, 59, 61, 200):
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            made.append(run_jobs())
    assert (made, "spending limit" in last_call(api)["error"]) == ([1, 0, 1, 0], True)
    model.default = "OK."
    provide(protocol="anthropic")
    run_jobs()
    assert last_call(api)["outcome"] == "ok"


def test_extra_headers_are_sent_kept_and_never_shown(api, site, provide, model):
    provide()
    form = {"protocol": "anthropic", "base_url": model.url, "headers": "anthropic-workspace-id: wrkspc_made_up\r\n"}
    site.post("/models/provider?edit=p", form)
    provide(protocol="anthropic")
    model.say(Reply(status=400, error="No workspace wrkspc_made_up"))
    with pytest.raises(ModelFailure, match="REDACTED"):
        ask()
    assert model.last.headers["anthropic-workspace-id"] == "wrkspc_made_up"
    assert ok(api.get("providers/p"))["headers"] == ["anthropic-workspace-id"]
    assert b"wrkspc_made_up" not in site.get("/models/provider?edit=p").content
    assert api.put("providers/p", {"protocol": "openai", "base_url": "http://elsewhere.invalid"}).status_code == 422


def test_one_long_text_does_not_block_the_embeddings_of_others(provide, model):
    def embed(*texts):
        return calls.embed(calls.find_route(), plugin="knowledge", purpose="T", workspace=None, texts=texts, timeout=30)

    provide()
    model.embed, model.batch_tokens = lambda text: [len(text), 1], 512
    assert embed("a", "b" * 6000, "cc") == [[1, 1], [1500, 1], [2, 1]]
    model.batch_tokens = 2
    assert embed("a", "b" * 100) == [[1, 1], [0, 0]]
    model.other_requests.clear()
    model.failure = Reply(status=500)
    with pytest.raises(ModelFailure, match="fault"):
        embed(*"abcdefgh")
    assert len(model.other_requests) == 2


def test_a_packed_reply_is_read_and_one_that_swells_is_refused_early(provide, model):
    provide()
    packed = {"Content-Encoding": "gzip"}
    answer = b'{"choices": [{"message": {"content": "Hello."}, "finish_reason": "stop"}]}'
    model.say(Reply(body=gzip.compress(answer), headers=packed))
    assert ask() == "Hello."
    bomb = gzip.compress(bytes(4 * client.REPLY_BYTES), 1)
    for reply, words in [
        (Reply(body=bomb, headers=packed), "too large"),
        (Reply(body=gzip.compress(bomb), headers={"Content-Encoding": "gzip, gzip"}), "expected format"),
        (Reply(body=zstandard.compress(bytes(4 * client.REPLY_BYTES)), headers={"Content-Encoding": "zstd"}), "format"),
        (Reply(body=b"[" + b"{}," * 5_000_000 + b"{}]"), "too large"),
    ]:
        model.say(reply)
        tracemalloc.start()
        with pytest.raises(ModelFailure, match=words):
            ask()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 3 * client.REPLY_BYTES


def test_knowledge_has_a_reply_limit_and_a_deadline_of_its_own(api, provide, model, run_jobs):
    provide()
    api.configure("distill", {"enabled": False})
    api.configure("knowledge", {"salience": {"minScore": 0}, "distill": {"enabled": True, "maxTokens": 9000}})
    model.default = {"summary": "It was stale.", "finding": "Install again."}
    api.ingest("Why does the build fail?")
    run_jobs()
    assert (limits(model), last_call(api)["outcome"]) == ([9000], "ok")
    api.configure("knowledge", {"distill": {"timeoutMs": 50}})
    model.say(Reply("late", delay=5))
    api.ingest("Why does the other build fail?", session="s2")
    run_jobs()
    assert last_call(api)["outcome"] == "timeout"
