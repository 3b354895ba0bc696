from itertools import islice

from django.db import migrations

FIELDS = ("id", "workspace_id", "user_id", "session", "created_at", "counted", "sent", "titles", "prompt", "report")
TITLES = {"review": "Recent days", "contents": "Titles", "log": "Today's log", "history": "Earlier logs"}


def converted(row):
    for layer in row["report"]["layers"]:
        title = TITLES.get(layer["name"], layer["name"].capitalize())
        layer.update(plugin="memory", title={"template": title, "values": {}}, silence="")
    row["report"]["passages"] = []
    return row


def move(apps, schema_editor):
    Receipt = apps.get_model("receipts", "Receipt")
    rows = apps.get_model("memory", "Receipt").objects.order_by("pk").values(*FIELDS).iterator()
    while batch := list(islice(rows, 200)):
        Receipt.objects.bulk_create(Receipt(**converted(row)) for row in batch)


class Migration(migrations.Migration):
    dependencies = [("memory", "0003_traces_to_the_store"), ("receipts", "0001_initial")]
    operations = [migrations.RunPython(move), migrations.DeleteModel("Receipt")]
