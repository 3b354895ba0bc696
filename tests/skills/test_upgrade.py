"""Proposals in the shapes that release 0.1.0 stored. tests/operations/test_earlier_releases.py opens its real data."""

from importlib import import_module

from django.apps import apps
from django.utils import timezone

from memoryhub.journal.models import Turn
from memoryhub.review.models import Proposal
from tests.skills.helpers import skill_text
from tests.support.api import ok

KEPT, DROPPED, NEW, BY_HAND = "Tag from main.", "Announce it by mail.", "Write the changelog.", "Wait for the build."
REFUSED = "Always sign your commits."


def body(*rules):
    return "\n".join(f"- {rule}" for rule in rules)


def test_proposals_of_every_state_become_lessons(team):
    turn = Turn.objects.get()

    def store(name, state, base, content):
        rules = [{"text": rule, "origin": "user", "turns": [turn.pk]} for rule in content if rule not in base]
        Proposal.objects.create(
            workspace=turn.workspace,
            plugin="distill",
            action="update" if base else "create",
            name=name,
            state=state,
            base=skill_text(name, body(*base)) if base else "",
            content=skill_text(name, body(*content)),
            decided_at=None if state == "pending" else timezone.now(),
            data={"scope": "project", "rules": rules, "commands": []},
        ).turns.add(turn)

    store("releasing", "approved", [], [KEPT, DROPPED])
    store("releasing", "pending", [KEPT, DROPPED], [KEPT, NEW])
    store("signing", "rejected", [], [REFUSED])
    team.write("releasing", body(KEPT, DROPPED, BY_HAND))
    import_module("memoryhub.skills.migrations.0005_lessons_from_proposals").split(apps, None)

    assert (team.texts("approved"), team.texts("rejected")) == ([KEPT, DROPPED, BY_HAND], [REFUSED])
    team.say(REFUSED)
    added, dropping = team.lessons("pending")
    assert (added["text"], added["sources"]) == (NEW, [{"session": "greeting", "turn": 1}])
    assert (dropping["text"], dropping["retires"]) == (DROPPED, True)
    ok(team.judge("approve", NEW))
    ok(team.decide("approve"))
    assert team.written() == [KEPT, BY_HAND, NEW]
