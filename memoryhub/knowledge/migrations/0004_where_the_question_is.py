from django.db import migrations, models


def forget_stamps(apps, schema_editor):
    """The next scan reads each file again, and finds its question."""
    apps.get_model("knowledge", "Document").objects.using(schema_editor.connection.alias).update(stamp=0)


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0003_fixes"),
    ]

    operations = [
        migrations.AddField(
            model_name="document",
            name="question_end",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="document",
            name="question_start",
            field=models.IntegerField(default=0),
        ),
        migrations.RunPython(forget_stamps, migrations.RunPython.noop),
    ]
