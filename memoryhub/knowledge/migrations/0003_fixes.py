import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone


def read_old_journals(apps, schema_editor):
    Job = apps.get_model("jobs", "Job")
    Job.objects.bulk_create(
        Job(
            kind="knowledge.fixes",
            key=f"{pk}:0",
            lane="fast",
            workspace_id=pk,
            payload={"after": 0},
            run_at=timezone.now(),
        )
        for pk in apps.get_model("journal", "Ledger").objects.filter(revision__gt=0).values_list("pk", flat=True)
    )


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
        ("journal", "0001_initial"),
        ("knowledge", "0002_read_problem_files_again"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dismissal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("signature", models.CharField(max_length=16)),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "signature"), name="one_dismissal_per_error")
                ],
            },
        ),
        migrations.CreateModel(
            name="Failure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.BigIntegerField()),
                ("result_seq", models.BigIntegerField()),
                ("time", models.DateTimeField()),
                ("signature", models.CharField(max_length=16)),
                ("causes", models.JSONField()),
                ("fix", models.JSONField(null=True)),
                (
                    "turn",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="journal.turn"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["workspace", "signature", "time"], name="failures_with_an_error")],
                "constraints": [models.UniqueConstraint(fields=("turn", "seq"), name="one_failure_per_call")],
            },
        ),
        migrations.RunPython(read_old_journals, migrations.RunPython.noop),
    ]
