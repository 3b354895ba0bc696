from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("journal", "0002_marks_and_imports")]

    operations = [
        migrations.RenameModel("Lesson", "TurnNote"),
        migrations.AlterField(
            "turnnote", "turn", models.OneToOneField(on_delete=models.CASCADE, related_name="note", to="journal.turn")
        ),
    ]
