import html
import re
from pathlib import Path

import pytest
from django.urls import reverse

from memoryhub.config.models import Overrides
from memoryhub.dashboard.reference import settings_reference
from memoryhub.workspaces.models import Role
from tests.support.api import CWD, ok

PANELS = ["distill", "memory", "stepwise", "knowledge"]


def form_of(page):
    """What a browser would post from an untouched panel."""
    was = {key: html.unescape(value) for key, value in re.findall(r'name="was:([\w.]+)" value="([^"]*)"', page.text)}
    return {f"was:{key}": value for key, value in was.items()} | {k: v for k, v in was.items() if v != "False"}


def test_a_workspace_overrides_the_site_which_overrides_the_default(api):
    def in_force(**where):
        return ok(api.get("settings/distill", **where))["minUserMessages"]

    assert in_force() == in_force(cwd=CWD) == 3
    api.configure("distill", {"minUserMessages": 5})
    api.configure("distill", {"cwd": CWD, "minUserMessages": 7})
    assert (in_force(), in_force(cwd=f"{CWD}/src"), in_force(cwd="/none/other")) == (5, 7, 5)
    api.configure("distill", {"minUserMessages": None}, workspace="shop")
    assert in_force(workspace="shop") == 5


def test_a_nested_change_leaves_its_neighbours(api):
    api.configure("knowledge", {"redact": {"mask": "***"}})
    redact = api.configure("knowledge", {"redact": {"patterns": [r"ACME-\d+"]}})["redact"]
    assert redact == {"enabled": True, "mask": "***", "patterns": [r"ACME-\d+"]}
    api.ingest("The licence is ACME-4711.")
    assert api.items("turns", session="s1")[0]["user"] == "The licence is ***."
    assert api.configure("knowledge", {"redact": None})["redact"]["patterns"] == []


@pytest.mark.parametrize(
    ("plugin", "change", "key"),
    [
        ("distill", {"minUserMessages": 0}, "minUserMessages"),
        ("distill", {"minUserMessages": True}, "minUserMessages"),
        ("distill", {"min_user_messages": 2}, "min_user_messages"),
        ("distill", {"targetRoot": "moon"}, "targetRoot"),
        ("distill", {"provider": "only"}, "model"),
        ("knowledge", {"salience": 1}, "salience"),
        ("knowledge", {"salience": {"minScore": "high"}}, "salience.minScore"),
        ("knowledge", {"salience": {"minScore": 25}}, "salience.minScore"),
        *(
            ("knowledge", {"redact": {"patterns": [r"ACME-\d+", pattern]}}, "redact.patterns")
            for pattern in ("(?<=a", ".", ".+", r"\w+", r"\s", "e", "[A-Z]+", r"\p{Han}")
        ),
        ("knowledge", {"distill": {"provider": "nobody", "model": "m"}}, "distill.provider"),
        ("memory", {"activeProject": "nowhere"}, "activeProject"),
    ],
)
def test_a_bad_change_names_its_key_and_saves_nothing(api, plugin, change, key):
    before = ok(api.get(f"settings/{plugin}"))
    valid = {"note": {"enabled": False}} if plugin == "knowledge" else {"enabled": False}
    response = api.patch(f"settings/{plugin}", valid | change)
    assert (response.status_code, key in response.json()["error"]) == (422, True)
    assert ok(api.get(f"settings/{plugin}")) == before


def test_only_site_admins_set_paths_routes_and_redaction(workspace, member):
    admin, reviewer = member("admin", workspace, Role.ADMIN), member("reviewer", workspace, Role.REVIEWER)
    assert admin.patch("settings/distill", {"minUserMessages": 1}, cwd=CWD).status_code == 200
    assert reviewer.patch("settings/distill", {"minUserMessages": 1}, cwd=CWD).status_code == 403
    assert admin.patch("settings/distill", {"minUserMessages": 1}).status_code == 403
    for plugin, change in [
        ("distill", {"agentsHome": "/none"}),
        ("distill", {"targetRoot": "user"}),
        ("distill", {"provider": "p", "model": "m"}),
        ("knowledge", {"redact": {"enabled": False}}),
    ]:
        assert admin.patch(f"settings/{plugin}", change, cwd=CWD).status_code == 403


@pytest.mark.parametrize("plugin", PANELS)
def test_saving_an_untouched_panel_changes_nothing(site, plugin):
    url = f"/settings/{plugin}/"
    assert "Nothing was changed" in site.post(url, form_of(site.get(url))).text
    assert "Nothing has been changed here" in site.get(url).text


def test_the_panel_shows_errors_sources_and_history(site, api, workspace):
    url = "/settings/distill/?workspace=shop"
    form = form_of(site.get(url))
    refused = site.post(url, form | {"minUserMessages": "many", "maxTokens": "999"}).text
    assert all(part in refused for part in ("Give a whole number.", 'value="many"', 'value="999"'))

    api.configure("distill", {"timeoutMs": 5000}, cwd=CWD)
    site.post(url, form | {"minUserMessages": "6"})
    settings = ok(api.get("settings/distill", cwd=CWD))
    assert (settings["minUserMessages"], settings["timeoutMs"]) == (6, 5000)
    page = site.get(url)
    assert page.text.count("Set for this workspace") == 2 and "<code>3</code> → <code>6</code>" in page.text

    site.post(url, form_of(page) | {"reset": "minUserMessages"})
    assert ok(api.get("settings/distill", cwd=CWD))["minUserMessages"] == 3
    site.post(url, {"reset": "*"})
    assert ok(api.get("settings/distill", cwd=CWD)) == ok(api.get("settings/distill"))


def test_wrong_values_that_an_earlier_release_stored_load_and_hold_up_no_other_change(api, site):
    Overrides.objects.create(schema="knowledge", values={"salience.minScore": 25, "redact.patterns": ["."]})
    Overrides.objects.create(schema="memory", values={"activeProject": "gone"})
    more = [".", r"\S{32,}", r"(?i)falcon", r"\d{6,}", "北极星计划", r"[A-Z]{2}\d{8}"]
    saved = api.configure("knowledge", ok(api.get("settings/knowledge")) | {"redact": {"patterns": more}})
    assert (saved["salience"]["minScore"], saved["redact"]["patterns"]) == (25, more)
    assert api.configure("memory", {"activeProject": "gone", "relevantTopK": 2})["activeProject"] == "gone"
    assert 'value="25.0"' in site.get("/settings/knowledge/").text


@pytest.mark.parametrize("pattern", [r"\d", "[0-9]+"])
def test_a_pattern_that_masks_every_number_is_refused(api, pattern):
    assert api.patch("settings/knowledge", {"redact": {"patterns": [pattern]}}).status_code == 422


def test_reset_saves_no_other_edit_and_keeps_it_in_the_form(api, site):
    api.configure("stepwise", {"maxTokens": 100})
    form = form_of(site.get("/settings/stepwise/")) | {"enabled": "on", "maskOverChars": "555", "maxTokens": "7"}
    page = site.post("/settings/stepwise/", form | {"reset": "maxTokens"}).text
    saved = ok(api.get("settings/stepwise"))
    assert (saved["maxTokens"], saved["enabled"], saved["maskOverChars"]) == (4096, False, 1000)
    assert 'value="555"' in page and 'value="7"' not in page and "other edits are not saved" in page


def test_a_provider_and_its_model_are_reset_together(api, site):
    ok(api.put("providers/mine", {"protocol": "agent"}))
    api.configure("distill", {"provider": "mine", "model": "m", "providerName": "spawn"})
    site.post("/settings/distill/", {"reset": "model"})
    saved = ok(api.get("settings/distill"))
    assert (saved["provider"], saved["model"], saved["providerName"]) == (None, None, "spawn")


def test_a_workspace_can_hold_on_to_the_value_that_the_site_has(api, site, workspace):
    api.configure("distill", {"minUserMessages": 5})
    url = "/settings/distill/?workspace=shop"
    form = form_of(site.get(url))
    assert "press “Set here”" in site.post(url, form).text
    site.post(url, form | {"keep": "minUserMessages", "maxTokens": "9"})
    api.configure("distill", {"minUserMessages": 8})
    saved = ok(api.get("settings/distill", cwd=CWD))
    assert (saved["minUserMessages"], saved["maxTokens"]) == (5, 2048)


def test_an_emptied_field_does_not_turn_into_another_value(api, site, workspace):
    api.configure("stepwise", {"maxTokens": 100, "waitMs": 500, "batchChars": 7})
    before = ok(api.get("settings/stepwise"))
    for key, where in [("maxTokens", "all"), ("waitMs", "all"), ("batchChars", "shop")]:
        url = f"/settings/stepwise/?workspace={where}"
        assert f'id="error-{key}"' in site.post(url, form_of(site.get(url)) | {key: ""}).text
    assert ok(api.get("settings/stepwise")) == before
    api.configure("models", {"dailyTokenCap": 5})
    assert "Give a whole number" in site.post(reverse("llm:route"), {"dailyTokenCap": ""}).text
    assert ok(api.get("settings/models"))["dailyTokenCap"] == 5


def test_times_are_typed_in_any_unit_and_stored_in_milliseconds(api, site):
    url, key = "/settings/memory/", "summaryIdleMs"
    form = form_of(site.get(url))
    assert "Nothing was changed" in site.post(url, form | {key: "600", f"unit:{key}": "1000"}).text
    for wrong in ("0", "soon", "nan", "1e400", "9000"):
        assert "from 1 ms to 8760 h" in site.post(url, form | {key: wrong, f"unit:{key}": "3600000"}).text
    site.post(url, form | {key: "1.5", f"unit:{key}": "3600000"})
    assert ok(api.get("settings/memory"))[key] == 5_400_000
    assert "<code>10 min</code> → <code>90 min</code>" in site.get(url).text


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs/settings.md"
    assert page.read_text("utf-8") == settings_reference(), "run: memoryhub settings > docs/settings.md"
