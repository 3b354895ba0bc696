from memoryhub.journal.models import Turn
from memoryhub.skills.lessons import deciding
from memoryhub.skills.lessons.filing import Finding, filing
from memoryhub.skills.lessons.reading import in_force


def test_smoke(team, caller):
    turn = Turn.objects.get()
    with filing(turn.workspace, "m") as filer:
        a = filer.add(Finding("Always use npm to install packages.", [turn]))
        filer.add(Finding("To ship:\n1. Run `make x`.\n2. Tag.", [turn], skill="ship", heading="Steps"))
    deciding.approve(a, caller.user)
    with filing(turn.workspace) as filer:
        b = filer.add(Finding("From now on use pnpm, not npm.", [turn]))
    assert b.replaces == a
    for each in team.pending():
        assert team.decide("approve", each).status_code == 200
    assert [each.text[:4] for each in in_force(caller, turn.workspace)] == ["From", "To s"]
    assert "Always use npm" not in team.text("dependency-conventions")
