from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("skills", "0006_guards")]

    operations = [
        migrations.RemoveConstraint("match", "one_match_per_call"),
        migrations.RenameField("match", "guard", "lesson"),
        migrations.AlterField(
            "match",
            "lesson",
            models.ForeignKey("skills.lesson", on_delete=models.CASCADE, related_name="matches", db_index=False),
        ),
        migrations.AddConstraint(
            "match", models.UniqueConstraint(fields=("lesson", "call"), name="one_match_per_call")
        ),
    ]
