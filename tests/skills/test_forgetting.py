import re

from django.apps import apps

from memoryhub.review.models import Proposal
from memoryhub.store.models import Source, Version
from tests.skills.helpers import draft
from tests.support.api import ok


def forget(team, dry_run=False, **what):
    return ok(team.api.post("forget", what | {"dry_run": dry_run}))


def everything(team):
    rows = [
        list(model.objects.values())
        for model in (Proposal, Version, Source, *apps.get_app_config("skills").get_models())
    ]
    files = [(path.relative_to(team.project), path.read_text()) for path in team.project.rglob("*") if path.is_file()]
    return repr([rows, files])


def test_a_string_goes_from_files_names_versions_and_proposals(team, reviewer):
    team.api.configure("distill", {"claudeSkills": "always"})
    body = "- Deploy to falcon with `make falcon`."
    reviewer.say(draft("falcon-deploys", body, description="falcon deploys."))
    team.learn("Deploy to falcon.", tools=[{"name": "skill", "arguments": {"name": "falcon-deploys"}}])
    reviewer.say(draft("falcon-deploys", f"{body}\n- Announce it.", "update", "falcon deploys."))
    team.say("Announce it.")
    before = everything(team)
    preview = forget(team, text="falcon", dry_run=True)
    assert everything(team) == before

    changed = forget(team, text="falcon")["changed"]
    assert changed == preview["changed"]
    assert {"skills", "copies of skills", "skill versions", "skill loads", "proposals"} <= changed.keys()
    assert "falcon" not in everything(team)
    ok(team.decide("approve"))
    [skill] = team.api.items("skills")
    assert (skill["name"], skill["description"]) == ("redacted-deploys", "[REDACTED] deploys.")
    assert "Announce it." in skill["content"]


def test_names_that_would_become_one_stay_apart(team, reviewer):
    team.api.configure("distill", {"claudeSkills": "always"})
    for bird, rule in ("Blue Heron", "Pay {} monthly."), ("Green Ibis", "Never deploy {} on a Friday."):
        reviewer.say(draft(f"{bird} rules".lower().replace(" ", "-"), "- " + rule.format(bird), description=bird))
        team.learn(rule.format(bird), session=bird[0])
    copy = team.project / ".claude/skills/green-ibis-rules/SKILL.md"
    copy.write_text(copy.read_text() + "- Edited for Green Ibis.\n")
    forget(team, text="Blue Heron")
    forget(team, text="Green Ibis")
    assert not re.search("heron|ibis", everything(team), re.IGNORECASE)
    names = ["redacted-rules", "redacted-rules-2"]
    assert sorted(skill["name"] for skill in team.api.items("skills")) == names
    assert sorted(path.name for path in copy.parents[1].iterdir()) == names
    assert 'name: "redacted-rules-2"' in team.text("redacted-rules-2")


def test_our_own_words_are_not_touched(team, site):
    team.learn("Always sign your commits.")
    team.say("Always rebase before a merge.")
    before = everything(team)
    for word in ("project", "user", "skill", "skills", "agents", "distill", "description", "name", "metadata"):
        forget(team, text=word)
    assert everything(team) == before
    assert site.get("/inbox/").status_code == 200
    ok(team.decide("approve"))


def test_front_matter_keeps_its_comments_and_spelling(team):
    team.write("ours")
    head = "---\nname: ours # mine\nversion: 1.10\ndescription: {}\ndistilled-by: dsh-distill\n---\n- Ask {}.\n"
    team.file("ours").write_text(head.format("Falcon\n  deploys", "falcon"))
    forget(team, text="falcon")
    assert team.text("ours") == head.format('"[REDACTED] deploys"', "[REDACTED]")


def test_hand_written_files_are_only_listed(team):
    team.write("mine", "- Ask falcon.", owned=False)
    team.write("ours")
    (team.skills / "ours" / "notes.txt").write_text("falcon")
    listed = str(forget(team, text="falcon")["unreachable"])
    assert str(team.file("mine")) in listed and "notes.txt" in listed
    assert "falcon" in team.text("mine")


def test_a_session_takes_only_its_own_rules_with_it(team):
    team.say("Always sign your commits. Never push to falcon.", session="gone")
    team.learn("Always sign your commits.", session="kept")
    team.learn("Never edit falcon/ by hand.", session="gone")
    team.say("Always rebase before a merge.", session="kept")
    before = everything(team)
    forget(team, session="gone", dry_run=True)
    assert everything(team) == before

    forget(team, session="gone")
    assert "falcon" not in everything(team)
    assert [path.name for path in team.skills.iterdir()] == ["commit-conventions"]
    ok(team.decide("approve"))
    assert team.text("commit-conventions").endswith("- Always sign your commits.\n- Always rebase before a merge.\n")


def test_a_models_wording_goes_with_its_session(team, reviewer):
    first = "# The falcon way\n\n- Ask falcon first."
    reviewer.say(
        draft(content=first, description="For falcon."),
        draft(action="update", content=f"{first}\n- Announce it.", description="For falcon."),
    )
    team.learn("Ask falcon first.", session="gone")
    team.learn("Announce it.", session="kept")
    forget(team, session="gone")
    assert "falcon" not in everything(team)
    assert "Announce it." in team.text("releasing")


def test_a_rule_goes_with_the_last_session_that_said_it(team):
    team.learn("Always sign your commits.", session="first")
    team.say("From now on, sign your commits.", session="second")
    forget(team, session="first")
    assert "sign your commits" in team.text("commit-conventions")
    forget(team, session="second")
    assert "sign your commits" not in everything(team)


def test_a_lesson_for_all_projects_is_forgotten_too(team, settings):
    team.say("Never push to falcon.", session="gone")
    ok(team.judge("approve", "Never push to falcon.", all_projects=True))
    team.teach("Ask heron before a release.", all_projects=True)
    forget(team, session="gone")
    forget(team, text="heron")
    files = [path.read_text() for path in settings.DATA_DIR.glob("lessons/**/*.md")]
    assert not re.search("falcon|heron", everything(team) + str(files))
    assert team.texts("approved") == ["Ask [REDACTED] before a release."]


def test_what_a_forgotten_lesson_pushed_out_comes_back_and_a_persons_own_stays(team):
    team.teach("Always sign your commits.")
    team.say("Always use npm to install packages.", session="kept")
    team.say("From now on use pnpm, not npm. Always sign your commits.", session="gone")
    forget(team, session="gone")
    assert "pnpm" not in everything(team)
    ok(team.decide("approve"))
    assert team.written() == ["Always sign your commits.", "Always use npm to install packages."]


def test_a_request_to_drop_a_lesson_goes_with_it(team):
    team.learn("Always deploy with falcon.", session="gone")
    team.say("Forget the rule about falcon.", session="kept")
    assert len(team.lessons("pending")) == 1
    forget(team, session="gone")
    assert team.lessons() == team.written() == team.api.items("proposals", plugin="distill") == []
