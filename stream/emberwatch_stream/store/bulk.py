"""Statements over many rows, each in the fastest form that its database has."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import msgspec
from sqlalchemy import ARRAY, ColumnElement, Connection, Table, any_, func, literal, select
from sqlalchemy.engine import Dialect


def among(
    connection: Connection, column: ColumnElement[Any], values: Iterable[int | str]
) -> ColumnElement[bool]:
    """`column IN values` as one parameter, so that a list of any length fits."""
    if connection.dialect.name == "sqlite":
        listed = func.json_each(msgspec.json.encode(list(values)).decode()).table_valued("value")
        return column.in_(select(listed.c.value))
    return column == any_(literal(list(values), ARRAY(column.type.as_generic())))


def insert(
    connection: Connection,
    table: Table,
    rows: Sequence[tuple[Any, ...]],
    columns: tuple[str, ...] | None = None,
    *,
    add: tuple[str, ...] = (),
) -> None:
    """Insert plain tuples. Where a key exists, the columns in `add` are added to its row."""
    if not rows:
        return
    columns = columns or tuple(table.c.keys())
    statement = _insert(connection.dialect, table, columns, add)
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(statement, list(rows))
    else:
        connection.exec_driver_sql(statement, (_document(rows),))


def update(
    connection: Connection, table: Table, columns: tuple[str, ...], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Set `columns[1:]` in the rows that `columns[0]` picks."""
    if rows:
        values = _values(connection.dialect, table, columns)
        key = columns[0]
        changes = ", ".join(f'"{name}" = given."{name}"' for name in columns[1:])
        connection.exec_driver_sql(
            f"UPDATE {table.name} SET {changes} FROM ({values}) AS given "
            f'WHERE {table.name}."{key}" = given."{key}"',
            list(rows) if connection.dialect.name == "sqlite" else (_document(rows),),
        )


def as_json(value: Any) -> str | None:
    """What a JSON column takes in these statements."""
    return None if value is None else msgspec.json.encode(value).decode()


def _document(rows: Sequence[tuple[Any, ...]]) -> str:
    # One JSON document costs us a tenth of what the driver takes to adapt each value.
    return msgspec.json.encode(rows).decode()


@cache
def _values(dialect: Dialect, table: Table, columns: tuple[str, ...]) -> str:
    if dialect.name == "sqlite":
        return "SELECT " + ", ".join(f'? AS "{name}"' for name in columns)
    fields = []
    for position, name in enumerate(columns):
        kind = table.c[name].type.as_generic().compile(dialect).split(" COLLATE")[0]
        kind = {"INTEGER": "BIGINT", "DOUBLE": "DOUBLE PRECISION"}.get(kind, kind)
        field = f"(r ->> {position})"
        cast = f"decode({field}, 'base64')" if kind == "BYTEA" else f"{field}::{kind}"
        fields.append(f'{cast} AS "{name}"')
    return f"SELECT {', '.join(fields)} FROM jsonb_array_elements(%s::jsonb) AS r"


@cache
def _insert(dialect: Dialect, table: Table, columns: tuple[str, ...], add: tuple[str, ...]) -> str:
    names = ", ".join(f'"{name}"' for name in columns)
    if dialect.name == "sqlite":
        values = f"VALUES ({', '.join('?' * len(columns))})"
    else:
        values = _values(dialect, table, columns)
    conflict = "DO NOTHING"
    if add:
        key = ", ".join(f'"{column.name}"' for column in table.primary_key)
        sums = ", ".join(f'"{name}" = {table.name}."{name}" + excluded."{name}"' for name in add)
        conflict = f"({key}) DO UPDATE SET {sums}"
    return f"INSERT INTO {table.name} ({names}) {values} ON CONFLICT {conflict}"
