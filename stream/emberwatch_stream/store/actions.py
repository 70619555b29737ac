"""Who did what. A row never holds a post's text, its original id or its author."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, insert, select

from emberwatch_stream.store.schema import actions

OWNER = "admin"
"""Whoever holds `EMBERWATCH_TOKEN`."""
LOCAL = "local"
"""Whoever is at the machine: the command line, and the API while it has no tokens."""
SERVICE = "emberwatch"
RESERVED = (OWNER, LOCAL, SERVICE)


def record(
    connection: Connection, now: float, actor: str, action: str, target: str, **detail: Any
) -> None:
    """`target` is an alert's bare id, by which rebuilds keep it, or such as `post:7`."""
    row = {"time": int(now), "actor": actor, "action": action, "target": target, "detail": detail}
    connection.execute(insert(actions), row)


def latest(connection: Connection, *where: ColumnElement[bool], limit: int) -> Sequence[Row[Any]]:
    query = select(actions).where(*where).order_by(actions.c.id.desc()).limit(limit)
    return connection.execute(query).all()
