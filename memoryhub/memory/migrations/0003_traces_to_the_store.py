from itertools import islice

from django.db import migrations

FIELDS = ("workspace_id", "session", "turn_id", "kind", "day", "title", "text", "proposed", "created_at")


def place_of(row):
    if row["kind"] == "candidate":  # whose profile it went to was not recorded
        return {"area": "data"}
    name = {"entry": "MEMORY", "pin": "PINNED"}.get(row["kind"], row["day"])
    return {"path": f".workbuddy/memory/{name}.md"}


def move(apps, schema_editor):
    Source = apps.get_model("store", "Source")
    rows = apps.get_model("memory", "Trace").objects.order_by("pk").values(*FIELDS).iterator()
    while batch := list(islice(rows, 500)):
        Source.objects.bulk_create(Source(**row, **place_of(row)) for row in batch)


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_leave_retries_to_the_queue"), ("store", "0001_initial")]
    operations = [
        migrations.RunPython(move),
        migrations.DeleteModel("Trace"),
        migrations.CreateModel("Trace", fields=[], options={"proxy": True}, bases=("store.source",)),
    ]
