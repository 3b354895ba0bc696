"""Milliseconds, as people read and type them."""

import math

from django.utils.translation import gettext_lazy as _

HOUR = 3_600_000
UNITS = {HOUR: _("hours"), 60_000: _("minutes"), 1000: _("seconds"), 1: _("milliseconds")}
_SHORT = {HOUR: _("%(count)s h"), 60_000: _("%(count)s min"), 1000: _("%(count)s s"), 1: _("%(count)s ms")}


def split(milliseconds: int) -> tuple[int, int]:
    """A count of the largest unit that it fills exactly, and that unit's size."""
    size = next(size for size in UNITS if milliseconds % size == 0) if milliseconds else 1000
    return milliseconds // size, size


def in_words(milliseconds: int) -> str:
    count, size = split(milliseconds)
    return _SHORT[size] % {"count": count}


def unit_of(text: str) -> int:
    return next((size for size in UNITS if str(size) == text), 1)


def parse(count: str, size: int) -> int | None:
    try:
        milliseconds = float(count) * size
    except ValueError:
        return None
    return round(milliseconds) if math.isfinite(milliseconds) else None
