"""Where every record went."""

from collections.abc import Sequence
from typing import Any, Self

import msgspec
import xxhash
from sqlalchemy import Connection, Row, select, update

from emberwatch_stream.posts import Rejected
from emberwatch_stream.store import bulk
from emberwatch_stream.store.schema import TALLIES, checkpoints, ledger, rejects


class Tally(msgspec.Struct):
    matched: int = 0
    unmatched: int = 0
    duplicates: int = 0
    """Records about a post that is counted elsewhere: copies, edits and deletions."""
    rejected: int = 0
    skipped: int = 0
    """Events that are not posts. They are outside `read`."""
    updated: int = 0
    deleted: int = 0

    @property
    def read(self) -> int:
        return self.matched + self.unmatched + self.duplicates + self.rejected

    def as_dict(self) -> dict[str, int]:
        return {"read": self.read, **msgspec.structs.asdict(self)}

    def __iadd__(self, other: "Tally") -> Self:
        for name in TALLIES:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        return self

    @classmethod
    def of(cls, row: Row[Any]) -> Self:
        return cls(**{name: getattr(row, name) for name in TALLIES})


_CURSOR = select(checkpoints.c.cursor).where(checkpoints.c.name == "spikes").scalar_subquery()
_READ = select(ledger, _CURSOR.label("analysed_until"))


def read(connection: Connection) -> Row[Any]:
    """The ledger's row, and `analysed_until`, which is null before analysis has begun."""
    return connection.execute(_READ).one()


def write(connection: Connection, **values: int) -> None:
    connection.execute(update(ledger), values)


def keep_quiet(connection: Connection, until: int) -> None:
    """Let no spike that is found at or before this time page anyone."""
    connection.execute(update(ledger).where(ledger.c.quiet_until < until), {"quiet_until": until})


def set_aside(connection: Connection, rejected: Sequence[Rejected], now: int) -> None:
    """Keep unreadable records for the user to list. One that is read twice is listed once."""
    rows = []
    for record in rejected:
        identity = xxhash.xxh3_64_intdigest(msgspec.json.encode(record)) >> 11
        rows.append((identity, now, record.place, record.reason, record.excerpt))
    bulk.insert(connection, rejects, rows)
