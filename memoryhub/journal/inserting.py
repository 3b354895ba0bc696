"""Writing events. They are most of the rows by far, and making a model of each took half of an import's time."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection

from memoryhub.journal.models import Event


class EventRow(NamedTuple):
    """An Event's columns."""

    session_id: int
    seq: int
    kind: str
    turn: int | None
    step: int | None
    text: str
    name: str
    call_id: str
    ok: bool | None
    size: int
    time: datetime
    meta: dict[str, Any]


AnyEvent = Event | EventRow


def insert(rows: Iterable[EventRow]) -> None:
    quote, as_stored = connection.ops.quote_name, connection.ops.adapt_datetimefield_value
    columns, marks = ", ".join(map(quote, EventRow._fields)), ", ".join(["%s"] * len(EventRow._fields))
    values = [(*row[:-2], as_stored(row.time), json.dumps(row.meta) if row.meta else "{}") for row in rows]
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {quote(Event._meta.db_table)} ({columns}) VALUES ({marks})", values)
