"""From turns to a proposal to a file, without a model."""

import pytest
import yaml
from skills_ref import validate

from memoryhub.skills.learning.cues import review
from memoryhub.skills.learning.cues.finder import find_rules
from tests.skills.helpers import MARKER, draft
from tests.support.api import ok

SCOPE = "We use Conventional Commits with a scope."
SIGN = "Always sign your commits."


def test_a_stated_rule_becomes_a_file_only_when_approved(team):
    team.say(f"Commit it. {SCOPE} Never edit files in migrations/ by hand.")
    proposals = {proposal["name"]: proposal for proposal in team.pending()}
    assert set(proposals) == {"commit-conventions", "protected-files"}
    assert proposals["commit-conventions"]["model"] is None
    assert not team.skills.exists()

    ok(team.decide("approve", proposals["commit-conventions"]))
    _, block, body = team.text("commit-conventions").split("---\n")
    assert yaml.safe_load(block)["name"] == "commit-conventions"
    assert MARKER in block
    assert f"- {SCOPE}\n" in body
    assert "Commit it" not in body


def test_it_waits_for_enough_messages_and_reflect_now_does_not(team):
    team.api.configure("distill", {"minUserMessages": 3})
    team.say(SCOPE)
    team.say("Go on.")
    assert team.pending() == []
    assert "New messages: 2" in team.session_page()
    team.say("Thanks.")
    assert len(team.pending()) == 1

    team.say("以后都用中文回答我。")
    assert len(team.pending()) == 1
    assert team.api.post("skills/reflect", {"cwd": team.project, "session": "s1"}).status_code == 202
    team.run_jobs()
    assert "# 回答方式" in team.pending()[0]["content"]


def test_switched_off_it_proposes_nothing(team):
    team.api.configure("distill", {"enabled": False})
    team.say(SCOPE)
    assert team.pending() == []
    assert team.api.post("skills/reflect", {"cwd": team.project, "session": "s1"}).status_code == 409


def test_a_rule_follows_a_proposal_that_is_approved_during_its_review(team, monkeypatch):
    team.say(SCOPE, session="a")
    (first,) = team.pending()

    def approved_meanwhile(message):
        if team.pending():
            ok(team.decide("approve", first))
        return find_rules(message)

    monkeypatch.setattr(review, "find_rules", approved_meanwhile)
    team.say(SIGN, session="b")
    (update,) = team.pending()
    assert update["action"] == "update" and SCOPE in update["content"] and SIGN in update["content"]
    assert team.api.items("jobs", state="failed") == []


def test_a_repeated_rule_is_one_proposal_that_sorts_higher(team):
    team.say(SIGN, session="a")
    team.say("From now on, please sign your commits.", session="b")
    team.say("Never edit files in vendor/ by hand.", session="c")
    first, second = team.pending()
    assert (first["name"], first["support"], second["support"]) == ("commit-conventions", 2, 1)
    assert first["content"].count("sign your commits") == 1
    assert team.html("/proposals/", item=first["id"]).count("#turn-") == 2


def test_new_rules_join_the_pending_proposal_and_then_the_skill(team):
    team.say(SCOPE)
    approved = team.learn(SIGN)
    assert SCOPE in approved["content"] and SIGN in approved["content"]
    team.say(SIGN, session="again")
    assert team.pending() == []
    update = team.learn("Never push to main.")
    assert (update["action"], update["warnings"]) == ("update", [])
    assert team.text("commit-conventions").endswith(f"- {SCOPE}\n- {SIGN}\n- Never push to main.\n")


def test_a_rejected_rule_is_not_proposed_again(team):
    team.say(SIGN)
    ok(team.decide("reject", reason="We do not sign."))
    team.say(f"{SIGN} {SCOPE}", session="later")
    [proposal] = team.pending()
    assert SIGN not in proposal["content"]


@pytest.mark.parametrize("owned", [True, False])
def test_a_skill_that_may_not_be_updated_gets_a_sibling(team, owned):
    team.api.configure("distill", {"allowUpdate": not owned})
    team.write("commit-conventions", owned=owned)
    before = team.text("commit-conventions")
    assert team.learn(SIGN)["name"] == "commit-conventions-2"
    assert team.text("commit-conventions") == before


def test_create_never_overwrites(team):
    team.say(SIGN)
    team.write("commit-conventions", text="mine")
    assert team.decide("approve").status_code == 409
    assert team.text("commit-conventions") == "mine"
    renamed = team.pending()[0]["content"].replace("commit-conventions", "signing").replace(MARKER, "")
    ok(team.decide("approve", content=renamed))
    assert MARKER in team.text("signing")


def test_an_update_gives_way_to_a_hand_edit(team):
    team.learn(SCOPE)
    team.say(SIGN)
    edited = team.text("commit-conventions") + "- Mine.\n"
    team.write("commit-conventions", text=edited)
    assert team.decide("approve").status_code == 409
    assert team.text("commit-conventions") == edited
    ok(team.api.post("skills/reflect", {"cwd": team.project, "session": "s1"}))
    team.run_jobs()
    ok(team.decide("approve"))
    assert team.text("commit-conventions") == f"{edited}- {SIGN}\n"


def test_an_overtaken_proposal_can_be_brought_up_to_date(team, reviewer):
    team.write("releasing", "- Tag from main.\n- Announce it by mail.")
    reviewer.say(draft("releasing", "- Tag from main.\n- Announce it in the chat channel.", "update"))
    team.say("We announce releases in the chat channel now.")
    [proposal] = team.pending()
    renew = f"/skills/proposals/{proposal['id']}/renew"
    assert proposal["target"] == ".agents/skills/releasing/SKILL.md"
    assert renew not in team.html("/proposals/") and team.site.post(renew).status_code == 409

    team.write("releasing", "- Tag from trunk.\n- Announce it by mail.\n- Sign the tag.")
    assert team.decide("approve").status_code == 409
    assert renew in team.html("/proposals/") and team.site.post(renew).status_code == 302
    assert ok(team.decide("approve"))["warnings"] == ["The update would drop this rule: Announce it by mail."]
    assert team.text("releasing").endswith("- Tag from trunk.\n- Sign the tag.\n- Announce it in the chat channel.\n")


def test_a_create_that_a_distilled_skill_overtook_becomes_its_update(team):
    team.say(SIGN)
    team.write("commit-conventions", "- From a colleague's clone.")
    team.site.post(f"/skills/proposals/{team.pending()[0]['id']}/renew")
    assert ok(team.decide("approve"))["action"] == "update"
    assert team.text("commit-conventions").endswith(f"- From a colleague's clone.\n- {SIGN}\n")


def test_an_update_keeps_the_files_line_ends_and_supporting_files(team):
    team.learn(SCOPE)
    team.write("commit-conventions", text="\ufeff" + team.text("commit-conventions").replace("\n", "\r\n"))
    (team.skills / "commit-conventions" / "notes.txt").write_text("keep")
    team.learn(SIGN)
    data = team.file("commit-conventions").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf---\r\n") and data.endswith(f"- {SIGN}\r\n".encode())
    assert (team.skills / "commit-conventions" / "notes.txt").read_text() == "keep"


@pytest.mark.parametrize(
    "content", ["---\nname: ../up\ndescription: x\n---\nx", "---\nname: a: b\n---\nx", "---\nname: a\n---\nx"]
)
def test_a_bad_edit_is_refused(team, content):
    team.say(SIGN)
    assert team.decide("approve", content=content).status_code == 422
    assert SIGN in team.pending()[0]["content"]
    assert not (team.project / ".agents").exists()


def test_undo_puts_the_file_back(team):
    created = team.learn(SCOPE)
    first = team.text("commit-conventions")
    updated = team.learn(SIGN)
    assert team.decide("undo", created).status_code == 409
    ok(team.decide("undo", updated))
    assert team.text("commit-conventions") == first
    ok(team.decide("undo", created))
    assert list(team.skills.iterdir()) == []


def test_auto_apply_writes_at_once_unless_warned_or_undone(team):
    team.api.configure("distill", {"autoApply": True, "frontMatter": "portable"})
    team.say(SIGN)
    assert validate(team.skills / "commit-conventions") == []
    team.say(SCOPE)
    assert SCOPE in team.text("commit-conventions")

    ok(team.decide("undo", team.api.items("proposals", state="approved")[0]))
    team.say(SCOPE, session="again")
    assert SCOPE not in team.text("commit-conventions")

    team.say("Always run `npm run magic` after a test.")
    assert not team.file("testing-conventions").exists()


@pytest.mark.parametrize("given", ["setting", "environment", "dot-agents"])
def test_the_user_root(team, tmp_path, monkeypatch, given):
    home = tmp_path / "elsewhere"
    if given == "setting":
        team.api.configure("distill", {"agentsHome": str(home)})
    else:
        monkeypatch.setenv("DSH_AGENTS_HOME", str(home if given == "environment" else home / ".agents"))
    team.api.configure("distill", {"targetRoot": "user"})
    team.learn(SIGN)
    assert SIGN in (home / ".agents/skills/commit-conventions/SKILL.md").read_text()
    assert not team.skills.exists()


def test_a_link_out_of_the_project_is_not_followed(team, tmp_path):
    team.say(SIGN)
    (tmp_path / "outside").mkdir()
    (team.project / ".agents").symlink_to(tmp_path / "outside")
    assert team.decide("approve").status_code == 403
    assert list((tmp_path / "outside").iterdir()) == []
    assert "leads outside" in team.html("/skills/")


@pytest.mark.parametrize("values", [{"provider": "x"}, {"model": "x"}, {"minUserMessages": 0}, {"agentsHome": "here"}])
def test_bad_settings_name_the_key(api, values):
    response = api.patch("settings/distill", values)
    assert response.status_code == 422
    assert next(iter(values)) in response.json()["error"]
