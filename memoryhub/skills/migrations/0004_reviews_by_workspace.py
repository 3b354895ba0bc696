import django.db.models.deletion
from django.db import migrations, models


def mark_what_no_model_read(apps, schema_editor):
    """Release 0.1 did not say which reviewer read a session, but its meter shows since when a model was called."""
    calls = apps.get_model("llm", "Call").objects.filter(
        plugin="distill",
        workspace=models.OuterRef("session__workspace"),
        started_at__lte=models.OuterRef("reviewed_at"),
    )
    checkpoints = apps.get_model("skills", "Checkpoint").objects
    missed = checkpoints.filter(~models.Exists(calls), revision__gt=0)
    checkpoints.filter(pk__in=missed.values("pk")).update(model_missed=True)


class Migration(migrations.Migration):
    dependencies = [("llm", "0001_initial"), ("skills", "0003_lessons")]

    operations = [
        migrations.RemoveField("checkpoint", "unfinished"),
        migrations.AddField("checkpoint", "due_at", models.DateTimeField(db_index=True, null=True)),
        migrations.AddField("checkpoint", "asked", models.BigIntegerField(default=0)),
        migrations.AddField("checkpoint", "asked_at", models.DateTimeField(null=True)),
        migrations.AddField("checkpoint", "model_missed", models.BooleanField(default=False)),
        migrations.AddField("checkpoint", "set_aside", models.BooleanField(default=False)),
        migrations.AlterField(
            "checkpoint",
            "session",
            models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="checkpoint",
                serialize=False,
                to="journal.session",
            ),
        ),
        migrations.RunPython(mark_what_no_model_read, migrations.RunPython.noop),
    ]
