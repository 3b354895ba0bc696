import pytest

from memoryhub.llm import calls
from memoryhub.llm.models import Provider
from memoryhub.workspaces.models import Role
from tests.support.api import ok
from tests.support.browser import serious_findings
from tests.support.model import Reply

KEY = "invented" + "-provider-key"


def save(api, model, **changes):
    return api.put("providers/local", {"protocol": "openai", "base_url": model.url, "api_key": KEY} | changes)


def sent_key(api, model):
    assert ok(api.post("providers/local/test"))["ok"]
    return model.other_requests[-1].headers.get("authorization")


def test_saving_a_provider_chooses_no_route_and_never_shows_the_key(api, site, model):
    answers = [save(api, model), api.get("providers"), api.get("providers/local"), site.get("/models/")]
    answers.append(site.get("/models/provider?edit=local"))

    assert [answer.status_code for answer in answers] == [200] * 5
    assert not any(KEY.encode() in answer.content for answer in answers)
    assert KEY not in str(Provider.objects.values().get())
    assert calls.find_route() is None
    assert model.requests == model.other_requests == []


def test_an_omitted_key_is_kept_but_not_for_a_new_address(api, model):
    ok(save(api, model))
    ok(save(api, model, api_key=None, base_url=model.url + "/v1/"))
    assert sent_key(api, model) == f"Bearer {KEY}"
    moved = save(api, model, api_key=None, base_url=model.url.replace("127.0.0.1", "localhost"))
    assert (moved.status_code, "api_key" in moved.json()["error"]) == (422, True)
    ok(save(api, model, api_key=""))
    assert sent_key(api, model) is None


@pytest.mark.parametrize("spelling", ["env:SHOP_KEY", "$SHOP_KEY", "${SHOP_KEY}", "$env:SHOP_KEY"])
def test_a_key_can_name_an_environment_variable(api, model, monkeypatch, spelling):
    ok(save(api, model, api_key=spelling))
    assert "SHOP_KEY is not set" in ok(api.post("providers/local/test"))["message"]
    monkeypatch.setenv("SHOP_KEY", KEY)
    assert sent_key(api, model) == f"Bearer {KEY}"


def test_a_changed_secret_key_asks_for_the_key_again(api, model, settings):
    ok(save(api, model))
    settings.SECRET_KEY = "another"
    assert "again" in ok(api.post("providers/local/test"))["message"]


@pytest.mark.parametrize(
    "change",
    [
        {"protocol": "smoke"},
        {"base_url": "localhost"},
        {"base_url": "http://[oops"},
        {"base_url": "http://127.0.0.1:port"},
        {"base_url": "http://ann:pw@127.0.0.1"},
        {"api_key": "two\nlines"},
        {"base_url": ""},
        {"headers": {"x-team": "two\nlines"}},
        {"headers": {"Host": "elsewhere"}},
        {"preset": "smoke"},
        {"calls_at_once": 0},
    ],
)
def test_bad_fields_are_named(api, model, change):
    refused = save(api, model, **change)
    assert refused.status_code == 422
    assert next(iter(change)) in refused.json()["error"]
    assert api.items("providers") == []


def test_it_lists_models_and_reports_a_failed_test(api, model):
    ok(save(api, model))
    model.models = ["b", "a"]
    assert api.items("providers/local/models") == [{"id": "a"}, {"id": "b"}]
    model.failure = Reply(status=401)
    assert ok(api.post("providers/local/test")) == {
        "ok": False,
        "message": "Check the API key. HTTP 401: scripted failure",
    }
    ok(api.delete("providers/local"))
    assert api.get("providers/local").status_code == 404


def test_a_route_needs_a_saved_provider_and_the_cap_a_number(api, site):
    refused = api.patch("settings/knowledge", {"distill": {"provider": "nowhere", "model": "m"}})
    assert (refused.status_code, "distill.provider" in refused.json()["error"]) == (422, True)
    assert ok(api.get("settings/knowledge"))["distill"]["provider"] == ""
    api.configure("models", {"dailyTokenCap": 5})
    assert b"Give a whole number" in site.post("/models/route", {"dailyTokenCap": ""}).content
    ok(api.put("providers/mine", {"protocol": "agent"}))
    assert api.configure("models", {"provider": "mine"}) == {"provider": "mine", "model": "agent", "dailyTokenCap": 5}


def test_members_see_only_their_own_usage_and_no_providers(api, model, member, workspace):
    api.use_model(model)
    for where in (workspace, None):
        calls.ask(
            calls.find_route(),
            plugin="memory",
            purpose="Test",
            workspace=where,
            system="",
            prompt="Hi",
            max_tokens=9,
            timeout=30,
        )
    teammate, outsider = member("mei", workspace, Role.ADMIN), member("otto")

    assert [len(client.items("usage/calls")) for client in (api, teammate, outsider)] == [2, 1, 0]
    assert {save(teammate, model).status_code, teammate.get("providers").status_code} == {403}
    assert teammate.site.post("/models/route", {"dailyTokenCap": "5"}).status_code == 403
    assert model.url.encode() not in teammate.site.get("/models/").content


def test_a_provider_and_route_can_be_set_up_in_the_browser(page, server, model):
    page.goto("/models/")
    page.get_by_role("button", name="Another provider").click()
    page.get_by_label("Name", exact=True).fill("local")
    page.get_by_label("Address").fill("nonsense")
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Save provider").click()
    page.get_by_text("Give an address that starts with").wait_for()
    page.get_by_label("Address").fill(model.url)
    page.get_by_role("button", name="Save provider").click()
    page.get_by_role("button", name="Test connection").click()
    page.get_by_text("Models offered: 1").wait_for()
    page.get_by_label("Default provider").select_option("local")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("Set both provider and model").wait_for()
    page.get_by_label("Default model").fill("scripted")
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="Test connection").click()
    page.get_by_text("scripted answered").wait_for()
    page.reload()

    assert model.last.headers["authorization"] == f"Bearer {KEY}"
    assert page.get_by_text("Succeeded").count() == 1
    assert ok(server.get("settings/models"))["model"] == "scripted"
    assert serious_findings(page) == []
