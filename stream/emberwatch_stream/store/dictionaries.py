"""Remembering that a database is judged with the user's own dictionary files."""

import time
from collections.abc import Sequence
from pathlib import Path

from emberwatch_models.errors import UserError
from emberwatch_stream.store import actions, schema
from emberwatch_stream.store.database import Database

_TARGET = "dictionary"


def declare(database: Database, files: Sequence[Path]) -> None:
    """Refuse to go on with none, which would take the user's groups out of the counts."""
    names = [file.name for file in files]
    with database.read() as connection:
        last = actions.latest(connection, schema.actions.c.target == _TARGET, limit=1)
    before = last[0].detail["files"] if last else []
    if before and not names:
        raise UserError(
            f"{database.name} is judged with {', '.join(before)}: give --dictionary again, or set "
            "`dictionary` in emberwatch.toml. To drop those words, give an empty file"
        )
    if names != before:
        with database.write() as connection:
            actions.record(connection, time.time(), actions.LOCAL, "use", _TARGET, files=names)
