from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("config", "0002_fingerprint"), ("operations", "0001_initial")]

    operations = [
        migrations.AddField("erasure", "prints", models.ManyToManyField(related_name="+", to="config.fingerprint")),
    ]
