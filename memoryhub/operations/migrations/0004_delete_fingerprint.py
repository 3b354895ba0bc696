from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("operations", "0003_copy_fingerprints")]

    operations = [migrations.DeleteModel("Fingerprint")]
