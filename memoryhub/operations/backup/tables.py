"""Rows out of one database and into another, which may be of the other kind."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, time
from itertools import islice
from typing import IO, Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

Table = type[models.Model]
Migration = tuple[str, str]

# Sign-ins, and what `migrate` fills in by itself.
_LEFT_OUT = ("sessions.", "contenttypes.", "auth.permission", "auth.group", "auth.user_")
_BATCH_ROWS = 200


def tables_of(apps: Apps) -> dict[str, Table]:
    found = {
        model._meta.label_lower: model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy
    }
    return {label: model for label, model in sorted(found.items()) if not label.startswith(_LEFT_OUT)}


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read in the block sees the same moment, and no writer waits for it."""
    # Not `atomic`, which takes SQLite's write lock.
    begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if connection.vendor == "postgresql" else "BEGIN DEFERRED"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            cursor.execute("SELECT count(*) FROM django_migrations")  # the moment is that of the first read
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(table: Table, file: IO[bytes]) -> int:
    """Returns how many rows were written."""
    count = 0
    rows = table._base_manager.order_by("pk").values(*(field.attname for field in table._meta.concrete_fields))
    for row in rows.iterator(_BATCH_ROWS):
        file.write(json.dumps(row, ensure_ascii=False, default=_plain).encode() + b"\n")
        count += 1
    return count


def knows(migrations: Iterable[Migration]) -> bool:
    return set(migrations) <= MigrationLoader(None).graph.nodes.keys()


def create(migrations: list[Migration]) -> dict[str, Table]:
    """The tables as they were at `migrations`, so that later migrations get to convert the rows."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    latest = [key for key in migrations if not any(child.key in migrations for child in graph.node_map[key].children)]
    executor.migrate(latest)
    return tables_of(executor.loader.project_state(latest).apps)


def load(sources: Iterable[tuple[Table, Iterable[bytes]]]) -> None:
    """All or nothing."""
    with transaction.atomic(), connection.cursor() as cursor:
        tables, quoted = [], connection.ops.quote_name
        for table, lines in sources:
            # Plain SQL, since the ORM would stamp `auto_now` columns anew.
            fields, rows = table._meta.concrete_fields, map(json.loads, lines)
            columns, places = ", ".join(quoted(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
            statement = f"INSERT INTO {quoted(table._meta.db_table)} ({columns}) VALUES ({places})"
            database = transaction.get_connection()
            while batch := list(islice(rows, _BATCH_ROWS)):
                values = [[f.get_db_prep_save(f.to_python(row[f.attname]), database) for f in fields] for row in batch]
                cursor.executemany(statement, values)
            tables.append(table)
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _plain(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)
