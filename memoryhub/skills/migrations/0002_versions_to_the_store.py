from django.db import migrations


def move(apps, schema_editor):
    Version, Source = apps.get_model("store", "Version"), apps.get_model("store", "Source")
    for old in apps.get_model("skills", "Version").objects.order_by("pk").iterator():
        where = {
            "workspace_id": old.workspace_id,
            "area": old.shelf if old.shelf.startswith("user:") else "",
            "path": f"{'.dsh' if old.shelf.startswith('dsh:') else '.agents'}/skills/{old.name}/SKILL.md",
            "created_at": old.created_at,
        }
        Version.objects.create(
            text=old.text,
            cause=old.cause,
            proposal=old.proposal_id,
            copied_from_id=old.copied_from_id,
            user_id=old.user_id,
            **where,
        )
        if old.proposal_id and old.cause != "undone":
            Source.objects.bulk_create(
                Source(turn_id=turn, session=session, day=old.created_at.date(), **where)
                for turn, session in old.proposal.turns.values_list("pk", "session__key")
            )


class Migration(migrations.Migration):
    dependencies = [("skills", "0001_initial"), ("store", "0001_initial")]
    operations = [migrations.RunPython(move), migrations.DeleteModel("Version")]
