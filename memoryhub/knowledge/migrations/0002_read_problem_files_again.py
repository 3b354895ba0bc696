from django.db import migrations


def forget_stamps(apps, schema_editor):
    """Files that were refused for one odd field can be indexed now, though they have not changed."""
    apps.get_model("knowledge", "Problem").objects.using(schema_editor.connection.alias).update(stamp=0)


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]
    operations = [migrations.RunPython(forget_stamps, migrations.RunPython.noop)]
