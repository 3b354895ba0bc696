from django.db import models


class Upkeep(models.Model):
    """What has been seen and done about an approved lesson. Names are kept as digests."""

    lesson = models.OneToOneField("skills.Lesson", primary_key=True, on_delete=models.CASCADE, related_name="upkeep")
    remedied_at = models.DateTimeField(null=True)  # it is back in the inbox if it was told after this
    seen = models.JSONField(default=list)  # the files and scripts that it names and that the checkout once had
    excused = models.JSONField(default=list)  # those that have gone, of which a person said that it does not matter
