from typing import Any

from django.db import migrations


def copy(apps: Any, schema_editor: Any) -> None:
    old = apps.get_model("operations", "Fingerprint").objects
    for erasure in apps.get_model("operations", "Erasure").objects.all():
        for row in old.filter(erasure=erasure).values("workspace_id", "length", "sketch", "salt", "digest"):
            erasure.prints.create(**row)


class Migration(migrations.Migration):
    """On its own, since PostgreSQL cannot alter tables in a transaction that has changed their rows."""

    dependencies = [("operations", "0002_erasure_prints")]

    operations = [migrations.RunPython(copy)]
