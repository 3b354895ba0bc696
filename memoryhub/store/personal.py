"""A user's own folders in the data folder go when the user does."""

import shutil
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction

from memoryhub.store.models import DATA, Source, Version


def remove(folder: Path) -> None:
    """With its history. Call it in the transaction that deletes the user."""
    prefix = f"{folder.relative_to(settings.DATA_DIR).as_posix()}/"
    for model in (Version, Source):
        model.objects.filter(area=DATA, path__startswith=prefix).delete()
    if folder.exists():
        transaction.on_commit(partial(shutil.rmtree, folder))
