"""A file's history."""

from typing import Any

from django.db.models import QuerySet

from memoryhub.config.redaction import redactor_for
from memoryhub.store.models import Cause, Key, Version
from memoryhub.text.cleaning import storable
from memoryhub.text.diffing import LineMatcher


def of(key: Key) -> QuerySet[Version]:
    """The latest first."""
    return Version.objects.filter(key.rows).order_by("-pk")


def keep(key: Key, text: str, cause: Cause, **details: Any) -> Version:
    """Unless it is the latest version already."""
    text, latest = masked(key, text), of(key).first()
    if latest and latest.text == text:
        return latest
    return Version.objects.create(
        workspace=key.workspace, area=key.area, path=key.path, text=text, cause=cause, **details
    )


def masked(key: Key, text: str) -> str:
    """As a version holds it: people write secrets into their files, and the database must not get them."""
    return redactor_for(key.workspace)(storable(text))


def unmasked(version: Version, present: str) -> str:
    """Its text, with the lines that were masked as the file's `present` text still has them."""
    text, hidden = version.text, redactor_for(version.workspace)(present)
    if hidden == present:
        return text
    real, shown, done = present.split("\n"), hidden.split("\n"), ""
    for tag, start, end, real_start, real_end in LineMatcher(shown, real).get_opcodes():
        before, found, after = text.partition("\n".join(shown[start:end])) if tag == "replace" else ("", "", "")
        if found:
            done, text = done + before + "\n".join(real[real_start:real_end]), after
    return done + text
