"""Where each half of the analyst has got to."""

from typing import Any

import msgspec
from sqlalchemy import Connection, Row, delete, insert, select

from emberwatch_stream.store.schema import checkpoints

SPIKES, TOPICS = "spikes", "topics"


def load(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(checkpoints).where(checkpoints.c.name == name)).first()


def save(
    connection: Connection, name: str, cursor: int, notes: msgspec.Struct, state: bytes
) -> None:
    connection.execute(delete(checkpoints).where(checkpoints.c.name == name))
    row = {"name": name, "cursor": cursor, "notes": msgspec.to_builtins(notes), "state": state}
    connection.execute(insert(checkpoints), row)


def cursor(connection: Connection, name: str) -> int:
    """Everything before this time has been analysed; 0 before analysis has begun."""
    return connection.scalar(select(checkpoints.c.cursor).where(checkpoints.c.name == name)) or 0


def learning(connection: Connection) -> bool:
    """Whether the detector has yet to see enough of the stream to know its rhythm."""
    flag = checkpoints.c.notes["learning"].as_boolean()
    return connection.scalar(select(flag).where(checkpoints.c.name == SPIKES)) is not False
