from contextlib import suppress

from django.db import migrations

from memoryhub.errors import Invalid
from memoryhub.skills.lessons import items


def split(apps, schema_editor):
    """Each item that a proposal adds becomes a lesson. Items that no proposal made are found in the files later."""
    Lesson, Telling = apps.get_model("skills", "Lesson"), apps.get_model("skills", "Telling")
    proposals = apps.get_model("review", "Proposal").objects.filter(plugin="distill", lessons=None)
    for proposal in list(proposals.order_by("pk")):
        rules, commands = proposal.data.pop("rules", []), proposal.data.pop("commands", [])
        proposal.data.pop("resembles", "")
        if proposal.action == "merge":
            proposal.save()
            continue
        added, dropped, is_pending = [], [], proposal.state == "pending"
        with suppress(Invalid):
            old, new = items.texts(proposal.base), items.texts(proposal.content)
            added = {item.text: item for item in items.read(proposal.content) if item.text not in old}.values()
            dropped = [text for text in old if text not in new] if is_pending else []
        place = {"workspace_id": proposal.workspace_id, "scope": proposal.data["scope"], "skill": proposal.name}
        common = place | {
            "proposal": proposal,
            "state": proposal.state,
            "made_by": proposal.made_by,
            "stored_warnings": proposal.stored_warnings,
            "held": proposal.data.get("undone", False),
            "reason": proposal.reason,
            "decided_by_id": proposal.decided_by_id,
            "decided_at": proposal.decided_at,
            "approved_at": proposal.decided_at if proposal.state == "approved" else None,
            "created_at": proposal.created_at,
        }
        turns = list(proposal.turns.select_related("session"))
        for item in added:
            flat = " ".join(item.text.split())
            own = [rule for rule in rules if rule["text"] in flat]
            lesson = Lesson.objects.create(
                text=item.text,
                proposed=item.text,
                heading=item.heading,
                wording={"title": items.title_of(proposal.content), "description": proposal.summary},
                evidence={
                    "origin": own[0]["origin"] if own else "none",
                    "commands": [command for command in commands if command["text"] in flat],
                },
                **common,
            )
            cited = {turn for rule in own for turn in rule["turns"]}
            Telling.objects.bulk_create(
                Telling(
                    lesson=lesson, workspace_id=turn.workspace_id, session=turn.session.key, turn=turn, time=turn.time
                )
                for turn in [turn for turn in turns if turn.pk in cited] or turns
            )
        for text in dropped:
            known = Lesson.objects.filter(text=text, state="approved", **place).last()
            known = known or Lesson.objects.create(
                text=text, state="approved", approved_at=proposal.created_at, **place
            )
            Lesson.objects.create(text=text, proposed=text, replaces=known, retires=True, **common)
        if is_pending:
            proposal.parts, proposal.data["draft"] = len(added) + len(dropped), proposal.content
        proposal.save()


class Migration(migrations.Migration):
    dependencies = [("skills", "0004_reviews_by_workspace")]
    operations = [migrations.RunPython(split)]
