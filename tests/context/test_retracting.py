"""“That is no longer true”: an agent proposes the retraction, and a person decides."""

import pytest

from tests.support.api import CWD, ok


@pytest.mark.parametrize("named", ["staging HOST", "the staging server is kiln-7"])
def test_an_entry_is_retracted_once_approved(api, named):
    api.tool("memory_save", title="Staging host", text="The staging server is kiln-7.")
    api.tool("memory_save", title="Payments", text="Refunds go through the ledger service.")
    asked = api.tool("memory_retract", entry=named, reason="We shut it down -->\n## Heading")
    assert "Staging host" in asked["text"] and api.tool("memory_retract", entry=named)["id"] == asked["id"]
    assert "kiln-7" in api.context("which staging server?")["recall"]
    ok(api.post(f"proposals/{asked['id']}/approve"))
    assert "kiln-7" not in api.context("which staging server?")["recall"]
    assert "ledger" in api.context("how do refunds work?")["recall"]
    ok(api.post(f"proposals/{asked['id']}/undo"))
    assert "kiln-7" in api.context("which staging server?")["recall"]


def test_a_rejected_or_unknown_retraction_is_not_proposed(api, site):
    api.tool("memory_save", title="Staging host", text="The staging server is kiln-7.")
    assert api.tool("memory_retract", entry="the colour of the logo")["id"] is None
    asked = api.tool("memory_retract", entry="Staging host")
    assert "kiln-7" in site.get("/proposals/").text
    ok(api.post(f"proposals/{asked['id']}/reject"))
    assert "rejected" in api.tool("memory_retract", entry="Staging host")["text"]
    assert api.items("proposals", state="pending") == []


def test_a_lesson_is_retired_only_by_a_person(api):
    api.configure("distill", {"autoApply": True})
    rule = ok(api.post("lessons", {"cwd": CWD, "text": "Always squash commits when merging."}))
    assert api.tool("lesson_retract", text="Use tabs.")["id"] is None
    asked = api.tool("lesson_retract", text="squash commits", quote="that is no longer true")
    assert [each["id"] for each in api.items("lessons", state="approved")] == [rule["id"]]
    ok(api.post(f"lessons/{asked['id']}/approve"))
    assert rule["id"] in [each["id"] for each in api.items("lessons", state="retired")]
