import httpx
import pytest
from huggingface_hub import constants
from huggingface_hub.errors import RemoteEntryNotFoundError

from memoryhub.journal.models import Turn
from memoryhub.search import local_model
from tests.support.api import CWD, ok
from tests.support.model import Reply

pytestmark = pytest.mark.usefixtures("keep_all")
TOPICS = [("car", "automobile"), ("soup", "broth"), ("rain", "drizzle")]
REMOTE = {"enabled": True, "provider": "own", "model": "embed-1"}


@pytest.fixture
def embeddings(base, model):
    ok(base.api.put("providers/own", {"protocol": "openai", "base_url": model.url, "api_key": "not-a-key"}))
    model.embed = lambda text: [float(any(word in text for word in topic)) for topic in TOPICS] + [0.01]
    return model


def status(base):
    return ok(base.api.get("knowledge/status", cwd=CWD))["semantic"]


def test_one_switch_backfills_and_finds_by_meaning(base, embeddings):
    base.add(("a", "the automobile stalls"), *[("b", "the broth boils")] * 24)
    assert (base.ids("car"), status(base)["state"], embeddings.other_requests) == ([], "off", [])
    base.api.configure("knowledge", {"semantic": REMOTE})
    assert "still being prepared" in base.search("car")["notice"]
    assert (status(base)["state"], status(base)["done"]) == ("embedding", 0)
    base.run_jobs()
    assert status(base) == {"state": "ready", "model": "embed-1", "done": 25, "total": 25, "reason": ""}
    assert (base.ids("car"), base.search("car")["semantic"]) == (["s1-t1"], True)
    assert base.ids("car", kind="note") == []
    base.add(("c", "drizzle all day"), session="s2")
    assert base.ids("rain") == ["s2-t1"]


def test_search_stays_lexical_and_says_so_while_the_route_fails(base, embeddings):
    base.configure(semantic=REMOTE)
    base.add(("a", "the automobile stalls"))
    embeddings.failure = Reply(status=400, error="no such model")
    base.add(("a", "the broth stalls"), session="s2")
    found = base.api.tool("knowledge_search", q="stalls")
    assert (len(found["hits"]), found["semantic"]) == (2, False)
    assert "Semantic search is unavailable" in found["text"]
    assert "no such model" in status(base)["reason"]


def test_a_new_model_embeds_everything_again(base, embeddings):
    base.configure(semantic=REMOTE)
    base.add(("a", "the automobile stalls"), ("b", "the broth boils"))
    assert base.ids("car") == ["s1-t1"]
    embeddings.embed = lambda text: [1.0, 0.0] if "car" in text or "broth" in text else [0.0, 1.0]
    base.configure(semantic={"model": "embed-2"})
    assert base.ids("car") == ["s1-t2"]


def test_turns_imported_without_model_calls_are_not_sent(base, embeddings):
    base.configure(semantic=REMOTE, distill={"enabled": True, "provider": "own", "model": "small"})
    base.api.ingest(("a", "the automobile stalls"))
    Turn.objects.update(may_spend=False)
    base.run_jobs()
    assert embeddings.requests == embeddings.other_requests == []
    assert base.ids("stalls") == ["s1-t1"]


def test_a_local_model_that_cannot_load_names_the_cause(base, tmp_path):
    base.add(("a", "the automobile stalls"))
    assert base.api.patch("settings/knowledge", {"semantic": {"model": "../up"}}).status_code == 422
    base.configure(semantic={"enabled": True, "model": str(tmp_path)})
    found = base.search("stalls")
    assert len(found["hits"]) == 1
    assert "tokenizer.json" in found["notice"] or "semantic extra" in found["notice"]


@pytest.mark.slow
def test_the_default_local_model_is_downloaded_and_finds_by_meaning(base):
    try:
        httpx.head(constants.ENDPOINT)
    except httpx.TransportError:
        pytest.skip("the Hugging Face hub cannot be reached")
    base.add(("a", "the automobile stalls in cold weather"), ("b", "simmer the broth for an hour"))
    assert base.ids("car engine trouble") == []
    base.configure(semantic={"enabled": True})
    assert status(base)["state"] == "ready", status(base)
    assert (base.ids("car engine trouble")[0], base.ids("cooking soup")[0]) == ("s1-t1", "s1-t2")
    base.add(("导出报表为什么乱码？", "因为需要签名。"), ("Где хранятся миграции?", "В папке проекта."), session="s2")
    assert base.ids("周末去哪里爬山") == base.ids("рецепт борща") == []

    base.add(("Why does the automobile stall?", "Its motor is too cold."), session="s3")
    base.api.tool("memory_save", title="Physicians", text="Physicians may cancel a consultation until noon.")
    assert "[s3-t1]" in base.api.context("why would a car engine cut out?")["recall"]
    assert "until noon" in base.api.context("can doctors call off an appointment?")["recall"]
    assert base.api.context("write a poem about the moon")["recall"] == ""


def test_prefixes_reach_the_model_and_the_floor_holds(base, embeddings):
    seen, embed = [], embeddings.embed
    embeddings.embed = lambda text: seen.append(text) or embed(text)
    base.configure(semantic=REMOTE | {"queryPrefix": "query: ", "passagePrefix": "passage:"})
    base.add(("a", "the automobile stalls in the drizzle"))
    assert base.ids("car") == ["s1-t1"]
    assert (seen[0][:10], seen[1]) == ("passage: a", "query: car")
    base.configure(semantic={"minSimilarity": 0.8})
    assert base.ids("car") == []


def test_all_workspaces_uses_the_model_of_one_that_has_it_on(base, embeddings, site):
    base.add(("a", "the automobile stalls"))
    base.add(("b", "a toy car"), ("c", "another automobile"), session="s2", cwd="/srv/other")
    base.configure({"cwd": CWD}, semantic=REMOTE)
    assert {hit.document.slug for hit in site.get("/knowledge/?q=car").context["hits"]} == {"s1-t1", "s2-t1"}


def test_a_document_that_the_provider_refuses_is_shortened_or_left_to_words(base, embeddings):
    embeddings.batch_tokens, embed = 200, embeddings.embed
    embeddings.embed = lambda text: [0.0] * 4 if "hail" in text else embed(text)  # as for one that is never taken
    base.add(("a", "汽车 automobile " * 300), ("b", "hail and drizzle"), ("c", "the broth boils"))
    base.configure(semantic=REMOTE)
    assert status(base)["state"] == "ready"
    assert [base.ids(q) for q in ("car", "soup", "rain", "drizzle")] == [["s1-t1"], ["s1-t3"], [], ["s1-t2"]]


def test_memory_search_asks_the_provider_and_context_never_does(base, embeddings):
    base.api.tool("memory_save", title="Fleet", text="The automobile is leased.")
    base.api.tool("memory_save", title="Lunch", text="The broth is free.")
    assert base.api.tool("memory_search", q="car")["hits"] == []
    base.configure(semantic=REMOTE)
    base.add(("a", "the automobile stalls"))
    assert [hit["title"] for hit in base.api.tool("memory_search", q="car")["hits"]] == ["Fleet"]
    embeddings.other_requests.clear()
    assert (base.api.context("car")["recall"], embeddings.other_requests) == ("", [])
    embeddings.failure = Reply(status=401)
    assert "leased" in base.api.tool("memory_search", q="automobile")["text"]


def test_weights_beside_the_graph_are_fetched(tmp_path, monkeypatch):
    held = {"onnx/model.onnx", "onnx/model.onnx_data", "tokenizer.json"}

    def fetch(name, file, local_dir, **options):
        if file not in held:
            request = httpx.Request("GET", "http://127.0.0.1/")
            raise RemoteEntryNotFoundError("missing", response=httpx.Response(404, request=request))
        (local_dir / file).parent.mkdir(exist_ok=True)
        (local_dir / file).touch()

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    local_model.download("owner/large", tmp_path)
    assert all((tmp_path / file).exists() for file in held)
